#include <sstream>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

class ExportedMarginalization : public UserShell {
 protected:
  // Runs the sequence, and again to export its last MARGIN_OLD. Returns that row of priors.csv.
  std::vector<std::string> ExportTheLast(const std::string& options) {
    const std::string run = "marvio run sim --output out --overwrite window.size=4 " + options;
    EXPECT_EQ(Shell(run + " diagnostics.spectrum=true"), 0) << errors();
    EXPECT_EQ(Shell("grep margin_old out/priors.csv | tail -n 1"), 0);
    std::vector<std::string> row = Split(output(), ',');
    EXPECT_EQ(Shell(run + " diagnostics.export_marginalization=" + row.at(0)), 0) << errors();
    return row;
  }
};

TEST_F(ExportedMarginalization, GivesThePriorAndTheLeakToTheManualsScript) {
  if (Shell("python3 -c 'import scipy'") != 0) GTEST_SKIP() << "python3 has no SciPy";
  ASSERT_EQ(SimulateShort("sim", "duration=6"), 0) << errors();
  std::vector<std::string> row = ExportTheLast("prior.linearization=prior_only");
  ASSERT_EQ(Shell("sed -n '/^```python/,/^```$/{/^```/!p}' " +
                  ShellQuote(MARVIO_SOURCE_DIR "/docs/marginalization.md") +
                  " | python3 - out/marginalization/" + row.at(0)),
            0)
      << errors();
  std::istringstream printed(output());
  std::string label;
  double hessian_error = 1;
  double gradient_error = 1;
  double leak = 0;
  printed >> label >> hessian_error >> label >> gradient_error >> label >> leak;
  EXPECT_LT(hessian_error, 1e-9) << output();
  EXPECT_LT(gradient_error, 1e-6) << output();
  // The spectrum's columns are, from the end: three null counts, `weakest`, and the leak.
  EXPECT_NEAR(leak / std::stod(row.at(row.size() - 5)), 1, 1e-3) << output();
}

TEST_F(ExportedMarginalization, IsRemovedWithTheRunThatIsOverwritten) {
  ASSERT_EQ(SimulateShort("sim", "duration=4.5"), 0) << errors();
  const std::string number = ExportTheLast("start.scale_sigma=0.2").at(0);
  EXPECT_THAT(Read("out/marginalization/" + number + "_window_blocks.csv"),
              testing::StartsWith("block,column,size,leaves,x0,x\norigin:0,0,4,0,"));
  ASSERT_EQ(Shell("marvio run sim --output out --overwrite"), 0) << errors();
  EXPECT_FALSE(std::filesystem::exists(Path("out/marginalization")));
}

}  // namespace
}  // namespace marvio
