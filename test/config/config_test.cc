#include "marvio/config/config.h"

#include <random>

#include "marvio/config/option_table.h"
#include "marvio/config/text.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Config ParseConfig(const std::string& text) { return ReadConfig(ParseYaml(text, "my.yaml")); }

std::string ConfigRefusal(const std::string& text) {
  return Refusal([&] { ParseConfig(text); });
}

TEST(Config, PresetsChangeOnlyTheCameras) {
  for (const auto& [name, cameras] :
       {std::pair("euroc_mono", CameraUse::kMono), {"euroc_stereo", CameraUse::kStereo}}) {
    Config expected;
    expected.cameras = cameras;
    const Config preset = LoadConfig(fmt::format("{}/config/{}.yaml", MARVIO_SOURCE_DIR, name));
    EXPECT_EQ(FormatConfig(preset, false), FormatConfig(expected, false));
  }
}

TEST(Config, OneThatAReleaseStoredOpensWhole) {
  const std::string file = MARVIO_SOURCE_DIR "/test/config/stored_by_0.1.0.yaml";
  const std::vector<std::string> reopened = Split(FormatConfig(LoadConfig(file), false), '\n');
  std::vector<std::string> stored = Split(ReadTextFile(file, 1), '\n');
  // T_cam_imu is written from its inverse, so its last digit depends on the compiler.
  for (int camera = 0; camera < 2; ++camera) {
    const auto derived = std::ranges::find(stored, "    T_cam_imu:");
    stored.erase(derived, derived + 5);
  }
  stored.erase(stored.begin());  // the comment
  EXPECT_THAT(reopened, testing::IsSupersetOf(stored));
}

TEST(Config, TakesTheSpellingsThatPeopleUse) {
  for (const char* text : {
           "window:\n  size: 7\noutput:\n  tracks: true\n",
           "# mine\rwindow.size: 7\routput.tracks: on\r",
           "window.size: 7\noutput.tracks: yes",
           "\xEF\xBB\xBFwindow:\r\n  size: 7.0\r\noutput: {tracks: True}\r\n",
           "%YAML:1.0\n---\nwindow: {size: '+7'}  # mine\nimu:\noutput:\n    tracks: 1\n---\n",
       }) {
    const Config config = ParseConfig(text);
    EXPECT_EQ(config.odometry.window.size, 7) << text;
    EXPECT_TRUE(config.output.tracks) << text;
  }
  EXPECT_EQ(FormatConfig(ParseConfig("# nothing\n"), false), FormatConfig({}, false));
}

TEST(Config, NamesFileLineAndCause) {
  for (const auto& [text, place, cause] : {
           std::tuple("\nwindow:\n  sise: 7", "my.yaml:3:", "nearest is 'window.size'"),
           {"max_features: 90", "my.yaml:1:", "nearest is 'tracker.max_features'"},
           {"window:\n  size: 100000", "my.yaml:2:", "window.size must be a whole number from"},
           {"window:\n  size: 7.5", "my.yaml:2:", "whole number"},
           {"tracker.max_features: 1e6", "my.yaml:1:", "whole number from"},
           {"imu:\n  gravity: 9,81", "my.yaml:2:", "not '9,81'"},
           {"imu:\n  gravity: nan", "my.yaml:2:", "not 'nan'"},
           {"imu:\n  gravity:", "my.yaml:2:", "value is missing"},
           {"imu:\n  gravity: [9]", "my.yaml:2:", "single value"},
           {"cameras: both", "my.yaml:1:", "one of auto, mono, stereo"},
           {"window:\n  size:7", "my.yaml:1:", "space after the colon"},
           {"cameras: mono\ncameras: stereo", "my.yaml:2:", "given twice, first on line 1"},
           {"window.size: 5\nwindow: {size: 6}", "my.yaml:2:", "given twice"},
           {"cameras: mono\n---\ncameras: stereo", "my.yaml:3:", "second YAML document"},
           {"imu: {gravity: 9\ncameras: mono", "my.yaml:", "not valid YAML"},
           {"imu:\n\tgravity: 9", "my.yaml:2:", "not tabs"},
           {"cam0: {}", "my.yaml:1:", "give it with --calibration"},
       }) {
    EXPECT_THAT(ConfigRefusal(text), AllOf(testing::StartsWith(place), HasSubstr(cause)));
  }
}

