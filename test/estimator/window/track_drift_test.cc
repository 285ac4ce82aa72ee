#include "marvio/estimator/window/track_drift.h"

#include <gmock/gmock.h>

#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

// The weights of a feature that both cameras see in three frames, 40 px further right in each.
std::vector<double> WeightsOfATrack(double persistence, double drift) {
  Window window = EmptyWindow(2);
  window.set_noise({{}, kWindowPixelNoise, persistence, drift});
  for (int frame = 0; frame < 3; ++frame) {
    AddSteadyFrame(window, 0.2);
    window.MakeNewestAKeyframe();
    for (const int camera : {0, 1}) {
      window.AddObservations(GridOfFeatures(window, 1, 40 * frame, camera));
    }
  }
  std::vector<double> weights;
  for (const Observation& seen : window.landmarks().at(0).observations) {
    weights.push_back(seen.measured.weight(0, 0));
  }
  return weights;
}

TEST(TrackDrift, LeavesIndependentErrorsTheirWeight) {
  EXPECT_THAT(WeightsOfATrack(0, 0), testing::Each(1));
}

TEST(TrackDrift, AddsVarianceInProportionToParallax) {
  const std::vector<double> weights = WeightsOfATrack(0, 0.2);
  EXPECT_EQ(weights[0], 1);
  EXPECT_LT(weights[2], 0.9);
  EXPECT_NEAR((std::pow(weights[4], -2) - 1) / (std::pow(weights[2], -2) - 1), 2, 0.05);
}

TEST(TrackDrift, CountsTheFirstStereoMatchInFullAndEachLaterOneLess) {
  const std::vector<double> weights = WeightsOfATrack(0.5, 0);
  EXPECT_EQ(weights[1], 1);
  EXPECT_LT(weights[3], 0.5);
  EXPECT_LT(weights[5], weights[3]);
  EXPECT_EQ(weights[4], 1);
}

}  // namespace
}  // namespace marvio
