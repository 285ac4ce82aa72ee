#include "marvio/estimator/calibration/calibration_states.h"

#include <Eigen/LU>
#include <map>

#include "marvio/tools/simulator/random.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

CalibrationStates AllStates(const OnlineCalibrationOptions& options = kAllCalibration) {
  return {SimulatedCalibration(2), options};
}

int DimensionOf(const CalibrationStates& states) { return states.layout().dimension(); }

Eigen::VectorXd SomeSigmas(const CalibrationStates& states) {
  Random random(1, RandomStream::kScene);
  Eigen::VectorXd sigmas(DimensionOf(states));
  for (double& sigma : sigmas) sigma = std::clamp(random.Normal<1>()[0], -2.9, 2.9);
  return sigmas;
}

SquareRoot TightRows(const CalibrationStates& states) {
  Linearizer linearizer;
  return Linearize(states.TightFactor().value(), states.Lookup(), linearizer).value();
}

Eigen::MatrixXd BelievedCovariance(const CalibrationStates& states) {
  const Eigen::MatrixXd errors = TightRows(states).jacobian.inverse();
  return errors * errors.transpose();
}

std::map<std::string, CalibrationParameter> ByName(const CalibrationStates& states) {
  std::map<std::string, CalibrationParameter> named;
  for (const CalibrationParameter& parameter : states.Parameters(BelievedCovariance(states))) {
    named[parameter.name] = parameter;
  }
  return named;
}

// The second camera's pose in the first's axes.
Eigen::Isometry3d StereoPoseOf(const Calibration& calibration) {
  return calibration.cameras[0].imu_from_camera.inverse() * calibration.cameras[1].imu_from_camera;
}

TEST(CalibrationStates, HasColumnsForWhatIsSwitchedOn) {
  using Options = OnlineCalibrationOptions;
  const int all = DimensionOf(AllStates());
  EXPECT_EQ(ByName(AllStates()).size(), all) << "each column has a name of its own";
  Options none = kAllCalibration;
  // Without an offset there is no drift and no jitter either.
  for (const auto& [flag, columns] : {std::pair{&Options::extrinsics, 12},
                                      {&Options::time_offset, 3},
                                      {&Options::stamp_jitter, 1},
                                      {&Options::clock_drift, 1},
                                      {&Options::rolling_shutter, 1},
                                      {&Options::intrinsics, 16},
                                      {&Options::imu_scale, 18}}) {
    Options options = kAllCalibration;
    options.*flag = none.*flag = false;
    EXPECT_EQ(DimensionOf(AllStates(options)), all - columns);
  }
  const CalibrationStates fixed = AllStates(none);
  EXPECT_EQ(DimensionOf(fixed), 0);
  EXPECT_FALSE(fixed.TightFactor());
  EXPECT_EQ(fixed.WideRows().residual.size(), 0);
  EXPECT_FALSE(fixed.Current().readout) << "what was not known stays unknown";
}

TEST(CalibrationStates, StartsAtTheGivenValuesWithTheStatedSigmas) {
  Calibration given = SimulatedCalibration(2);
  given.time_offset = 0.02;
  given.clock_drift = 1e-4;
  given.readout = 0.03;
  given.imu_intrinsics.gyro(0, 1) = 0.01;
  const CalibrationStates states(given, kAllCalibration);
  EXPECT_DOUBLE_EQ(states.TimeOffsetAt(100), 0.03);
  EXPECT_EQ(states.imu_scale().gyro, given.imu_intrinsics.gyro);
  EXPECT_LT(TightRows(states).residual.norm(), 1e-9);
  const auto named = ByName(states);
  const double fx = given.cameras[0].intrinsics.fx;
  for (const auto& [name, value, sigma] :
       {std::tuple{"time_offset", 0.02, kAllCalibration.time_offset_sigma},
        {"readout", 0.03, kAllCalibration.readout_sigma / 10},
        {"gyro_xy", 0.01, kAllCalibration.imu_alignment_sigma},
        {"accel_zz", 1, kAllCalibration.imu_scale_sigma},
        {"cam0_rx", 0, kAllCalibration.rotation_sigma},
        {"cam0_fx", fx, kAllCalibration.focal_sigma * fx}}) {
    EXPECT_NEAR(named.at(name).value, value, 1e-12) << name;
    EXPECT_NEAR(named.at(name).sigma, sigma, 0.01 * sigma) << name;
  }
  for (const auto& [name, parameter] : named) {
    EXPECT_NEAR(parameter.sigma, parameter.given_sigma, 1e-6 * parameter.sigma) << name;
  }
}

TEST(CalibrationStates, CountsErrorsInTheSigmasThatTheyWereAddedIn) {
  CalibrationStates states = AllStates();
  const Eigen::VectorXd sigmas = SomeSigmas(states);
  states.AddErrors(sigmas);
  const SquareRoot tight = TightRows(states);
  EXPECT_TRUE(tight.residual.isApprox(sigmas, 1e-6));
  const SquareRoot wide = states.WideRows();
  EXPECT_TRUE((30 * wide.residual).isApprox(sigmas, 1e-6));
  EXPECT_TRUE((30 * wide.jacobian).isApprox(tight.jacobian, 1e-6));
}

