#include "marvio/tools/verify/scenario.h"

#include <stdexcept>
#include <utility>

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/simulator/feed.h"

namespace marvio {
namespace {

// The errors that SetStartPrior() expects: a stereo pair is misplaced as one body, and its second
// camera a little more.
void MisplaceCameras(const OnlineCalibrationOptions& sigmas, Random& random,
                     std::vector<RigCamera>& cameras) {
  const Eigen::Vector3d pivot = cameras.at(0).imu_from_camera.translation();
  const Eigen::Vector3d shift = sigmas.position_sigma * random.Normal<3>();
  const Eigen::Quaterniond turn = Exp(sigmas.rotation_sigma * random.Normal<3>());
  for (RigCamera& camera : cameras) {
    camera.imu_from_camera = Eigen::Translation3d(pivot + shift) * turn *
                             Eigen::Translation3d(-pivot) * camera.imu_from_camera;
  }
  if (cameras.size() < 2) return;
  Eigen::Isometry3d& second = cameras[1].imu_from_camera;
  second.translation() += sigmas.stereo_position_sigma * random.Normal<3>();
  second.linear() = Exp(sigmas.stereo_rotation_sigma * random.Normal<3>()) * second.linear();
}

}  // namespace

SimulationOptions DrawAsAssumed(const SimulationOptions& nominal, const OdometryOptions& options) {
  SimulationOptions truth = nominal;
  truth.gravity = options.imu.gravity;
  truth.pixel_noise = options.vision.pixel_noise;
  truth.calibration.imu_noise = options.imu.InMotion(nominal.calibration.imu_noise);

  Random random(nominal.seed, RandomStream::kSensorErrors);
  truth.initial_gyro_bias = options.start.gyro_bias_sigma * random.Normal<3>();
  truth.initial_accel_bias = options.start.accel_bias_sigma * random.Normal<3>();
  const OnlineCalibrationOptions& online = options.online_calibration;
  const double clock_error = online.time_offset_sigma * random.Normal<1>().value();
  if (online.time_offset) truth.calibration.time_offset += clock_error;
  if (online.extrinsics) MisplaceCameras(online, random, truth.calibration.cameras);
  return truth;
}

Scenario SimulatedScenario(std::string name, const SimulationOptions& nominal,
                           const OdometryOptions& options) {
  const auto play = [truth = DrawAsAssumed(nominal, options)](Odometry& odometry,
                                                              const Scenario::OnResult& on_result) {
    Simulation simulation(truth);
    Feed(simulation, odometry, [&](const FrameResult& result, const NavState& /*truth*/) {
      on_result(result, ToSeconds(result.image_stamp - kSimulationStart));
    });
  };
  return {std::move(name), nominal.calibration, nominal.duration, play};
}

bool IsJustSolved(const Odometry& odometry, const FrameResult& result) {
  const std::deque<Frame>& frames = odometry.sliding_window().window().frames;
  return result.keyframe && !frames.empty() && frames.back().image_stamp == result.image_stamp;
}

void VisitWindows(const Scenario& scenario, const OdometryOptions& options,
                  std::span<const double> times,
                  const std::function<void(const SlidingWindow&, double seconds)>& visit) {
  if (options.prior.delay > 0) {
    throw std::invalid_argument(
        "this check undoes marginalizations, and prior.delay uses them up; set it to 0");
  }
  Odometry odometry(scenario.calibration, options);
  scenario.play(odometry, [&](const FrameResult& result, double seconds) {
    if (times.empty() || seconds < times.front() || !IsJustSolved(odometry, result)) return;
    const SlidingWindow& sliding = odometry.sliding_window();
    while (!times.empty() && times.front() <= seconds) times = times.subspan(1);
    if (!sliding.departures().empty()) visit(sliding, seconds);
  });
}

}  // namespace marvio
