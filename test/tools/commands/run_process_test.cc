#include <nlohmann/json.hpp>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using RunProcess = UserShell;

TEST_F(RunProcess, KeepsASecondRunOutOfItsFolderUntilItDies) {
  ASSERT_EQ(SimulateShort("sim", "duration=0.2"), 0);
  // The first run waits at an image that is a pipe. Opening the other end waits for that run.
  ASSERT_EQ(Shell(R"sh(cp -r sim stuck && pipe=$(ls stuck/mav0/cam0/data/* | tail -n 1) &&
      rm $pipe && mkfifo $pipe || exit
      marvio run stuck --output out --overwrite --threads=1 & first=$!
      timeout 60 sh -c 'exec 3>$0; cp -r out before
          marvio run sim --output out --overwrite window.size=5; echo second $?
          diff -r before out && echo untouched; kill -KILL $1' $pipe $first
      wait $first; echo first $?)sh"),
            0);
  EXPECT_EQ(output(), "second 2\nuntouched\nfirst 137\n");
  EXPECT_THAT(errors(), testing::HasSubstr("out: another run is writing here"));

  Shell("marvio run sim --output out --overwrite");
  EXPECT_EQ(nlohmann::json::parse(Read("out/summary.json"))["name"], "sim") << errors();
  ASSERT_EQ(Shell("ls -A out"), 0);
  EXPECT_THAT(output(), testing::Not(testing::HasSubstr("lock")));
}

TEST_F(RunProcess, PeakMemoryLeavesOutTheLauncher) {
  ASSERT_EQ(SimulateShort("sim", "duration=0.2"), 0);
  const auto peak_after = [&](const std::string& launcher) {
    Shell(launcher + "; exec marvio run sim --output out --overwrite");
    const auto summary = nlohmann::json::parse(Read("out/summary.json"));
    return summary["timings"]["peak_memory_mb"].get<double>();
  };
  const double alone = peak_after("true");
  EXPECT_GT(alone, 5);
  const std::string hoard = fmt::format("hoard=$(yes | head -c {:.0f}M)", 2 * alone);
  EXPECT_NEAR(peak_after(hoard), alone, 0.25 * alone);
}

}  // namespace
}  // namespace marvio
