// Odometry on a rig whose clocks misbehave.

#include <algorithm>
#include <deque>

#include "test/estimator/trial.h"

namespace marvio {
namespace {

constexpr double kStepAt = 6.02;  // s

// A simulated flight, live, in which each clock steps by so many seconds.
struct SteppedFlight {
  SteppedFlight(int cameras, double imu_size, double camera_size)
      : imu_step(ToNanoseconds(imu_size)), setup(cameras, 13) {
    Simulation simulation(setup.simulation);
    Odometry odometry(setup.simulation.calibration, setup.options);
    std::deque<std::pair<Nanoseconds, NavState>> waiting;
    while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
      for (ImuSample sample : frame->imu) {
        const double seconds = SecondsOf(sample.stamp);
        if (seconds > kStepAt) sample.stamp += imu_step;
        NoteStatus(odometry.AddImu(sample), seconds);
        if (const auto state = odometry.Propagated()) propagated = state->stamp - sample.stamp;
      }
      const double seconds = SecondsOf(frame->image_stamp);
      const Nanoseconds stamp =
          frame->image_stamp + (seconds > kStepAt ? ToNanoseconds(camera_size) : 0);
      if (NoteStatus(odometry.AddFeatures(stamp, frame->observations), seconds)) {
        waiting.emplace_back(stamp, frame->truth);
      }
      for (FrameResult& result : odometry.TakeResults()) {
        EXPECT_EQ(result.image_stamp, waiting.front().first);
        const NavState& truth = waiting.front().second;
        frames.push_back({SecondsOf(truth.stamp), std::move(result), truth});
        waiting.pop_front();
      }
    }
    EXPECT_TRUE(waiting.empty());
    pending = odometry.PendingStates();
  }

  bool NoteStatus(InputStatus status, double seconds) {
    if (status != InputStatus::kAccepted) last_refusal = seconds;
    return status == InputStatus::kAccepted;
  }

  // The position since the first pose, in its reported sigmas, wherever health is tracking.
  [[nodiscard]] double WorstSigmas() const {
    const auto tracks = [](const TrialFrame& frame) {
      return frame.result.health == Health::kTracking;
    };
    const TrialFrame& first = *std::ranges::find_if(frames, tracks);
    const Eigen::Quaterniond turn =
        first.state().world_from_imu * first.truth.world_from_imu.conjugate();
    double worst = 0;
    for (const TrialFrame& frame : frames) {
      if (!tracks(frame) || frame.seconds < kStepAt) continue;
      const Eigen::Vector3d error = frame.state().position - first.state().position -
                                    turn * (frame.truth.position - first.truth.position);
      worst = std::max(worst, error.norm() / std::sqrt(frame.CovarianceAt(kPosition).trace()));
    }
    return worst;
  }

  void ExpectRecovery(bool restarts = false) const {
    EXPECT_LT(last_refusal, kStepAt + 0.15);
    EXPECT_LT(WorstSigmas(), 3);
    EXPECT_EQ(std::ranges::any_of(frames, [](auto& frame) { return frame.result.restarted; }),
              restarts);
    const TrialFrame& last = frames.back();
    ASSERT_EQ(last.result.health, Health::kTracking);
    EXPECT_NEAR(SecondsOf(last.state().stamp - imu_step), last.seconds, 0.003);
    EXPECT_NEAR(ToSeconds(last.state().stamp - last.result.image_stamp), last.result.time_offset,
                0.001);
    EXPECT_EQ(propagated, 0);

    std::vector<StatePair> pairs;
    std::vector<Nanoseconds> given;
    std::vector<Nanoseconds> finished;
    for (const TrialFrame& frame : frames) {
      // After seconds of silence the solve may take two frames, whose poses are provisional.
      const bool is_unsolved =
          frame.health() != Health::kTracking && std::abs(frame.seconds - kStepAt - 0.075) < 0.07;
      if (frame.result.estimate && !is_unsolved && (!restarts || frame.seconds > 11)) {
        pairs.push_back({frame.state(), frame.truth});
      }
      if (frame.result.estimate) given.push_back(frame.state().stamp);
      for (const NavState& state : frame.result.smoothed) finished.push_back(state.stamp);
    }
    for (const NavState& state : pending) finished.push_back(state.stamp);
    EXPECT_EQ(finished, given);
    EXPECT_LT(EvaluateTrajectory(pairs).value().ate, 0.05);
  }

  Nanoseconds imu_step;
  TrialSetup setup;
  std::vector<TrialFrame> frames;
  std::vector<NavState> pending;
  double last_refusal = 0;
  std::optional<Nanoseconds> propagated;  // the last one's stamp, less its sample's
};

using ClockStep = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(ClockStep);

TEST_P(ClockStep, OfBothClocksIsSurvived) {
  for (const double size : {-3600.0, -1.0, 0.3, 1.0, 3.0, 30.0, 1.7e9}) {
    SCOPED_TRACE(size);
    // Half a minute ahead in both is a silence, which is too long to bridge.
    SteppedFlight(GetParam(), size, size).ExpectRecovery(size == 30);
  }
}

TEST_P(ClockStep, OfOneClockIsSurvived) {
  for (const double size : {-3600.0, -0.5, 2.0, 3600.0}) {
    SCOPED_TRACE(size);
    SteppedFlight(GetParam(), size, 0).ExpectRecovery();
    SteppedFlight(GetParam(), 0, size).ExpectRecovery();
  }
}

}  // namespace
}  // namespace marvio
