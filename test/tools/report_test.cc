#include <unistd.h>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::HasSubstr;

class ReportCommandTest : public UserShell {
 protected:
  // The page's elements after its scripts have run, without the scripts.
  std::string OpenInChromium(const std::string& page) {
    EXPECT_EQ(Shell(std::string("chromium --headless --disable-gpu --disable-quic --no-first-run "
                                "--disable-background-networking --disable-component-update "
                                "--disable-sync --user-data-dir=profile ") +
                    (geteuid() == 0 ? "--no-sandbox " : "") + "--dump-dom " + page),
              0)
        << errors();
    const std::string dom = output();
    const std::size_t first_script = dom.find("<script");
    return dom.substr(0, first_script) + dom.substr(dom.rfind("</script>"));
  }
};

TEST_F(ReportCommandTest, ComparesRunsAndKeepsNamesAsText) {
  if (!HasProgram("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  const std::string odd = ShellQuote("</script><i>a&b\"");
  ASSERT_EQ(SimulateShort("<b>sim", "duration=5"), 0);
  ASSERT_EQ(Shell("marvio run '<b>sim' --output plain && marvio run '<b>sim' window.size=5 "
                  "online_calibration.intrinsics=true online_calibration.imu_scale=true "
                  "online_calibration.rolling_shutter=true online_calibration.clock_drift=true "
                  "diagnostics.spectrum=true --output " +
                  odd + " && marvio report plain " + odd),
            0)
      << errors();
  const std::string page = OpenInChromium("report.html");
  EXPECT_THAT(page, HasSubstr("data-charts=\"40\""));
  EXPECT_THAT(page, HasSubstr(">&lt;/script&gt;&lt;i&gt;a&amp;b\"</td><td>&lt;b&gt;sim</td>"));
  EXPECT_THAT(page, testing::ContainsRegex("<td>window.size</td>(<td>[0-9]+</td>){2}<td>5</td>"));
  EXPECT_THAT(page, testing::Not(HasSubstr("tracker.max_features")));
}

TEST_F(ReportCommandTest, TakesASweepAndAnotherSystemsTrajectory) {
  if (!HasProgram("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  ASSERT_EQ(SimulateShort("sim", "duration=5 format=tracks"), 0);
  ASSERT_EQ(Shell("marvio sweep sim window.size=5,8 sequence.start=0,0.5 output.landmarks=true && "
                  "mv output/sweep moved"),
            0);
  // The truth itself, a tenth too large.
  ASSERT_EQ(Shell("(echo '# theirs'; awk '{$2*=1.1; $3*=1.1; $4*=1.1; print}' "
                  "moved/*/*=5,*=0/groundtruth.tum) "
                  "> '<b>other.txt' && marvio report moved '<b>other.txt'"),
            0)
      << errors();
  const std::string page = OpenInChromium("report.html");
  EXPECT_THAT(page, HasSubstr("data-charts="));
  EXPECT_THAT(page, HasSubstr("<th>window.size=5</th><th>window.size=8</th>"));
  EXPECT_THAT(page,
              testing::ContainsRegex(
                  "&lt;b&gt;other.txt</td>(<td>[0-9.]+</td>){3}<td>0.000</td><td>10.00</td>"));
  EXPECT_THAT(page, HasSubstr("download=\"Trajectories in 3D.png\""));
  EXPECT_EQ(Shell("marvio report '<b>other.txt' --output alone.html"), 2);
  EXPECT_THAT(errors(), HasSubstr("meet no ground truth"));
}

TEST_F(ReportCommandTest, ShowsARunWithNoPoseAndNoGroundTruth) {
  if (!HasProgram("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  ASSERT_EQ(SimulateShort("sim", "duration=0.1"), 0);
  ASSERT_EQ(Shell("rm -r sim/mav0/state* && marvio run sim --output run"), 1);
  ASSERT_EQ(Shell("marvio report run"), 0) << errors();
  const std::string page = OpenInChromium("run/report.html");
  EXPECT_THAT(page, HasSubstr("data-charts="));
  EXPECT_THAT(page, HasSubstr("never initialized"));
}

TEST_F(ReportCommandTest, ShowsAStoredRunOfFormat1) {
  const std::string stored = MARVIO_SOURCE_DIR "/../shared/released/format-1";
  if (!HasProgram("chromium") || !std::filesystem::exists(stored)) {
    GTEST_SKIP() << "needs chromium and " << stored;
  }
  ASSERT_EQ(Shell("marvio report --output old.html " + ShellQuote(stored)), 0) << errors();
  EXPECT_THAT(OpenInChromium("old.html"), testing::ContainsRegex("data-charts=\"2[0-9]\""));
}

TEST_F(ReportCommandTest, ReplacesOnlyReportsAndRefusesOtherFolders) {
  ASSERT_EQ(SimulateShort("sim"), 0);
  ASSERT_EQ(Shell("marvio run sim --output run && marvio report run && marvio report run"), 0);
  EXPECT_EQ(Shell("echo mine > notes.html; marvio report run --output notes.html"), 2);
  EXPECT_EQ(Read("notes.html"), "mine\n");
  EXPECT_EQ(Shell("marvio report sim"), 2);
  EXPECT_THAT(errors(), HasSubstr("no summary.json"));
  EXPECT_EQ(Shell("echo 1 2 >> run/trajectory.tum; marvio report run"), 2);
  EXPECT_EQ(Shell("echo { > run/summary.json; marvio report run"), 2);
}

}  // namespace
}  // namespace marvio
