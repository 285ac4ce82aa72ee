#include "marvio/tools/recordings/tables.h"

#include <algorithm>
#include <random>

#include "marvio/config/text.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kImuTable =
    "#timestamp [ns],w_RS_S_x [rad s^-1],w_RS_S_y,w_RS_S_z,a_RS_S_x,a_RS_S_y,a_RS_S_z\n"
    "1500000000000000001,0.1,0.2,0.3,1.5,2.5,9.5\n"
    "1500000000005000001,-0.1,-2e-3,0,1,2,9\n";

// Every bit of the samples, in a form that a failed test can print.
std::string Spelled(const std::vector<ImuSample>& samples) {
  std::string text;
  for (const auto& [stamp, w, a] : samples) {
    text += fmt::format("{},{},{},{},{},{},{}\n", stamp, w[0], w[1], w[2], a[0], a[1], a[2]);
  }
  return text;
}

std::vector<ImuSample> ParseImu(const std::string& text) {
  RowRepairs repairs;
  return ParseImuTable(text, "imu.csv", repairs);
}

TEST(Tables, ReadsAFileHoweverItWasSaved) {
  const std::string clean = kImuTable;
  const std::string rows = clean.substr(clean.find('\n') + 1);
  for (const std::string& text : {
           clean,
           rows,
           "\xEF\xBB\xBF" + rows,
           Replaced(clean, "\n", "\r\n"),
           Replaced(clean, "\n", "\r"),
           Replaced(clean, "\n", ",,\n,,,\n\n"),
           "Flight 3, hall B\n2024 test flight\n\n" + clean + "# the end",
           Replaced(clean, ",", " , "),
           Replaced(clean, ",", "  "),
           Replaced(clean, ",", "\t"),
           Replaced(clean, ",", ";"),
           Replaced(Replaced(clean, ",", ";"), ".", ","),
           '"' + Replaced(Replaced(clean, ",", "\",\""), "\n", "\"\n\"") + '"',
           Replaced(clean, "1500000000000000001", "1.500000000000000001e+18"),
           std::string("row,ax,ay,az,temperature,gx,gy,gz,time\n"
                       "0,1.5,2.5,9.5,20,0.1,0.2,0.3,1500000000000000001\n"
                       "1,1,2,9,21,-0.1,-0.002,0,1500000000005000001"),
       }) {
    EXPECT_EQ(Spelled(ParseImu(text)),
              "1500000000000000001,0.1,0.2,0.3,1.5,2.5,9.5\n"
              "1500000000005000001,-0.1,-0.002,0,1,2,9\n")
        << text;
  }
}

TEST(Tables, NamesLineAndCause) {
  for (const auto& [from, to, place, cause] : {
           std::tuple("1500000000000000001", "1.40364E+18", ":2:", "a spreadsheet has rounded"),
           {"1500000000000000001", "1500000000.005", ":2:", "in seconds"},
           {"1500000000005000001", "15000000000050000010000", ":3:", "not a stamp"},
           {"1500000000005000001", "oops", ":3:", "not a stamp"},
           {"1500000000000000001", "15000x0000000000001", ":2:", "not a stamp"},
           {"1500000000000000001", "#DIV/0!", ":2:", "a spreadsheet's #DIV/0!"},
           {"1500000000005000001", "#REF!", ":3:", "a spreadsheet's #REF!"},
           {"2.5", "nan", ":2:", "column 6 is NaN"},
           {"2.5", "", ":2:", "column 6 is not a number"},
           {"2.5", "2,5", ":2:", "found 8 values"},
           {",2.5,9.5\n", "\n1,2\n", ":2:", "found 5 values"},
           {"9.5\n", "9.5\n1,2\n", ":3:", "found 2 values"},
       }) {
    const std::string text = Replaced(kImuTable, from, to);
    EXPECT_THAT(Refusal([&] { ParseImu(text); }), AllOf(HasSubstr(place), HasSubstr(cause)));
  }
  EXPECT_THAT(Refusal([] { ParseImu("#timestamp\n"); }), HasSubstr("imu.csv: no rows"));
  EXPECT_THAT(Refusal([] { ParseImu({"\xFF\xFE#\0t\0", 6}); }), HasSubstr("UTF-16"));
  std::string rounded;
  for (int i = 0; i < 20; ++i) rounded += fmt::format("1403640000000000000,{},0,0,0,0,9\n", i);
  EXPECT_THAT(Refusal([&] { ParseImu(rounded); }), HasSubstr("spreadsheet rounded"));
}

TEST(Tables, ARecordingCutAtAnyByteOfItsLastRowKeepsTheRest) {
  std::string whole;
  for (int i = 1; i <= 30; ++i) {
    whole += fmt::format("{},0.1,0.2,0.3,1.5,2.5,9.{}\n", 1000 * i, 100 + i);
  }
  const std::string last = "31000,-0.1,2e-3,0.3,1.5,2.5,9.811";
  for (const std::string& tail : {std::string(), std::string(5000, '\0')}) {
    for (std::size_t kept = 1; kept <= last.size(); ++kept) {
      std::string text = whole + last.substr(0, kept);
      text += tail;
      RowRepairs repairs;
      const std::vector<ImuSample> samples = ParseImuTable(text, "imu.csv", repairs);
      const bool is_whole = kept == last.size();
      EXPECT_EQ(samples.back().accel.z(), is_whole ? 9.811 : 9.130) << kept;
      EXPECT_EQ(Join(repairs.cut_off, " "), is_whole ? "" : "imu.csv:31");
    }
  }
  for (const char* value : {"-", "2e", "2.5e-", "\"9.8"}) {
    EXPECT_EQ(ParseImu(std::string("1,0,0,0,0,0,9\n2,0,0,0,0,0,") + value).size(), 1) << value;
  }
  RowRepairs repairs;
  EXPECT_EQ(ParseImageTable("100,100.png\n20", "cam.csv", repairs).size(), 1);
  EXPECT_EQ(ParseTruthTable("5,1,2,3,1,0,0,0\n6,1,2\n", "truth.csv", repairs).size(), 1);
}

