#include "marvio/estimator/initialization/phase.h"

#include <gtest/gtest.h>

#include <vector>

namespace marvio {
namespace {

using enum Phase;

constexpr StartOptions kPhaseOptions{.scale_sigma = 0.02};
constexpr std::array kSolvedPhases = {kWithholding, kNoParallax, kScaleOpen, kScaleSettled,
                                      kScaleLost};

// With depth, and with images that agree.
Phase After(Phase phase, double sigma, bool window_is_full = false) {
  return NextPhase(phase, {{true, sigma, window_is_full}, true, false}, kPhaseOptions);
}

std::vector<PhaseEvidence> AllEvidence() {
  std::vector<PhaseEvidence> all;
  for (const double sigma : {0.0, 0.01, 0.03, 0.06, 0.1, HUGE_VAL, double{NAN}}) {
    for (int bits = 0; bits < 16; ++bits) {
      all.push_back({{(bits & 1) != 0, sigma, (bits & 2) != 0}, (bits & 4) != 0, (bits & 8) != 0});
    }
  }
  return all;
}

TEST(NextPhase, NeverTakesBackPosesOrReopensAScaleThatThePriorHolds) {
  for (const Phase phase : kSolvedPhases) {
    for (const PhaseEvidence& evidence : AllEvidence()) {
      const Phase next = NextPhase(phase, evidence, kPhaseOptions);
      EXPECT_NE(next, kGathering);
      EXPECT_GE(GivesPoses(next), GivesPoses(phase));
      EXPECT_GE(ScaleHasSettled(next), ScaleHasSettled(phase));
      EXPECT_TRUE(next != kScaleLost || ScaleHasSettled(phase));
      EXPECT_EQ(NextPhase(next, evidence, kPhaseOptions), next) << "the same evidence moved it on";
    }
  }
}

TEST(NextPhase, WithholdsPosesWhileTheImagesDisagree) {
  for (PhaseEvidence evidence : AllEvidence()) {
    evidence.images_agree = false;
    EXPECT_EQ(NextPhase(kWithholding, evidence, kPhaseOptions), kWithholding);
  }
}

TEST(NextPhase, GivesProvisionalPosesOnceWaitingIsOver) {
  EXPECT_EQ(After(kWithholding, 0.5), kWithholding);
  for (const Phase phase : {kWithholding, kNoParallax, kScaleOpen}) {
    EXPECT_EQ(NextPhase(phase, {{true, 0.5}, true, true}, kPhaseOptions), kScaleOpen);
    EXPECT_EQ(NextPhase(phase, {{false, 0}, true, true}, kPhaseOptions), kNoParallax);
  }
}

TEST(NextPhase, SettlesAtTheWantedSigmaAndAsksLessOfAFullWindow) {
  for (const Phase phase : {kWithholding, kNoParallax, kScaleOpen}) {
    EXPECT_EQ(After(phase, 0.019), kScaleSettled);
    EXPECT_NE(After(phase, 0.021), kScaleSettled);
    EXPECT_EQ(After(phase, 0.04, true), kScaleSettled);
    EXPECT_NE(After(phase, 0.06, true), kScaleSettled);
    EXPECT_NE(After(phase, NAN, true), kScaleSettled);
  }
}

TEST(NextPhase, LosesAndRegainsTheScaleWithHysteresis) {
  EXPECT_EQ(After(kScaleSettled, 0.07), kScaleSettled);
  EXPECT_EQ(After(kScaleSettled, 0.09), kScaleLost);
  EXPECT_EQ(After(kScaleLost, 0.07), kScaleLost);
  EXPECT_EQ(After(kScaleLost, 0.04), kScaleSettled);
}

}  // namespace
}  // namespace marvio
