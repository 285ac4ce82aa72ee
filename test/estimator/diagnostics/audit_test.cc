#include <gmock/gmock.h>

#include "marvio/config/option_table.h"
#include "marvio/estimator/diagnostics/observability.h"
#include "marvio/estimator/sliding/delayed_marginalization.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/simulator/random.h"
#include "marvio/tools/verify/nees.h"
#include "marvio/tools/verify/scenario.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

OdometryOptions OptionsWith(std::initializer_list<const char*> assignments) {
  OdometryOptions options;
  const OptionTable table(options);
  for (const char* assignment : assignments) table.Assign(assignment);
  return options;
}

TrialSetup MonoSetup(double duration, std::initializer_list<const char*> assignments = {},
                     MotionKind motion = MotionKind::kFlight) {
  TrialSetup setup(1, duration, motion);
  setup.options = OptionsWith(assignments);
  return setup;
}

// Without noise, a scale that nothing observes stays where it was guessed.
TrialSetup WithoutNoise(TrialSetup setup) {
  setup.believed = setup.simulation.calibration;
  setup.simulation.MakeNoiseless();
  return setup;
}

// All that a run says of its priors.
struct AuditTrail {
  explicit AuditTrail(const TrialSetup& setup) {
    const Trial trial(setup);
    for (const TrialFrame& frame : trial.frames) {
      const FrameResult& result = frame.result;
      records.insert(records.end(), result.priors.begin(), result.priors.end());
      warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
    }
    for (const PriorRecord& record : records) {
      if (record.spectrum) gauge_leaks.push_back(record.spectrum->gauge_leak);
    }
    window = trial.odometry->sliding_window().window();
  }

  std::vector<PriorRecord> records;
  std::vector<std::string> warnings;
  std::vector<double> gauge_leaks;
  Window window;  // at the end
};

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
  EXPECT_LT(AnalyzeSpectrum(trail.window, {}).gauge_leak, 1e-15);
}

TEST(GaugeLeak, ShowsKeptLandmarksWithoutFirstEstimates) {
  const AuditTrail trail(MonoSetup(
      8, {"prior.linearization=prior_only", "prior.landmarks=keep", "diagnostics.spectrum=true"}));
  EXPECT_THAT(trail.gauge_leaks, Contains(testing::Gt(1e-12)));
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

using PriorChoice = testing::TestWithParam<const char*>;

TEST_P(PriorChoice, FollowsAFlightWithoutWarning) {
  const NeesRun run = MeasureNees(MonoSetup(8).simulation, OptionsWith({GetParam()}));
  EXPECT_EQ(run.restarts, 0);
  EXPECT_EQ(run.warnings, 0);
  // One run is one draw, so this is the far tail of chi-square with 3 degrees of freedom.
  EXPECT_LT(run.Whole().tally.orientation(), 15);
  EXPECT_LT(run.Whole().tally.position(), 15);
}

INSTANTIATE_TEST_SUITE_P(
    , PriorChoice,
    testing::Values("prior.linearization=prior_only", "prior.linearization=fej",
                    "prior.linearization=strict_fej", "prior.landmarks=marginalize",
                    "prior.landmarks=drop", "prior.landmarks=keep", "prior.form=schur",
                    "prior.form=square_root", "prior.gauge=anchored", "prior.gauge=relative",
                    "prior.delay=20", "prior.recover_factors=true", "window.adaptive=true"),
    [](const auto& choice) {
      std::string name = choice.param;
      std::ranges::replace_if(
          name, [](char c) { return c == '.' || c == '='; }, '_');
      return name;
    });

TEST(PriorChoices, DroppingStillPutsLostLandmarksIntoThePrior) {
  EXPECT_LT(Trial(MonoSetup(20, {"prior.landmarks=drop"})).Ate(), 0.05);
}

TEST(PriorChoices, WorkInAnyCombination) {
  for (int seed = 1; seed <= 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, RandomStream::kScene);
    TrialSetup setup(random.Chance(0.5) ? 1 : 2, 7, static_cast<MotionKind>(seed % 2));
    setup.simulation.seed = seed;
    setup.simulation.max_features = 80;
    setup.options.prior = {.linearization = static_cast<Linearization>(random() % 3),
                           .landmarks = static_cast<LandmarkPolicy>(random() % 3),
                           .form = static_cast<PriorForm>(random() % 2),
                           .gauge = static_cast<Gauge>(random() % 2),
                           .delay = static_cast<int>(random() % 4),
                           .recover_factors = random.Chance(0.5)};
    setup.options.window = {.size = 6, .adaptive = random.Chance(0.5), .min_size = 4};
    setup.options.keyframes.solve_between = random.Chance(0.7);
    const Trial trial(setup);
    EXPECT_EQ(trial.Restarts(), 0);
    EXPECT_LT(trial.Ate({4, 7}), 0.1);
  }
}

