#include "marvio/tools/verify/scenario.h"

#include <stdexcept>
#include <utility>

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/simulator/feed.h"

namespace marvio {

SimulationOptions DrawAsAssumed(const SimulationOptions& nominal, const OdometryOptions& options) {
  SimulationOptions truth = nominal;
  truth.gravity = options.imu.gravity;
  truth.pixel_noise = options.vision.pixel_noise;
  truth.calibration.imu_noise = options.imu.InMotion(nominal.calibration.imu_noise);

  Random random(nominal.seed, RandomStream::kSensorErrors);
  truth.initial_gyro_bias = options.start.gyro_bias_sigma * random.Normal<3>();
  truth.initial_accel_bias = options.start.accel_bias_sigma * random.Normal<3>();
  CalibrationStates states(truth.calibration, options.online_calibration);
  states.AddErrors(Eigen::VectorXd::NullaryExpr(states.layout().dimension(),
                                                [&] { return random.Normal<1>().value(); }));
  truth.calibration = states.Current();
  truth.gnss.antenna = options.gnss.antenna.vector();
  truth.wheels.scale = 1 + options.wheels.scale_sigma * random.Normal<1>().value();
  truth.wheels.noise = options.wheels.speed_noise;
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
  const std::deque<Frame>& frames = odometry.sliding_window().window().frames();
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
    if (!sliding.history().empty()) visit(sliding, seconds);
  });
}

}  // namespace marvio
