// Why the estimator says that it restarted.

#include "marvio/estimator/pipeline/estimator.h"

#include <ceres/loss_function.h>
#include <gmock/gmock.h>

#include "marvio/tools/simulator/random.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

// A flight in which each test makes something go wrong after four seconds.
class RestartReasons : public testing::Test {
 protected:
  static constexpr TimeSpan kTrouble{4, 6};

  RestartReasons() {
    setup_.simulation.max_features = 50;
    setup_.options.imu.max_dead_reckoning = 1.5;
  }

  void InTrouble(const FrameFilter& filter) {
    setup_.filter = [filter](SimulatedFrame& frame) {
      return !kTrouble.Contains(SecondsOf(frame.image_stamp)) || filter(frame);
    };
  }

  void ExpectOneRestartFor(RestartReason reason) const {
    const Trial trial(setup_);
    EXPECT_EQ(trial.Restarts(), 1);
    for (const TrialFrame& frame : trial.frames) {
      const FrameResult& result = frame.result;
      EXPECT_EQ(result.restart_reason, result.restarted ? std::optional(reason) : std::nullopt);
      if (!result.restarted) continue;
      EXPECT_THAT(
          result.warnings,
          testing::Contains(testing::HasSubstr(kRestartReasonNames[static_cast<int>(reason)])));
    }
  }

  TrialSetup setup_{2, 7};
};

TEST_F(RestartReasons, NameDarkness) {
  setup_.simulation.shortages = {{kTrouble, 0}};
  ExpectOneRestartFor(RestartReason::kNoFeatures);
}

TEST_F(RestartReasons, NameFeaturesThatFitNoScene) {
  Random random(1, RandomStream::kScene);
  InTrouble([&](SimulatedFrame& frame) {
    for (FeatureObservation& seen : frame.observations) {
      seen.pixel = Eigen::Vector2d(370, 240) + 50 * random.Normal<2>();
    }
    return true;
  });
  ExpectOneRestartFor(RestartReason::kFeaturesDisagree);
}

TEST_F(RestartReasons, NameASpeedThatNoVehicleHas) {
  InTrouble([](SimulatedFrame& frame) {
    frame.observations.clear();
    for (ImuSample& sample : frame.imu) sample.accel.x() += 150;
    return true;
  });
  setup_.options.imu.max_dead_reckoning = 5;
  ExpectOneRestartFor(RestartReason::kImplausibleState);
}

TEST_F(RestartReasons, NameASolveThatFailed) {
  setup_.options.keyframes.solve_between = true;
  bool spoilt = false;
  setup_.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState& /*truth*/) {
    if (SecondsOf(result.image_stamp) < kTrouble.begin || std::exchange(spoilt, true)) return;
    const_cast<Window&>(odometry.sliding_window().window())
        .set_vision_loss(std::make_shared<ceres::CauchyLoss>(NAN));
  };
  ExpectOneRestartFor(RestartReason::kSolveFailed);
}

TEST_F(RestartReasons, NameASilenceOfBothSensors) {
  InTrouble([](SimulatedFrame& frame) {
    frame.imu.clear();
    return false;
  });
  ExpectOneRestartFor(RestartReason::kImuGap);
}

// A replay hands over the frames with the verdicts that they had in the middle of another window.
TEST(Estimator, TakesItsFirstFrameForAKeyframeWhateverItIsTold) {
  Estimator estimator(SimulatedCalibration(), {});
  constexpr Nanoseconds kInterval = ToNanoseconds(0.05);
  for (const Nanoseconds stamp : {kInterval, 2 * kInterval, 3 * kInterval}) {
    estimator.Predict({stamp, stamp, {ImuStep{kInterval}}});
    estimator.Correct({}, false);
  }
  ASSERT_EQ(estimator.window().frames().size(), 2);
  EXPECT_TRUE(estimator.window().frames().front().keyframe);
}

}  // namespace
}  // namespace marvio
