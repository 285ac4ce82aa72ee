#include "marvio/factors/vision/reprojection_factor.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

// A pinhole with four radial terms. Its intrinsics are fx fy cx cy k1 k2 k3 k4.
struct RadialLens {
  static bool ProjectWith(const double* intrinsics, const Eigen::Vector3d& direction,
                          Eigen::Vector2d& pixel, Eigen::Matrix<double, 2, 3>* by_direction,
                          Eigen::Matrix<double, 2, kLensSize>* by_lens) {
    if (direction.z() < 0.1 * direction.norm()) return false;
    const Eigen::Matrix2d focal = Eigen::Vector2d(intrinsics).asDiagonal();
    const Eigen::Vector4d terms(intrinsics + 4);
    const Eigen::Vector2d point = direction.hnormalized();
    const double s = point.squaredNorm();
    const Eigen::Vector4d powers(s, s * s, s * s * s, s * s * s * s);
    const double gain = 1 + terms.dot(powers);
    pixel = focal * point * gain + Eigen::Vector2d(intrinsics + 2);
    if (by_direction == nullptr) return true;
    const double slope = terms.dot(Eigen::Vector4d(1, 2 * s, 3 * s * s, 4 * s * s * s));
    Eigen::Matrix<double, 2, 3> flatten;
    flatten << Eigen::Matrix2d::Identity(), -point;
    *by_direction = focal *
                    (gain * Eigen::Matrix2d::Identity() + 2 * slope * point * point.transpose()) *
                    flatten / direction.z();
    *by_lens << Eigen::Matrix2d((gain * point).asDiagonal()), Eigen::Matrix2d::Identity(),
        focal * point * powers.transpose();
    return true;
  }
};

constexpr int kFirstCameraBlock = 2;

// A camera with a drifting clock, on a moving rig, that sees a landmark exactly where it is.
struct ExactSighting {
  ExactSighting(unsigned seed, double inverse_depth, double readout = 0)
      : draws(seed), state(draws.State()), mount(draws.State()) {
    mount.position *= 0.02;
    chart = {state.position + draws.Vector3(0.1),
             (state.world_from_imu * mount.world_from_imu * Exp(draws.Vector3(0.1))).matrix()};
    timing = {0.01, 40, {draws.Vector3(1), draws.Vector3(1), draws.Vector3(5)}, 0.05};
    blocks = {PoseBlockOf(state),
              {0.2, -0.1, inverse_depth},
              PoseBlockOf(mount),
              {0.012},
              {1e-4},
              {0.1},
              {readout},
              {500, 490, 370, 250, -0.1, 0.03, 0.01, -0.002}};
    measured.weight << 1.2, 0.3, -0.1, 0.8;
    measured.row = seed % 2 == 0 ? 0.4 : -0.3;
    EXPECT_TRUE(RadialLens::ProjectWith(blocks.back().data(), TrueDirection(), measured.pixel,
                                        nullptr, nullptr));
  }

  double& Value(CameraBlock block) { return blocks[kFirstCameraBlock + block][0]; }

  // In the camera's axes, when the landmark's row is exposed.
  Eigen::Vector3d TrueDirection() {
    const BodyRates& rates = timing.rates;
    const double middle = Value(kCameraTimeOffset) + Value(kCameraClockDrift) * timing.age -
                          Value(kCameraJitterShare) * timing.jitter - timing.time_offset;
    const double further = Value(kCameraReadout) * measured.row;
    const double late = middle + further;
    const Eigen::Isometry3d world_from_camera =
        Eigen::Translation3d(state.position) * state.world_from_imu *
        Eigen::Translation3d(rates.velocity * late) *
        Exp(rates.angular_velocity * late + rates.angular_acceleration * further * further / 2) *
        Eigen::Translation3d(mount.position) * mount.world_from_imu;
    // Homogeneous, so that it may lie at infinity.
    const std::vector<double>& landmark = blocks[1];
    Eigen::Vector4d point;
    point << chart.axes * Eigen::Vector3d(landmark[0], landmark[1], 1) + landmark[2] * chart.origin,
        landmark[2];
    return (world_from_camera.inverse() * point).head<3>();
  }

