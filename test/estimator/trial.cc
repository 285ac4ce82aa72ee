#include "test/estimator/trial.h"

#include <algorithm>
#include <limits>

#include "marvio/tools/evaluation/position_check.h"

namespace marvio {

TrialSetup::TrialSetup(int cameras, double duration, MotionKind motion) {
  simulation.calibration = SimulatedCalibration(cameras);
  simulation.duration = duration;
  simulation.motion = motion;
  simulation.pixel_noise = options.vision.pixel_noise;
}

Trial::Trial(const TrialSetup& setup)
    : odometry(std::make_unique<Odometry>(setup.believed.value_or(setup.simulation.calibration),
                                          setup.options)) {
  Simulation simulation(setup.simulation);
  const auto keep = [&](const FrameResult& result, const NavState& truth) {
    frames.push_back({SecondsOf(result.image_stamp), result, truth});
    frames.back().result.observations = std::vector<FeatureObservation>();
    if (setup.on_result) setup.on_result(*odometry, result, truth);
  };
  Feed(simulation, *odometry, keep, setup.filter);
}

std::vector<TrialFrame> Trial::Posed(TimeSpan span) const {
  std::vector<TrialFrame> posed;
  for (const TrialFrame& frame : frames) {
    if (frame.result.estimate && span.Contains(frame.seconds)) posed.push_back(frame);
  }
  return posed;
}

double Trial::Ate(TimeSpan span) const {
  std::vector<StatePair> pairs;
  for (const TrialFrame& frame : Posed(span)) pairs.push_back({frame.state(), frame.truth});
  const std::optional<TrajectoryError> error = EvaluateTrajectory(pairs);
  return error ? error->ate : std::numeric_limits<double>::infinity();
}

double Trial::WorstErrorInSigmas() const {
  constexpr double kJitter = 0.005;  // m; the first pose itself is no better known
  PositionCheck check(kJitter);
  for (const TrialFrame& frame : frames) check.Add(frame.result, frame.truth);
  return check.worst().in_sigmas;
}

int Trial::Restarts() const {
  return static_cast<int>(std::count_if(frames.begin(), frames.end(), [](const TrialFrame& frame) {
    return frame.result.restarted;
  }));
}

testing::AssertionResult Trial::HasPoseForEveryFrame(double wait) const {
  bool started = false;
  for (const TrialFrame& frame : frames) {
    if (frame.result.estimate) {
      started = true;
    } else if (started || frame.seconds > wait) {
      return testing::AssertionFailure() << "no pose at " << frame.seconds << " s";
    }
  }
  return started ? testing::AssertionSuccess() : testing::AssertionFailure() << "no pose at all";
}

bool Identical(const NavState& a, const NavState& b) {
  return a.stamp == b.stamp && a.position == b.position && a.world_from_imu == b.world_from_imu &&
         a.velocity == b.velocity && a.gyro_bias == b.gyro_bias && a.accel_bias == b.accel_bias;
}

double Recorded(const std::string& name, double value) {
  testing::Test::RecordProperty(name, testing::PrintToString(value));
  return value;
}

}  // namespace marvio
