#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::HasSubstr;
using VerifyShell = UserShell;

TEST_F(VerifyShell, PrintsATableAndAVerdictThatIsItsStatus) {
  EXPECT_EQ(Shell("marvio verify batch --duration 4 --sizes 4,6 cameras=stereo"), 0) << errors();
  EXPECT_THAT(output(), testing::ContainsRegex("\n +4 .*\n +6 .*\nPASS: "));
  EXPECT_EQ(Shell("marvio verify reopen --duration 7 --at 6 --seed 2"), 0) << errors();
  EXPECT_THAT(output(), testing::ContainsRegex("\nflight +6\\..*\nPASS: "));
  EXPECT_EQ(Shell("marvio verify nees --runs 2 --duration 0.2"), 1);
  EXPECT_THAT(output(), HasSubstr("FAIL: there was no pose"));
}

TEST_F(VerifyShell, ChecksARecordedSequence) {
  ASSERT_EQ(SimulateShort("data", "duration=4.5"), 0) << errors();
  const std::string options = " data window.size=4 start.scale_sigma=0.2";
  EXPECT_EQ(Shell("marvio verify batch --sizes 4" + options), 0) << output() << errors();
  EXPECT_EQ(Shell("marvio verify reopen --at 4" + options), 0) << output() << errors();
  // The renderer's noise is not what the estimator assumes, so either verdict is right.
  EXPECT_LT(Shell("marvio verify nees" + options), 2) << errors();
  EXPECT_THAT(output(), HasSubstr("mean NEES is"));
}

TEST_F(VerifyShell, ACampaignIsTheSameOnAnyNumberOfThreadsAndTracesASingleRun) {
  const std::string campaign = "marvio verify campaign --duration 2 ";
  ASSERT_LT(Shell(campaign + "--runs 3 --threads 1"), 2) << errors();
  const std::string table = output();
  ASSERT_LT(Shell(campaign + "--runs 3 --threads 3"), 2) << errors();
  EXPECT_EQ(output(), table);
  ASSERT_LT(Shell(campaign + "--runs 1 --seed 2"), 2) << errors();
  EXPECT_THAT(output(), testing::ContainsRegex("seed 2: .*health +landmarks"));
}

TEST_F(VerifyShell, NamesWhatIsWrongWithItsArguments) {
  for (const auto& [arguments, cause] : {std::pair{"", "batch, reopen, nees or campaign"},
                                         {"nees --runs 0", "--runs"},
                                         {"nees --motion walk", "sharp_turns"},
                                         {"nees --sizes 5", "is for batch"},
                                         {"nees --start 5", "needs a SEQUENCE"},
                                         {"nees nowhere", "nowhere"},
                                         {"campaign data", "no SEQUENCE"},
                                         {"campaign --motion car", "draws its own runs"},
                                         {"campaign cameras=stereo", "draws its own rigs"},
                                         {"batch --sizes 10,5", "rising"},
                                         {"batch --sizes 1", "window.size"},
                                         {"reopen prior.delay=5", "prior.delay"}}) {
    EXPECT_EQ(Shell(std::string("marvio verify ") + arguments), 2) << arguments;
    EXPECT_THAT(errors(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace marvio