TEST(PriorChoices, OptionsThatContradictEachOtherAreRefused) {
  const OdometryOptions options =
      OptionsWith({"window.adaptive=true", "window.min_size=20", "window.max_size=15"});
  EXPECT_THAT([&] { Odometry(SimulatedCalibration(), options); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("window.min_size")));
}

TEST(PriorRecords, AreIdenticalOnReplay) {
  const auto fields = [](const PriorRecord& r) {
    return std::tie(r.number, r.stamp, r.branch, r.removed, r.factor_count, r.dimension, r.digest,
                    r.residual_norm, r.chi_square, r.solver_iterations);
  };
  // Both stay alive, so that their blocks lie at different addresses.
  const AuditTrail first(MonoSetup(6));
  const AuditTrail second(MonoSetup(6));
  ASSERT_EQ(first.records.size(), second.records.size());
  for (std::size_t i = 0; i < first.records.size(); ++i) {
    EXPECT_EQ(fields(first.records[i]), fields(second.records[i]));
  }
  TrialSetup other = MonoSetup(6);
  other.simulation.pixel_noise *= 1.001;
  EXPECT_NE(AuditTrail(other).records.back().digest, first.records.back().digest);
}

TEST(CountedOnce, CatchesAFactorThatEntersThePriorTwice) {
  Window window = AuditTrail(MonoSetup(6)).window;
  window.constraints().push_back(window.ImuMeasurement(1));
  PriorRecord record;
  MarginOld(window, {}, record);
  EXPECT_THAT([&] { CheckCountedOnce(window); },
              testing::ThrowsMessage<std::logic_error>(HasSubstr("counts twice: imu")));
}

TEST(CountedOnce, CatchesObservationsThatAreInThePriorAndStayInTheWindow) {
  Window window = AuditTrail(MonoSetup(6)).window;
  PriorRecord record;
  const MarginalizationRecord departure =
      MarginOld(window, OptionsWith({"prior.landmarks=marginalize"}).prior, record);
  CheckCountedOnce(window);
  for (const Landmark& landmark : departure.marginalized) {
    window.landmarks().emplace(landmark.block.id().index, landmark);
  }
  EXPECT_THAT([&] { CheckCountedOnce(window); },
              testing::ThrowsMessage<std::logic_error>(HasSubstr("counts twice: vision")));
}

// A sound window, to be spoilt and shown to a fresh audit.
class PriorWarning : public testing::Test {
 protected:
  void Audit(double seconds) {
    PriorRecord record = audit_.Begin(1);
    record.stamp = ToNanoseconds(seconds);
    audit_.End(window_, {}, record, warnings_);
  }

  void ChangePrior(const std::function<void(Eigen::MatrixXd& hessian)>& change) {
    Information information = window_.prior()->At(window_.Lookup());
    change(information.hessian);
    window_.prior() = std::make_shared<Prior>(information, window_.Lookup());
  }

  Window window_ = AuditTrail(MonoSetup(6)).window;
  PriorAudit audit_{{}};
  std::vector<std::string> warnings_;
};

TEST_F(PriorWarning, ComesForAStrayStateButNotAtEveryFrame) {
  Audit(0);
  EXPECT_THAT(warnings_, IsEmpty());
  window_.frames().front().pose.data()[0] += 2;
  for (const double seconds : {1, 2, 3, 60}) Audit(seconds);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("marginalization 1: frame"),
                                     HasSubstr("from its linearization point")));
}

