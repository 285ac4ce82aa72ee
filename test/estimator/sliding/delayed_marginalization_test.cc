#include "marvio/estimator/sliding/delayed_marginalization.h"

#include <gmock/gmock.h>

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/frontend/quantile.h"
#include "test/estimator/audit_trail.h"

namespace marvio {
namespace {

double ScaleDuring(TimeSpan span, const Trial& trial) {
  double estimated = 0;
  double actual = 0;
  for (const TrialFrame& frame : trial.Posed(span)) {
    estimated += frame.state().velocity.norm();
    actual += frame.truth.velocity.norm();
  }
  return estimated / actual;
}

// As |log| of the ratio to the truth, for each seed.
struct ScaleErrors {
  std::vector<double> frozen;
  std::vector<double> later;  // a run that restarts has not recovered
};

// For 6 s the only acceleration is a faint bobbing, and the accelerometer misleads: it reads only
// 40% of that. With a lax start.scale_sigma, a wrong scale enters the prior.
TrialSetup MisleadingStart(int seed, const char* delay, const char* noise) {
  TrialSetup setup = MonoSetup(11, {"start.scale_sigma=0.2", delay, noise});
  setup.simulation.seed = seed;
  setup.simulation.pixel_noise = 0.05;
  setup.simulation.max_features = 80;
  const auto bobbing = [](const Signal& time) {
    return 0.012 * Sin(3 * time) * (1 - SmoothStep(time, 5, 6));
  };
  setup.simulation.custom_motion =
      [bobbing, steady = MakeMotion(MotionKind::kConstantVelocity, seed)](const Signal& time) {
        RigPose pose = steady(time);
        pose.z = pose.z + bobbing(time);
        return pose;
      };
  setup.filter = [bobbing](SimulatedFrame& frame) {
    const Eigen::Vector3d up = frame.truth.world_from_imu.conjugate() * Eigen::Vector3d::UnitZ();
    for (ImuSample& sample : frame.imu) {
      sample.accel -= 0.6 * bobbing(Signal::Time(SecondsOf(sample.stamp))).acceleration * up;
    }
    return true;
  };
  return setup;
}

ScaleErrors StartWithAWrongScale(const char* delay, const char* noise) {
  ScaleErrors errors;
  for (int seed = 1; seed <= 12; ++seed) {
    const Trial trial(MisleadingStart(seed, delay, noise));
    errors.frozen.push_back(std::abs(std::log(ScaleDuring({3, 6}, trial))));
    errors.later.push_back(trial.Restarts() > 0 ? 1
                                                : std::abs(std::log(ScaleDuring({8, 11}, trial))));
  }
  return errors;
}

// These two state rates: three quarters of the seeds must hold.
TEST(DelayedMarginalization, RecoversFromAWrongScale) {
  const ScaleErrors errors = StartWithAWrongScale("prior.delay=60", "imu.accel_noise_factor=8");
  EXPECT_GT(Recorded("frozen", Median(errors.frozen)), std::log(1.8));
  EXPECT_GE(std::ranges::count_if(errors.later, [](double error) { return error < 0.03; }), 9);
}

// An accelerometer that is learned to be quiet freezes its wrong scale the harder.
TEST(DelayedMarginalization, EndsNearerTheTruthThanTheFixedPrior) {
  const ScaleErrors delayed = StartWithAWrongScale("prior.delay=60", "imu.accel_noise_factor=0");
  const ScaleErrors fixed = StartWithAWrongScale("prior.delay=0", "imu.accel_noise_factor=0");
  int nearer = 0;
  for (std::size_t i = 0; i < delayed.later.size(); ++i) {
    nearer += delayed.later[i] < fixed.later[i] ? 1 : 0;
  }
  EXPECT_GE(Recorded("nearer", nearer), 9);
  Recorded("delayed", Median(delayed.later));
  Recorded("fixed", Median(fixed.later));
}

// A window that shrinks marginalizes twice at one frame, which may be no keyframe. The prior in
// between holds that frame, and it is dropped at the next.
TEST(DelayedMarginalization, ReopensAPriorOnAFrameThatWasDropped) {
  const Trial trial(MonoSetup(6, {"diagnostics.history=100", "keyframes.solve_between=true",
                                  "window.adaptive=true", "window.size=12"}));
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  int shortened = 0;
  for (std::deque<MarginalizationRecord> latest = sliding.history(); !latest.empty();
       latest.pop_front()) {
    Window window = sliding.window();
    Reopen(window, latest);
    shortened += window.prior() != latest.front().prior.gaussian ? 1 : 0;
    Triangulate(window);
    EXPECT_TRUE(Solve(window, {.depth_prior = sliding.DepthPrior()}).usable);
  }
  EXPECT_GT(shortened, 0);
}

TEST(DelayedMarginalization, ReopeningToTheStartLeavesNoFirstEstimate) {
  const Trial trial(MonoSetup(6, {"diagnostics.history=100"}));
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  Window window = sliding.window();
  ASSERT_TRUE(window.frames().front().pose.has_first_estimate());
  Reopen(window, sliding.history());
  for (const BlockId id : window.StateIds()) {
    EXPECT_FALSE(window.BlockOf(id).has_first_estimate()) << Name(id);
  }
}

}  // namespace
}  // namespace marvio