TEST(Tables, RepairsAndCountsRows) {
  RowRepairs repairs;
  const auto rows = ParseImageTable("1,a\n3,c c\n2,\"b,b\"\n3,other\n4,é\n", "cam.csv", repairs);
  std::string files;
  for (const ImageRow& row : rows) files += fmt::format("{}={} ", row.stamp, row.file);
  EXPECT_EQ(files, "1=a 2=b,b 3=c c 4=é ");
  EXPECT_EQ(repairs.duplicates, 1);
  EXPECT_EQ(repairs.swapped, 1);
  EXPECT_THAT(Refusal([&] { ParseImageTable("n/a,1.png\n2,2.png", "cam.csv", repairs); }),
              HasSubstr("cam.csv:1:"));
}

TEST(Tables, GivesImuPacketsEvenStamps) {
  std::string text;
  for (int i = 0; i < 200; ++i) {
    text += fmt::format("{},{},0,0,0,0,9\n", (i / 10 * 10 + 9) * 5'000'000, i);
  }
  const std::vector<ImuSample> samples = ParseImu(text);
  ASSERT_EQ(samples.size(), 200);
  for (int i = 0; i < 200; ++i) EXPECT_NEAR(ToSeconds(samples[i].stamp), i * 0.005, 1e-6);
}

TEST(Tables, GroundTruthHasEightOrSeventeenColumnsAndMayHaveGaps) {
  for (const char* text : {"5,1,2,3,0.6,0,0.8,0\n6,nan,nan,nan,nan,nan,nan,nan\n7,0,0,0,0,0,0,0\n",
                           "5,1,2,3,0.6,0,0.8,0,9,9,9,9,9,9,9,9,9\n",
                           "# timestamp tx ty tz qx qy qz qw\n5 1 2 3 0 0.8 0 0.6\n"}) {
    RowRepairs repairs;
    const std::vector<NavState> truth = ParseTruthTable(text, "truth.csv", repairs);
    ASSERT_EQ(truth.size(), 1);
    EXPECT_EQ(truth[0].position, Eigen::Vector3d(1, 2, 3));
    EXPECT_TRUE(truth[0].world_from_imu.isApprox(Eigen::Quaterniond(0.6, 0, 0.8, 0))) << text;
  }
}

std::vector<ImuSample> RandomSamples(std::mt19937& random) {
  const auto draw = [&] { return std::normal_distribution(0.0, 5.0)(random); };
  std::vector<ImuSample> samples(2 + random() % 20);
  Nanoseconds stamp = 1'400'000'000'000'000'000;
  for (ImuSample& sample : samples) {
    stamp += 1 + random() % 10'000'000;
    sample = {stamp, {draw(), draw(), 1e-7 * draw()}, {draw(), draw(), draw()}};
  }
  return samples;
}

TEST(Tables, AnySamplesSurviveAnyMixOfDialectsAndDisorder) {
  std::mt19937 random(4);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  for (int trial = 0; trial < 300; ++trial) {
    const std::string clean = Spelled(RandomSamples(random));
    std::vector<std::string> lines = Split(clean, '\n');
    lines.push_back(lines[random() % lines.size()]);
    std::shuffle(lines.begin(), lines.end(), random);
    const std::string separator = pick({",", ", ", ";", "; ", "\t", " ", "   "});
    std::string text = Replaced(Join(lines, "\n"), ",", separator);
    if (separator[0] == ';') text = Replaced(text, ".", pick({".", ","}));
    text.insert(0, pick({"", "#t,a,b\n", "time,wx,wy,wz,ax,ay,az\n"}));
    text.insert(0, pick({"", "IMU; take 2\n", "\n\n"}));
    text.insert(0, pick({"", "\xEF\xBB\xBF"}));
    text = Replaced(text, "\n", pick({"\n", "\r\n", "\r", " \n"}));
    ASSERT_EQ(Spelled(ParseImu(text)), clean) << text;
  }
}

TEST(Tables, OneDamagedByteChangesAtMostTwoRowsOrIsRefusedWithItsLine) {
  std::mt19937 random(5);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string clean = Spelled(RandomSamples(random));
    std::string text = clean;
    text[random() % text.size()] = ",;.-e\"\n\t x9#"[random() % 12];
    try {
      const std::string read = Spelled(ParseImu(text));
      const std::vector<std::string> rows = Split(clean, '\n');
      const auto is_lost = [&](const std::string& row) {
        return read.find(row) == std::string::npos;
      };
      ASSERT_LE(std::count_if(rows.begin(), rows.end(), is_lost), 2) << text;
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), testing::MatchesRegex("imu.csv:[0-9]+: [^\n]+")) << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace marvio