TEST_F(PriorWarning, ComesForANegativeEigenvalue) {
  ChangePrior([](Eigen::MatrixXd& hessian) { hessian.diagonal() *= 0.99; });
  Audit(0);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("negative eigenvalue")));
}

TEST_F(PriorWarning, ComesForAPriorThatKeepsHardening) {
  for (int i = 0; i < 100; ++i) {
    ChangePrior([](Eigen::MatrixXd& hessian) { hessian *= 1.1; });
    Audit(0.1 * i);
  }
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("keeps hardening")));
}

TEST(PriorWarnings, ComeForPixelsThatAreNoisierThanAssumed) {
  TrialSetup noisy = MonoSetup(10, {"vision.outlier=20"});
  noisy.simulation.pixel_noise *= 3;
  EXPECT_THAT(AuditTrail(noisy).warnings, Contains(HasSubstr("chi-square of the vision factors")));
}

TEST(PriorWarnings, NoneComesOnACleanRun) {
  for (const MotionKind motion : {MotionKind::kFromRest, MotionKind::kSharpTurns}) {
    const AuditTrail trail(MonoSetup(25, {}, motion));
    EXPECT_GT(trail.records.size(), 100);
    EXPECT_THAT(trail.warnings, IsEmpty());
  }
}

// With this seed a solve overshoots just as the rig first accelerates.
TEST(OpenScale, IsNotSettledByAStepThatOvershot) {
  SimulationOptions start = MonoSetup(12, {}, MotionKind::kConstantVelocity).simulation;
  start.seed = 33;
  EXPECT_LT(MeasureNees(start, {}).Whole().tally.position(), 15);
}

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
TrialSetup MisleadingStart(int seed, const char* delay) {
  TrialSetup setup = MonoSetup(11, {"start.scale_sigma=0.2", delay});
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

ScaleErrors StartWithAWrongScale(const char* delay) {
  ScaleErrors errors;
  for (int seed = 1; seed <= 12; ++seed) {
    const Trial trial(MisleadingStart(seed, delay));
    errors.frozen.push_back(std::abs(std::log(ScaleDuring({3, 6}, trial))));
    errors.later.push_back(trial.Restarts() > 0 ? 1
                                                : std::abs(std::log(ScaleDuring({8, 11}, trial))));
  }
  return errors;
}

// Delay ends within 3%, and nearer than the fixed prior, in about 19 runs of 20 or more. So any
// twelve seeds pass with a chance of over 99%.
TEST(DelayedMarginalization, RecoversFromAWrongScaleBetterThanTheFixedPrior) {
  const ScaleErrors delayed = StartWithAWrongScale("prior.delay=60");
  const ScaleErrors fixed = StartWithAWrongScale("prior.delay=0");
  EXPECT_GT(Recorded("frozen", Median(delayed.frozen)), std::log(1.8));
  int recovered = 0;
  int nearer = 0;
  for (std::size_t i = 0; i < delayed.later.size(); ++i) {
    recovered += delayed.later[i] < 0.03 ? 1 : 0;
    nearer += delayed.later[i] < fixed.later[i] ? 1 : 0;
  }
  EXPECT_GE(Recorded("recovered", recovered), 9);
  EXPECT_GE(Recorded("nearer", nearer), 9);
}

// A window that shrinks marginalizes twice at one frame, which may be no keyframe. The prior in
// between holds that frame, and it is dropped at the next.
TEST(DelayedMarginalization, ReopensAPriorOnAFrameThatWasDropped) {
  const Trial trial(MonoSetup(
      6, {"diagnostics.history=100", "keyframes.solve_between=true", "window.adaptive=true"}));
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  int shortened = 0;
  for (std::deque<MarginalizationRecord> latest = sliding.history(); !latest.empty();
       latest.pop_front()) {
    Window window = sliding.window();
    Reopen(window, latest);
    shortened += window.prior() != latest.front().prior ? 1 : 0;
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
  for (const BlockId id : window.StateIds())
    EXPECT_FALSE(window.BlockOf(id).has_first_estimate()) << Name(id);
}

}  // namespace
}  // namespace marvio
