#include "marvio/estimator/diagnostics/observability.h"

#include <gmock/gmock.h>

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/frontend/quantile.h"
#include "test/estimator/audit_trail.h"

namespace marvio {
namespace {

using testing::Contains;
using testing::Each;

TEST(GaugeLeak, IsRoundingErrorInBothGaugesAndForms) {
  for (const char* gauge : {"prior.gauge=anchored", "prior.gauge=relative"}) {
    for (const char* form : {"prior.form=schur", "prior.form=square_root"}) {
      const AuditTrail trail(MonoSetup(6, {gauge, form, "diagnostics.spectrum=true"}));
      EXPECT_GT(trail.gauge_leaks.size(), 5);
      EXPECT_THAT(trail.gauge_leaks, Each(testing::Lt(1e-15))) << gauge << ' ' << form;
    }
  }
}

TEST(GaugeLeak, DoesNotGrowAlongAFlight) {
  const AuditTrail trail(MonoSetup(60));
  EXPECT_LT(GaugeLeak(trail.window, {}), 1e-15);
}

TEST(GaugeLeak, ShowsKeptLandmarksWithoutFirstEstimates) {
  const AuditTrail trail(MonoSetup(
      8, {"prior.linearization=prior_only", "prior.landmarks=keep", "diagnostics.spectrum=true"}));
  EXPECT_THAT(trail.gauge_leaks, Contains(testing::Gt(1e-12)));
}

// The records of a run that have a spectrum.
std::vector<PriorRecord> WithSpectrum(TrialSetup setup) {
  setup.options.diagnostics.spectrum = true;
  std::vector<PriorRecord> records = AuditTrail(setup).records;
  std::erase_if(records, [](const PriorRecord& record) { return !record.spectrum; });
  EXPECT_GT(records.size(), 5);
  return records;
}

void ExpectFourGaugeDirections(const PriorRecord& record) {
  SCOPED_TRACE(record.number);
  const SpectrumRecord& spectrum = record.spectrum.value();
  EXPECT_EQ(spectrum.null_gauge, kGaugeSize);
  EXPECT_GE(spectrum.null_states, 0);
  EXPECT_EQ(record.dimension - spectrum.rank,
            kGaugeSize + spectrum.null_landmarks + spectrum.null_states);
  EXPECT_GT(spectrum.lambda_min, 0);
  EXPECT_DOUBLE_EQ(spectrum.condition, spectrum.lambda_max / spectrum.lambda_min);
}

TEST(PriorSpectrum, HasFourGaugeDirectionsAndNoEigenvalueThatIsRoundingError) {
  for (const char* choice : {"prior.landmarks=keep", "prior.landmarks=marginalize",
                             "prior.form=square_root", "prior.gauge=anchored"}) {
    for (const MotionKind motion : {MotionKind::kFlight, MotionKind::kFromRest}) {
      SCOPED_TRACE(choice);
      std::ranges::for_each(WithSpectrum(MonoSetup(6, {choice}, motion)),
                            ExpectFourGaugeDirections);
    }
  }
}

// A landmark enters the prior with the observations of the leaving keyframe alone.
TEST(PriorSpectrum, LacksTheDepthOfEachLandmarkThatOneCameraShowedItOnce) {
  TrialSetup setup = MonoSetup(6, {"prior.max_landmarks=7"});
  EXPECT_EQ(WithSpectrum(setup).front().spectrum->null_landmarks, 7);
  setup.options.prior.landmarks = LandmarkPolicy::kMarginalize;
  for (const PriorRecord& record : WithSpectrum(setup)) {
    EXPECT_EQ(record.spectrum->null_landmarks, 0);
  }
}

TEST(PriorSpectrum, LooksWorseWithoutFirstEstimates) {
  const auto median_condition = [](const std::vector<PriorRecord>& records) {
    std::vector<double> conditions;
    conditions.reserve(records.size());
    for (const PriorRecord& record : records) conditions.push_back(record.spectrum->condition);
    return Median(conditions);
  };
  const auto sound = WithSpectrum(MonoSetup(10));
  const auto leaking = WithSpectrum(MonoSetup(10, {"prior.linearization=prior_only"}));
  EXPECT_LT(leaking.back().spectrum->null_gauge, kGaugeSize);
  EXPECT_GT(median_condition(leaking), median_condition(sound));
}

// Without noise, a scale that nothing observes stays where it was guessed.
TrialSetup WithoutNoise(TrialSetup setup) {
  setup.believed = setup.simulation.calibration;
  setup.simulation.MakeNoiseless();
  return setup;
}

// At each keyframe, since a window whose scale is open marginalizes nothing.
std::vector<std::string> WeakestDirections(MotionKind motion) {
  TrialSetup setup = WithoutNoise(MonoSetup(5, {}, motion));
  std::vector<std::string> weakest;
  setup.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState&) {
    if (!result.keyframe || !result.estimate) return;
    const SlidingWindow& sliding = odometry.sliding_window();
    weakest.push_back(AnalyzeSpectrum(sliding.window(), sliding.DepthPrior()).weakest);
  };
  const Trial trial(setup);
  EXPECT_GT(weakest.size(), 3);
  return weakest;
}

TEST(WeakestDirection, IsTheScaleAtConstantVelocity) {
  EXPECT_THAT(WeakestDirections(MotionKind::kConstantVelocity), Each("scale"));
}

TEST(WeakestDirection, IsDepthInPureRotation) {
  EXPECT_THAT(WeakestDirections(MotionKind::kPureRotation), Each("depth"));
}

TEST(WeakestDirection, IsNeitherInFlight) {
  EXPECT_THAT(WeakestDirections(MotionKind::kFlight).back(),
              testing::Not(testing::AnyOf("scale", "depth")));
}

}  // namespace
}  // namespace marvio
