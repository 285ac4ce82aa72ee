#include "marvio/tools/verify/campaign_draw.h"

#include <fmt/core.h>

#include <algorithm>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/simulator/faults.h"
#include "marvio/tools/simulator/random.h"
#include "marvio/tools/verify/scenario.h"

namespace marvio {
namespace {

// In metres.
struct RigSize {
  double shortest_baseline;
  double longest_baseline;
  double longest_lever;  // from the IMU to the first camera
};

// In the order of Platform.
constexpr std::array<RigSize, kPlatformNames.size()> kRigSizes = {
    {{0.05, 0.2, 0.1}, {0.3, 0.6, 1.0}, {0.05, 0.2, 0.15}, {0.15, 0.4, 0.2}}};

MotionKind DrawMotionKind(Random& random) {
  constexpr int kLast = kMotionNames.size() - 1;
  return static_cast<MotionKind>(random.Chance(0.4) ? random.Integer(0, kRoomMotionCount - 1)
                                                    : random.Integer(kRoomMotionCount, kLast));
}

Calibration DrawRig(Platform platform, Random& random) {
  const RigSize& size = kRigSizes[static_cast<int>(platform)];
  const int cameras = random.Integer(1, 2);
  const auto model = static_cast<CameraModel>(random.Chance(0.5) ? 0 : random.Integer(1, 3));
  Calibration rig = SimulatedCalibration(cameras, model);
  const double lever = random.Uniform(0.01, size.longest_lever);
  const Eigen::Translation3d place(lever * random.Normal<3>().normalized());
  rig.cameras[0].imu_from_camera = place * Eigen::Quaterniond(random.Normal<4>().normalized());
  if (cameras == 2) {
    const double baseline = random.Uniform(size.shortest_baseline, size.longest_baseline);
    rig.cameras[1].imu_from_camera = rig.cameras[0].imu_from_camera *
                                     Eigen::Translation3d(baseline, 0, 0) *
                                     Exp(0.01 * random.Normal<3>());
  }
  return rig;
}

SimulationOptions DrawNominal(std::uint64_t seed, double duration, Random& random) {
  SimulationOptions nominal;
  nominal.seed = seed;
  nominal.duration = duration;
  nominal.motion = DrawMotionKind(random);
  nominal.calibration = DrawRig(PlatformOf(nominal.motion), random);
  nominal.frame_rate = random.Integer(10, 30);
  nominal.imu_rate = random.Integer(100, 400);
  nominal.max_features = random.Chance(0.2) ? random.Integer(30, 60) : random.Integer(60, 200);
  return nominal;
}

// The calibration is as wrong as the default options expect. The noise and the gyroscope's bias
// are not what they expect.
SimulationOptions DrawTruth(const SimulationOptions& nominal, Random& random) {
  SimulationOptions truth = DrawAsAssumed(nominal, OdometryOptions());
  truth.pixel_noise = random.Uniform(0.2, 0.6);
  const ImuNoise& stated = nominal.calibration.imu_noise;
  truth.calibration.imu_noise.gyro_density = random.Uniform(1, 8) * stated.gyro_density;
  truth.calibration.imu_noise.accel_density = random.Uniform(1, 8) * stated.accel_density;
  const double bias = random.Chance(0.15) ? random.Uniform(0.1, 0.3) : random.Uniform(0, 0.05);
  truth.initial_gyro_bias = bias * random.Normal<3>().normalized();
  const double readout = std::abs(truth.calibration.readout.value_or(0));
  truth.calibration.readout = random.Chance(0.35) ? std::min(readout, 1 / truth.frame_rate) : 0;
  return truth;
}

std::array<DrawnFault, 2> DrawTwoFaults(SimulationOptions& truth, Random& random) {
  constexpr int kKinds = kFaultNames.size();
  const int one = random.Integer(0, kKinds - 1);
  const int other = (one + random.Integer(1, kKinds - 1)) % kKinds;
  return {DrawFault(static_cast<FaultKind>(std::min(one, other)), truth),
          DrawFault(static_cast<FaultKind>(std::max(one, other)), truth)};
}

std::string RigSummary(const SimulationOptions& truth) {
  constexpr std::array kLenses = {"pinhole", "equidistant", "unified", "double_sphere"};
  const std::vector<RigCamera>& cameras = truth.calibration.cameras;
  const double baseline =
      (cameras.back().imu_from_camera.translation() - cameras[0].imu_from_camera.translation())
          .norm();
  const double readout = truth.calibration.readout.value_or(0);
  return fmt::format("{} {}, {}/{} Hz, {} features{}",
                     cameras.size() == 1 ? "mono" : fmt::format("stereo {:.2f} m", baseline),
                     kLenses[static_cast<int>(cameras[0].intrinsics.model)], truth.frame_rate,
                     truth.imu_rate, truth.max_features,
                     readout > 0 ? fmt::format(", readout {:.0f} ms", 1e3 * readout) : "");
}

}  // namespace

FrameFilter CampaignDraw::Filter() const { return Chain({faults[0].filter, faults[1].filter}); }

std::string CampaignDraw::Summary() const {
  std::string text = fmt::format("seed {}: {}, {}", truth.seed,
                                 kMotionNames[static_cast<int>(truth.motion)], RigSummary(truth));
  for (const DrawnFault& fault : faults) {
    text += fmt::format("; {} at {:.1f} s ({})", kFaultNames[static_cast<int>(fault.kind)],
                        fault.begin, fault.size);
  }
  return text;
}

CampaignDraw DrawCampaignRun(std::uint64_t seed, double duration) {
  Random random(seed, RandomStream::kCampaign);
  const SimulationOptions nominal = DrawNominal(seed, duration, random);
  CampaignDraw draw{nominal.calibration, DrawTruth(nominal, random), {}};
  draw.faults = DrawTwoFaults(draw.truth, random);
  return draw;
}

}  // namespace marvio
