#include "marvio/tools/output/calibration_changes.h"

#include <gmock/gmock.h>

#include "marvio/estimator/calibration/calibration_states.h"
#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {
namespace {

using testing::ElementsAre;

// The parameters of a stereo rig as the estimator names them, each with a tenth of its given sigma.
class CalibrationChanges : public testing::Test {
 protected:
  CalibrationChanges() {
    OnlineCalibrationOptions& online = options_.online_calibration;
    online.intrinsics = online.imu_scale = online.rolling_shutter = online.clock_drift = true;
    online.focal_sigma = online.imu_scale_sigma = online.baseline_sigma = 0.005;
    online.readout_sigma = 0.015;
    const CalibrationStates states(SimulatedCalibration(2), online);
    const int size = states.layout().dimension();
    learned_.parameters = states.Parameters(Eigen::MatrixXd::Zero(size, size));
    for (CalibrationParameter& each : learned_.parameters) each.sigma = 0.1 * each.given_sigma;
  }

  CalibrationParameter& At(const std::string& name) {
    std::vector<CalibrationParameter>& all = learned_.parameters;
    return all.at(std::ranges::find(all, name, &CalibrationParameter::name) - all.begin());
  }
  [[nodiscard]] std::vector<std::string> Phrases() const {
    return DescribeChanges(learned_, {1, 1, 1, 1}, options_);
  }

  OdometryOptions options_;
  LearnedCalibration learned_;
};

TEST_F(CalibrationChanges, NamesEveryParameterThatMovesFarAndNoneThatStays) {
  EXPECT_THAT(DescribeChanges({}, {}, {}), ElementsAre());
  EXPECT_THAT(Phrases(), ElementsAre());
  for (CalibrationParameter& each : learned_.parameters) {
    // Across the baseline, the second camera's position is no quantity that a user would look up.
    if (each.name == "cam1_x" || each.name == "cam1_z") continue;
    if (each.name == "jitter_share") continue;  // any value from 0 to 1 is within its sigma
    each.value = each.given + 4 * each.given_sigma;
    EXPECT_FALSE(Phrases().empty()) << each.name;
    each.value = each.given + 0.01 * each.given_sigma;
    EXPECT_THAT(Phrases(), ElementsAre()) << each.name;
  }
}

TEST_F(CalibrationChanges, SpeaksInTheUsersWords) {
  for (const char* name : {"cam0_fx", "cam0_fy", "cam1_fx", "cam1_fy"}) At(name).value *= 1.03;
  At("cam1_y").value -= 0.01;
  At("readout").value = 0.028;
  At("gyro_yy").value = 1 / 1.02;
  EXPECT_THAT(Phrases(), ElementsAre("focal length +3.0%", "stereo baseline -9.1%",
                                     "rolling shutter 28 ms", "gyroscope scale +2.0%"));
  for (const char* name : {"cam0_fx", "cam0_fy"}) At(name).value = At(name).given;
  EXPECT_EQ(Phrases().at(0), "cam1's focal length +3.0%");
}

TEST_F(CalibrationChanges, AShutterThatIsUncertainOrAsGivenIsNoNews) {
  CalibrationParameter& readout = At("readout");
  readout = {"readout", 0.02, 0.01, 0, 0.015};
  EXPECT_THAT(Phrases(), ElementsAre());
  readout = {"readout", 0.0005, 0.00001, 0, 0.015};
  EXPECT_THAT(Phrases(), ElementsAre());
  readout = {"readout", 0.021, 0.0001, 0.02, 0.0015};
  EXPECT_THAT(Phrases(), ElementsAre());
  readout.value = 0.028;
  EXPECT_THAT(Phrases(), ElementsAre("rolling shutter 28 ms (given 20)"));
}

TEST_F(CalibrationChanges, NoiseCountsIfFarFromBothTheFileAndTheStart) {
  ImuOptions& imu = options_.imu;
  imu.gyro_noise_factor = imu.gyro_walk_factor = 8;
  imu.accel_noise_factor = imu.accel_walk_factor = 1;
  learned_.noise = {8, 7, 1, 0.05, options_.vision.pixel_noise};
  EXPECT_THAT(Phrases(), ElementsAre("accelerometer noise 7 times the file's",
                                     "accelerometer random walk 1/20 of the file's"));
}

}  // namespace
}  // namespace marvio