TEST(CalibrationStates, GivesWayOnOneGrossErrorAndHoldsTheRest) {
  CalibrationStates states = AllStates();
  const SquareRoot before = TightRows(states);
  const int row = states.layout().Find({kTimeOffsetBlock, 0})->offset;
  states.AddErrors(30 * Eigen::VectorXd::Unit(DimensionOf(states), row));
  const Eigen::MatrixXd learned = 0.5 * BelievedCovariance(states);
  for (int keyframe = 0; keyframe < 3; ++keyframe) states.ReleaseGrossErrors(learned, 0);
  SquareRoot after = TightRows(states);
  EXPECT_TRUE(after.jacobian.row(row).isZero());
  after.jacobian.row(row) = before.jacobian.row(row);
  EXPECT_TRUE(after.jacobian.isApprox(before.jacobian));
}

TEST(CalibrationStates, MovesAStereoPairAsOneBodyByTheFirstCamerasErrors) {
  const Eigen::Isometry3d given = StereoPoseOf(SimulatedCalibration(2));
  for (int mode = 0; mode < kPoseTangentSize; ++mode) {
    CalibrationStates states = AllStates();
    states.AddErrors(0.1 * Eigen::VectorXd::Unit(DimensionOf(states), mode));
    const Calibration moved = states.Current();
    EXPECT_FALSE(moved.cameras[0].imu_from_camera.isApprox(
        SimulatedCalibration(2).cameras[0].imu_from_camera, 1e-5));
    EXPECT_TRUE(StereoPoseOf(moved).isApprox(given, 1e-7)) << "mode " << mode;
  }
}

TEST(CalibrationStates, HasOneErrorAlongTheBaseline) {
  OnlineCalibrationOptions options = kAllCalibration;
  options.baseline_sigma = 0.1;
  options.stereo_position_sigma = 1e-6;
  CalibrationStates states = AllStates(options);
  const Eigen::Vector3d before = StereoPoseOf(states.Current()).translation();
  states.AddErrors(Eigen::VectorXd::Unit(DimensionOf(states), kPoseTangentSize + 2));
  EXPECT_TRUE(StereoPoseOf(states.Current()).translation().isApprox(1.1 * before, 1e-6));
}

TEST(CalibrationStates, MovesBothFocalLengthsOfAPairTogether) {
  CalibrationStates states = AllStates();
  const Calibration given = states.Current();
  states.AddErrors(Eigen::VectorXd::Unit(DimensionOf(states),
                                         states.layout().Find({kIntrinsicsBlock, 0})->offset));
  for (const int camera : {0, 1}) {
    const CameraIntrinsics& before = given.cameras[camera].intrinsics;
    const CameraIntrinsics after = states.Current().cameras[camera].intrinsics;
    EXPECT_NEAR(after.fx / before.fx, 1 + kAllCalibration.focal_sigma, 1e-12);
    EXPECT_NEAR(after.fy / before.fy, 1 + kAllCalibration.focal_sigma, 1e-12);
  }
}

TEST(CalibrationStates, CurrentHoldsEveryEstimate) {
  for (const CameraModel model :
       {CameraModel::kPinhole, CameraModel::kEquidistant, CameraModel::kUnified}) {
    CalibrationStates states(SimulatedCalibration(2, model), kAllCalibration);
    states.AddErrors(SomeSigmas(states));
    const CalibrationStates again(states.Current(), kAllCalibration);
    for (const Block& block : states.blocks()) {
      if (block.id().kind == kJitterShareBlock) continue;  // No calibration holds it.
      Eigen::VectorXd difference(block.tangent_size());
      block.DifferenceTo(again.BlockOf(block.id()).data(), difference.data());
      EXPECT_LT(difference.norm(), 1e-12) << Name(block.id());
    }
  }
}

TEST(CalibrationStates, RemembersItsEstimateALittleLessSurely) {
  CalibrationStates states = AllStates();
  const auto given = ByName(states);
  const Eigen::MatrixXd learned = 0.16 * BelievedCovariance(states);
  states.AddErrors(SomeSigmas(states));
  const auto estimated = ByName(states);
  states.Remember(learned);
  EXPECT_LT(TightRows(states).residual.norm(), 1e-9);
  EXPECT_LT(states.WideRows().residual.norm(), 1e-9);
  for (const auto& [name, parameter] : ByName(states)) {
    EXPECT_EQ(parameter.value, estimated.at(name).value) << name;
    EXPECT_EQ(parameter.given, given.at(name).given) << name;
    EXPECT_GT(parameter.sigma, 0.41 * given.at(name).sigma) << name;
    EXPECT_LT(parameter.sigma, 0.6 * given.at(name).sigma) << name;
  }
}

}  // namespace
}  // namespace marvio
