#include "marvio/estimator/pipeline/keyframe_policy.h"

#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

// A keyframe with a hundred tracks, and the frame after it.
class KeyframeChoice : public testing::Test {
 protected:
  KeyframeChoice() {
    AddSteadyFrame(window_, 0.1);
    policy_.SetKeyframe(Features(100));
  }

  [[nodiscard]] std::vector<Observation> Features(int count, double shift = 0,
                                                  int camera = 0) const {
    return GridOfFeatures(window_, count, shift, camera);
  }

  [[nodiscard]] bool IsKeyframe(double seconds, const std::vector<Observation>& observations,
                                const Eigen::Vector3d& gyro = Eigen::Vector3d::Zero()) const {
    Window window = window_;
    AddSteadyFrame(window, seconds, gyro);
    return policy_.IsKeyframe(window, observations);
  }

  Window window_ = EmptyWindow(2);
  KeyframePolicy policy_{
      {.parallax = 15, .kept_tracks = 0.75, .min_interval = 0.1, .max_interval = 0.5}};
};

TEST_F(KeyframeChoice, TakesTheFirstFrame) { EXPECT_TRUE(policy_.IsKeyframe(window_, {})); }

TEST_F(KeyframeChoice, TakesAFrameAfterTheLongestIntervalThoughNothingMoved) {
  EXPECT_FALSE(IsKeyframe(0.49, Features(100)));
  EXPECT_TRUE(IsKeyframe(0.51, Features(100)));
}

TEST_F(KeyframeChoice, GoesByParallaxOnceTheShortestIntervalIsOver) {
  EXPECT_FALSE(IsKeyframe(0.2, Features(100, 14)));
  EXPECT_TRUE(IsKeyframe(0.2, Features(100, 16)));
  EXPECT_FALSE(IsKeyframe(0.09, Features(100, 50)));
}

TEST_F(KeyframeChoice, IsNotMovedByAMinorityOfFeatures) {
  std::vector<Observation> observations = Features(100);
  std::ranges::copy(Features(40, 100), observations.begin());
  EXPECT_FALSE(IsKeyframe(0.2, observations));
}

TEST_F(KeyframeChoice, TakesNoTurnForParallax) {
  const Eigen::Vector3d gyro(0.5, -0.3, 0.4);
  const Eigen::Quaterniond mount(RotationOf(window_.calibration().extrinsics(0)));
  std::vector<Observation> turned = Features(100);
  for (Observation& observation : turned) {
    observation.direction = mount.conjugate() * Exp(-0.2 * gyro) * mount * observation.direction;
  }
  EXPECT_FALSE(IsKeyframe(0.2, turned, gyro));
  EXPECT_TRUE(IsKeyframe(0.2, turned));
}

TEST_F(KeyframeChoice, GoesByLostTracksAndDoesNotWaitIfHalfAreLost) {
  EXPECT_FALSE(IsKeyframe(0.2, Features(76)));
  EXPECT_TRUE(IsKeyframe(0.2, Features(74)));
  EXPECT_TRUE(IsKeyframe(0.08, Features(74)));
  EXPECT_FALSE(IsKeyframe(0.07, Features(74)));
  EXPECT_FALSE(IsKeyframe(0.05, Features(51)));
  EXPECT_TRUE(IsKeyframe(0.05, Features(49)));
  EXPECT_TRUE(IsKeyframe(0.05, {}));
}

TEST_F(KeyframeChoice, CountsNoTrackAsLostInAFrameOfTheOtherCameraAlone) {
  EXPECT_FALSE(IsKeyframe(0.2, Features(100, 30, 1)));
}

}  // namespace
}  // namespace marvio
