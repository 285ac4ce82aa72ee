// A conflict that is too long for one frame.

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/verify/campaign.h"
#include "marvio/tools/verify/simulated_leg.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

class LongConflict : public RigTest {
 protected:
  static constexpr double kFaultAt = 7;  // s

  // The gyroscope errs for a moment, as smoothly as real motion, and many features make it dear.
  LongConflict() {
    setup_.simulation.max_features = 400;
    setup_.filter = [](SimulatedFrame& frame) {
      for (ImuSample& sample : frame.imu) {
        const double seconds = SecondsOf(sample.stamp) - kFaultAt;
        sample.gyro.x() += 0.5 * std::exp(-std::pow(seconds / 0.06, 2));
      }
      return true;
    };
  }

  // Runs the trial, and notes each frame's effort.
  Trial Run(const decltype(TrialSetup::on_result)& also = {}) {
    double so_far = 0;
    setup_.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState& truth) {
      const double total = odometry.sliding_window().effort();
      efforts_.push_back(total - std::exchange(so_far, total));
      if (also) also(odometry, result, truth);
    };
    return Trial(setup_);
  }

  // Those after which the conflict went on.
  [[nodiscard]] std::vector<TrialFrame> UnsettledFrames(const Trial& trial) const {
    std::vector<TrialFrame> frames;
    for (std::size_t i = 1; i < trial.frames.size(); ++i) {
      if (!trial.frames[i].result.keyframe && efforts_[i] > 0) {
        frames.push_back(trial.frames[i - 1]);
      }
    }
    return frames;
  }

  TrialSetup setup_{GetParam(), 11};
  std::vector<double> efforts_;
};
INSTANTIATE_FOR_MONO_AND_STEREO(LongConflict);

TEST_P(LongConflict, IsSpreadOverFramesWhosePosesAreProvisional) {
  const Trial trial = Run();
  const std::vector<TrialFrame> unsettled = UnsettledFrames(trial);
  ASSERT_FALSE(unsettled.empty());
  for (const TrialFrame& frame : unsettled) EXPECT_EQ(frame.health(), Health::kInitializing);
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_EQ(trial.frames.back().health(), Health::kTracking);
  EXPECT_LT(Recorded("ate", trial.Ate()), 0.06);
  EXPECT_LT(Recorded("worst_sigmas", trial.WorstErrorInSigmas()), kMostTrackingSigmas);
}

TEST_P(LongConflict, LosesNoStateAndNoFactorThatComesMeanwhile) {
  SimulatedLeg leg;
  int added = 0;
  const Trial trial =
      Run([&](Odometry& odometry, const FrameResult& result, const NavState& truth) {
        if (SecondsOf(result.image_stamp) < kFaultAt - 1) return;
        added += leg.Measure(result, truth, odometry) ? 1 : 0;
      });
  ASSERT_FALSE(UnsettledFrames(trial).empty());

  auto kept =
      std::ranges::count(trial.odometry->sliding_window().window().constraints(), FactorKind::kUser,
                         [](const Measurement& each) { return each.id.kind; });
  std::vector<Nanoseconds> posed;
  std::vector<Nanoseconds> smoothed;
  for (const TrialFrame& frame : trial.Posed()) {
    posed.push_back(frame.state().stamp);
    for (const NavState& state : frame.result.smoothed) smoothed.push_back(state.stamp);
    for (const PriorRecord& record : frame.result.priors) {
      kept += record.chi_square[static_cast<std::size_t>(FactorKind::kUser)] ? 1 : 0;
    }
  }
  for (const NavState& state : trial.odometry->PendingStates()) smoothed.push_back(state.stamp);
  EXPECT_EQ(smoothed, posed);
  EXPECT_GT(added, 10);
  EXPECT_EQ(kept, added);
}

}  // namespace
}  // namespace marvio
