#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using Packaging = UserShell;
using testing::HasSubstr;

TEST_F(Packaging, ACopyOfTheProgramHasAndListsEveryPreset) {
  // A folder of a preset's name, as an earlier --output leaves it, must not hide the preset.
  ASSERT_EQ(Shell("mkdir bin euroc_mono && cp \"$(command -v marvio)\" bin"), 0);
  EXPECT_EQ(Shell("bin/marvio config --config absent"), 2);
  const std::string refusal = errors();
  ASSERT_EQ(Shell("bin/marvio run --help"), 0);
  const std::string help = output();
  int presets = 0;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(MARVIO_SOURCE_DIR "/config")) {
    if (file.extension() != ".yaml") continue;
    ++presets;
    const std::string name = file.stem();
    EXPECT_THAT(refusal, HasSubstr(name));
    EXPECT_THAT(help, HasSubstr(name));
    ASSERT_EQ(Shell("marvio config --config " + ShellQuote(file.string())), 0) << errors();
    const std::string expected = output();
    for (const std::string& spelling : {name, name + ".yaml", "config/" + name + ".yaml"}) {
      EXPECT_EQ(Shell("bin/marvio config --config " + spelling), 0) << errors();
      EXPECT_EQ(output(), expected) << spelling;
    }
  }
  EXPECT_GE(presets, 2);
}

TEST_F(Packaging, AFileComesBeforeThePresetOfItsName) {
  ASSERT_EQ(Shell("echo 'imu.gravity: 3.7' > euroc_mono.yaml"), 0);
  ASSERT_EQ(Shell("marvio config --config euroc_mono.yaml"), 0);
  EXPECT_THAT(output(), HasSubstr("gravity: 3.7"));
}

// Building takes minutes, so this reads the commands that the build would run.
TEST_F(Packaging, QuickstartsBuildCanBeInstalledAndWarnsOfNothingThatCiAccepts) {
  const std::string configure =
      "cmake -G Ninja -B build -DMARVIO_TESTS=OFF -S " + ShellQuote(MARVIO_SOURCE_DIR);
  if (Shell(configure) != 0) GTEST_SKIP() << "the packages are not in CMake's default paths";
  ASSERT_EQ(Shell("ninja -C build -t commands marvio > default"), 0);
  EXPECT_EQ(Shell("grep -q -e '-o libmarvio.so' default"), 0);
  ASSERT_EQ(Shell(configure + " -DMARVIO_WERROR=ON"), 0);
  EXPECT_EQ(Shell("ninja -C build -t commands marvio | sed 's/ -Werror//' | cmp - default"), 0);
}

}  // namespace
}  // namespace marvio
