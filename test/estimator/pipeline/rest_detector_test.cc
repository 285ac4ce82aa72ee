#include "marvio/estimator/pipeline/rest_detector.h"

#include "marvio/tools/simulator/random.h"
#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

// Keyframes 0.2 s apart, of a rig that stands still unless a member says otherwise.
struct Standstill {
  // A letter for each keyframe: R for rest, and a dash for none.
  [[nodiscard]] std::string Verdicts() const {
    Window window = EmptyWindow(1);
    window.set_typical_inverse_depth(1 / depth);
    RestDetector detector(options);
    Random random(1, RandomStream::kScene);
    std::string verdicts;
    for (const double shift : shifts) {
      AddSteadyFrame(window, 0.2, gyro, {0, 0, ImuOptions().gravity + lift});
      std::vector<Observation> observations = GridOfFeatures(window, features, shift);
      for (Observation& seen : observations) seen.measured.pixel += noise * random.Normal<2>();
      for (int i = 0; i < moving; ++i) observations[i].measured.pixel.x() += 9.0 * verdicts.size();
      verdicts +=
          detector.AtRest(window, observations, predicted ? &*predicted : nullptr) ? 'R' : '-';
    }
    return verdicts;
  }

  RestOptions options{};
  std::vector<double> shifts = {0, 0, 0, 0, 0};  // px
  int features = 100;
  int moving = 0;    // of those features
  double noise = 0;  // px
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();
  double lift = 0;  // m/s^2
  std::optional<Estimate> predicted{};
  double depth = 4;  // m
};

Estimate MovingAt(double speed, double sigma) {
  Estimate estimate{{}, sigma * sigma * StateMatrix::Identity()};
  estimate.state.velocity.x() = speed;
  return estimate;
}

TEST(RestDetector, FindsRestAfterHalfASecondThroughPixelNoise) {
  EXPECT_EQ(Standstill{.noise = 0.9 * kWindowPixelNoise}.Verdicts(), "---RR");
  EXPECT_EQ(Standstill{.options = {.detect = false}}.Verdicts(), "-----");
}

TEST(RestDetector, SeesACreepThatNoTwoKeyframesInARowShow) {
  EXPECT_EQ((Standstill{.shifts = {0, 0.5, 1, 1.5, 2}}.Verdicts()), "-----");
}

TEST(RestDetector, SeesACreepThatTakesSecondsToShowAndThenItsEnd) {
  EXPECT_EQ(
      (Standstill{.shifts = {0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 1.75, 1.75, 1.75}}.Verdicts()),
      "---RR----RR");
}

TEST(RestDetector, WaitsAgainAfterAMoveThatEndedWhereItBegan) {
  EXPECT_EQ((Standstill{.shifts = {0, 0, 0, 0, 5, 0, 0, 0, 0}}.Verdicts()), "---R----R");
}

TEST(RestDetector, StartsBesideAMovingObjectButNotOnAMajorityAlone) {
  EXPECT_EQ(Standstill{.moving = 25}.Verdicts(), "---RR");
  EXPECT_EQ(Standstill{.moving = 40}.Verdicts(), "-----");
  EXPECT_EQ((Standstill{.moving = 40, .predicted = MovingAt(0, 0.01)}.Verdicts()), "---RR");
}

TEST(RestDetector, NeedsFeaturesToJudgeBy) {
  EXPECT_EQ(Standstill{.features = 3}.Verdicts(), "-----");
}

TEST(RestDetector, HeedsTheImuThoughTheImagesAreStill) {
  EXPECT_EQ(Standstill{.lift = 1}.Verdicts(), "-----");
  EXPECT_EQ((Standstill{.gyro = {0, 0, 0.5}}.Verdicts()), "-----");
}

TEST(RestDetector, TakesASlowTurnForABiasOnlyUntilThatIsKnown) {
  Standstill turning{.gyro = {0, 0, 0.1}};
  EXPECT_EQ(turning.Verdicts(), "---RR");
  turning.predicted = MovingAt(0, 0.01);
  EXPECT_EQ(turning.Verdicts(), "-----");
}

TEST(RestDetector, JudgesTheVelocityByItsUncertaintyUpToALimit) {
  EXPECT_EQ(Standstill{.predicted = MovingAt(0.1, 0.1)}.Verdicts(), "---RR");
  EXPECT_EQ(Standstill{.predicted = MovingAt(0.1, 0.01)}.Verdicts(), "-----");
  // That limit is for scenes so distant that the speed would not show.
  EXPECT_EQ((Standstill{.predicted = MovingAt(1, 10), .depth = 300}.Verdicts()), "-----");
  EXPECT_EQ(Standstill{.predicted = MovingAt(1, 10)}.Verdicts(), "---RR");
}

}  // namespace
}  // namespace marvio