  [[nodiscard]] ReprojectionFactor<RadialLens> Cost() const {
    const BodyRates rates = timing.rates.AtCamera(blocks[kFirstCameraBlock].data());
    return {timing,
            {.lens = &lens, .rates = rates, .pixel_noise = kPixelNoise},
            {chart, nullptr,
             chart.InverseDistance(blocks[1].data(),
                                   state.position + state.world_from_imu * mount.position)},
            measured};
  }

  static constexpr double kPixelNoise = 0.5;

  Draws draws;
  NavState state;
  NavState mount;
  RadialLens lens;
  LandmarkChart chart;
  FrameTiming timing;
  PixelMeasurement measured;
  ParameterBlocks blocks;
};

// Near, at infinity, and just beyond it, where noise puts a distant landmark.
constexpr std::array kTestInverseDepths = {0.5, 0.0, -0.01};

TEST(ReprojectionFactor, IsZeroAtTheTruthAndGrowsWithThePixelError) {
  for (unsigned seed = 0; const double inverse_depth : kTestInverseDepths) {
    ExactSighting sighting(++seed, inverse_depth);
    EXPECT_LT(ResidualOf(sighting.Cost(), sighting.blocks).norm(), 1e-10);
    const Eigen::Vector2d error(30, -40);
    sighting.measured.pixel -= error;
    const Eigen::Vector2d sigmas = sighting.measured.weight * error / ExactSighting::kPixelNoise;
    EXPECT_LT((ResidualOf(sighting.Cost(), sighting.blocks) - sigmas).norm(), 1e-10);
  }
}

// What is left is of second order in the few hundredths of a radian that the rig turns.
TEST(ReprojectionFactor, FollowsARollingShutter) {
  double modelled = 0;
  double ignored = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    ExactSighting sighting(seed, kTestInverseDepths[seed % 3], 0.03);
    modelled += ResidualOf(sighting.Cost(), sighting.blocks).norm();
    sighting.Value(kCameraReadout) = 0;
    ignored += ResidualOf(sighting.Cost(), sighting.blocks).norm();
  }
  EXPECT_LT(modelled, 0.01 * ignored);
}

TEST(ReprojectionFactor, JacobiansMatchNumericDifferentiation) {
  for (const double readout : {0.0, 0.03}) {
    for (unsigned seed = 0; seed < 9; ++seed) {
      ExactSighting sighting(seed, kTestInverseDepths[seed % 3], readout);
      sighting.measured.pixel += sighting.draws.Vector(2, 50);
      ExpectExactJacobians(sighting.Cost(), sighting.blocks);
    }
  }
}

// The chart stays behind, so the landmark takes other numbers and its ray another length.
TEST(ReprojectionFactor, IsBlindToGlobalPositionWithARollingShutter) {
  ExactSighting sighting(1, 0.5, 0.03);
  const Eigen::Vector3d shift = sighting.draws.Vector3(0.3);
  ParameterBlocks moved = sighting.blocks;
  Eigen::Map<Eigen::Vector3d>(moved[0].data()) += shift;
  const Eigen::Vector3d point =
      Eigen::Vector3d(0.2, -0.1, 1) / 0.5 + sighting.chart.axes.transpose() * shift;
  moved[1] = {point.x() / point.z(), point.y() / point.z(), 1 / point.z()};
  EXPECT_LT(
      (ResidualOf(sighting.Cost(), moved) - ResidualOf(sighting.Cost(), sighting.blocks)).norm(),
      1e-10);
}

TEST(ReprojectionFactor, IsLargeAndFlatForALandmarkBehindOrBesideTheCamera) {
  for (const double turn : {M_PI, M_PI / 2}) {
    ExactSighting sighting(1, 0);
    const Eigen::Quaterniond camera = sighting.state.world_from_imu * sighting.mount.world_from_imu;
    sighting.chart.axes = (camera * Exp({0, turn, 0})).matrix();
    EXPECT_EQ(ResidualOf(sighting.Cost(), sighting.blocks).norm(), kUnseenError);
    ExpectExactJacobians(sighting.Cost(), sighting.blocks);
  }
}

}  // namespace
}  // namespace marvio
