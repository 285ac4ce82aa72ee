#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

class Evo : public UserShell {
 protected:
  // evo keeps its settings in the home folder.
  std::string EvoOutput(const std::string& command) {
    EXPECT_EQ(Shell("HOME=$PWD " + command), 0) << command << "\n" << output() << errors();
    return output();
  }

  double EvoRmse(const std::string& command) {
    const std::string text = EvoOutput(command);
    return std::stod(text.substr(text.find("rmse") + 4));
  }
};

TEST_F(Evo, ReadsEveryTrajectoryAndAgreesWithOurErrors) {
  if (!HasProgram("evo_ape")) GTEST_SKIP() << "evo is not on the PATH";
  const std::string truth = "sim/mav0/state_groundtruth_estimate0/data.csv";
  ASSERT_EQ(SimulateShort("sim", "duration=5 time_offset=0.003"), 0);
  ASSERT_EQ(Shell("sed -i 600,700d " + truth), 0);  // a gap of half a second
  ASSERT_EQ(Shell("marvio run sim --output 'my run' output.imu_rate=true | tail -n 1"), 0);
  const std::string printed_command = Split(output(), '\n').at(0);
  const auto error = nlohmann::json::parse(Read("my run/summary.json")).at("error");
  ASSERT_GT(error.at("ate_m"), 1e-4);

  EXPECT_NEAR(EvoRmse(printed_command), error["ate_m"], 2e-6);
  EXPECT_NEAR(EvoRmse("evo_ape euroc " + truth + " 'my run/trajectory.tum' --align"),
              error["ate_m"], 2e-6);
  EXPECT_NEAR(EvoRmse(fmt::format("evo_rpe euroc {} 'my run/trajectory.tum' --delta {} --all_pairs",
                                  truth, error["rpe_frames"].get<int>())),
              error["rpe_m"], 2e-6);
  const std::string both = " euroc " + truth + " 'my run/trajectory.tum' ";
  EXPECT_NEAR(EvoRmse("evo_ape" + both + "--align -r angle_deg"), error["rotation_deg"], 1e-4);
  const std::string scaled = EvoOutput("evo_ape" + both + "--align --correct_scale --verbose");
  EXPECT_NEAR(100 / std::stod(scaled.substr(scaled.find("Scale correction:") + 17)) - 100,
              error["scale_percent"], 1e-4);
  EXPECT_NEAR(
      EvoRmse("evo_rpe" + both + "--delta 1 --delta_unit m --all_pairs --pairs_from_reference"),
      error["by_distance"].at(0)["rpe_m"], 2e-6);
  for (const char* files : {"tum 'my run'/*.tum", "euroc 'my run'/states.csv"}) {
    const std::string checks = EvoOutput(fmt::format("evo_traj {} --full_check", files));
    EXPECT_THAT(checks, testing::ContainsRegex("SE.3. conform\\s+yes"));
    EXPECT_THAT(checks, testing::Not(testing::ContainsRegex("\t(no|wrong)[ ,]")));
  }
}

}  // namespace
}  // namespace marvio