TEST(Config, RefusesFilesBeyondTheLimits) {
  EXPECT_THAT(ConfigRefusal("a: " + std::string(40, '[') + std::string(40, ']')),
              HasSubstr("limit of 32 levels"));
  std::string aliases = "a0: &a0 [1, 1]\n";
  for (int i = 1; i < 25; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(ConfigRefusal(aliases), HasSubstr("limit of 10000 values"));
  EXPECT_THAT(ConfigRefusal("a: &a [*a]"), HasSubstr("alias"));
  EXPECT_THAT(ConfigRefusal(","), HasSubstr("my.yaml:1:"));
  ScratchFolder folder;
  const auto large = folder.Write("large.yaml", std::string(2 << 20, '#'));
  EXPECT_THAT(Refusal([&] { LoadConfig(large); }), HasSubstr("limit of 1 MiB"));
}

TEST(Config, AnAssignmentSetsOneOption) {
  Config config;
  const OptionTable table(config);
  table.Assign("imu.gravity=3.71");
  EXPECT_EQ(config.odometry.imu.gravity, 3.71);
  EXPECT_THAT(Refusal([&] { table.Assign("imu.gravity="); }), HasSubstr("must be a number"));
  EXPECT_THAT(Refusal([&] { table.Assign("imu.gravty=9"); }), HasSubstr("'imu.gravity'"));
  EXPECT_EQ(config.odometry.imu.gravity, 3.71);
}

// Gives every option a random value in its range, and lists the values.
struct Scrambler {
  std::mt19937* random = nullptr;  // null only lists
  std::vector<double> values;

  template <class T>
  void Number(const char* /*name*/, T& value, double min, double max, const char* /*unit*/,
              const char* /*help*/) {
    if (random != nullptr) {
      value = static_cast<T>(std::uniform_real_distribution(min, max)(*random));
    }
    values.push_back(value);
  }
  void Flag(const char* /*name*/, bool& value, const char* /*help*/) {
    if (random != nullptr) value = (*random)() % 2 == 1;
    values.push_back(value);
  }
  void Text(const char* /*name*/, std::string& value, const char* /*accepts*/,
            const char* /*help*/) {
    const std::string_view marks = "a/ ,:#'\"\\\n{[~";
    for (int i = random != nullptr ? (*random)() % 6 : 0; i > 0; --i) {
      value += marks[(*random)() % marks.size()];
    }
    values.append_range(value);
  }
  template <class Enum>
  void Choice(const char* /*name*/, Enum& value, std::initializer_list<const char*> names,
              const char* /*help*/) {
    if (random != nullptr) value = static_cast<Enum>((*random)() % names.size());
    values.push_back(static_cast<int>(value));
  }
  template <class Options>
  void Group(const char* /*name*/, Options& options) {
    options.Describe(*this);
  }
};

TEST(Config, AnyConfigReadsBackToTheSameBits) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    Config config;
    Scrambler written{&random, {}};
    config.Describe(written);
    Scrambler read;
    ParseConfig(FormatConfig(config, trial % 2 == 0)).Describe(read);
    ASSERT_EQ(read.values, written.values);
  }
}

TEST(Config, ADamagedFileLoadsInRangeOrIsRefusedWithItsLine) {
  std::mt19937 random(2);
  const std::string clean = FormatConfig({}, false);
  const std::string_view marks = ":-[]{},&*!#'\"\t\n 09.e";
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = clean;
    text[random() % text.size()] = marks[random() % marks.size()];
    try {
      const std::string printed = FormatConfig(ParseConfig(text), false);
      ASSERT_EQ(FormatConfig(ParseConfig(printed), false), printed);
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), testing::MatchesRegex("my.yaml:[0-9]+: [^\n]+"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace marvio
