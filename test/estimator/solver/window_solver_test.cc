// The two formulations against each other.

#include "marvio/estimator/solver/window_solver.h"

#include <Eigen/Cholesky>

#include "marvio/config/config.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/solver/reduced_system.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/marginalization/increment_problem.h"
#include "marvio/tools/simulator/random.h"
#include "marvio/tools/verify/batch_solution.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

TrialSetup ShortFlight(int cameras, int seed) {
  TrialSetup setup(cameras, 4.5);
  setup.simulation.seed = seed;
  setup.simulation.max_features = 40;
  setup.options.window.size = 5;
  setup.options.prior.max_landmarks = 8;
  setup.options.start.scale_sigma = 0.1;
  return setup;
}

std::vector<PriorOptions> AllPriors(const PriorOptions& base) {
  std::vector<PriorOptions> all(36, base);
  for (int i = 0; PriorOptions& prior : all) {
    prior.linearization = static_cast<Linearization>(i % 3);
    prior.landmarks = static_cast<LandmarkPolicy>(i / 3 % 3);
    prior.form = static_cast<PriorForm>(i / 9 % 2);
    prior.gauge = static_cast<Gauge>(i++ / 18);
  }
  return all;
}

// The Mahalanobis distance between the states of two windows, over all of them together.
double SigmasBetween(const Window& a, const Window& b, const Information& information) {
  Eigen::VectorXd difference(information.layout.dimension());
  for (const Layout::Slot& slot : information.layout.slots()) {
    a.BlockOf(slot.id).DifferenceTo(b.BlockOf(slot.id).data(), &difference[slot.offset]);
  }
  return std::sqrt(difference.dot(information.hessian * difference));
}

// The largest difference of an entry, over the product of its two sigmas.
double CovarianceMismatch(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  const Eigen::VectorXd scale = b.diagonal().array().rsqrt();
  return (scale.asDiagonal() * (a - b) * scale.asDiagonal()).cwiseAbs().maxCoeff();
}

void ExpectBothFormulationsToAgree(const TrialSetup& setup) {
  const Trial trial(setup);
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  ASSERT_FALSE(sliding.window().absorbed().empty());
  Window start = sliding.window();
  Random random(setup.simulation.seed, RandomStream::kScene);
  for (const Frame& frame : start.frames()) {
    start.BlockOf(frame.pose.id()).Move((3e-4 * random.Normal<6>()).eval().data());
  }
  Window condensed = start;
  Window full = start;
  SolveOptions options{10, 0, setup.options.prior.gauge, sliding.DepthPrior()};
  const SolveSummary summary = Solve(condensed, options);
  options.formulation = Formulation::kFull;
  ASSERT_TRUE(summary.usable && Solve(full, options).usable);
  const std::vector<BlockId> ids = WithoutOrigin(summary.information.layout).Ids();
  const Eigen::MatrixXd covariance = AnchoredMarginals(summary.information).value().Covariance(ids);
  EXPECT_GT(SigmasBetween(start, full, summary.information), 3);
  // Most agree to a thousandth. Steps from first estimates do not end at the very least cost, and
  // the two differ in how long they follow them.
  EXPECT_LT(SigmasBetween(condensed, full, summary.information), 0.2);
  EXPECT_LT(CovarianceMismatch(covariance, PlainCovariance(full, options.depth_prior, ids).value()),
            0.02);
}

using Formulations = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Formulations);

TEST_P(Formulations, ReachTheSameSolutionAndCovarianceWithEveryPrior) {
  for (int seed = 0; const PriorOptions& prior : AllPriors(ShortFlight(1, 0).options.prior)) {
    SCOPED_TRACE(++seed);
    TrialSetup setup = ShortFlight(GetParam(), seed);
    setup.options.prior = prior;
    ExpectBothFormulationsToAgree(setup);
    setup.options.online_calibration = kAllCalibration;
    ExpectBothFormulationsToAgree(setup);
  }
}

TEST_P(Formulations, TheFullOneRepeatsARunExactly) {
  TrialSetup setup = ShortFlight(GetParam(), 1);
  setup.options.online_calibration = kAllCalibration;
  const Trial condensed(setup);
  setup.options.solver.formulation = Formulation::kFull;
  // Both stay alive, so that their blocks lie at different addresses.
  const Trial first(setup);
  const Trial second(setup);
  const auto same = [](const TrialFrame& a, const TrialFrame& b) {
    return Identical(a.state(), b.state()) &&
           a.result.estimate.value().covariance == b.result.estimate.value().covariance;
  };
  EXPECT_TRUE(std::ranges::equal(first.Posed(), second.Posed(), same));
  EXPECT_FALSE(std::ranges::equal(first.Posed(), condensed.Posed(), same));
  EXPECT_TRUE(first.HasPoseForEveryFrame());
  EXPECT_LT(first.Ate(), 0.1);
}

TEST_P(Formulations, TheTextbookPresetFollowsAFlightWithBothBranches) {
  TrialSetup setup = ShortFlight(GetParam(), 1);
  setup.simulation.duration = 6;
  setup.options = LoadConfig(MARVIO_SOURCE_DIR "/config/vins_classic.yaml").odometry;
  ASSERT_EQ(setup.options.solver.formulation, Formulation::kFull);
  const Trial trial(setup);
  std::map<Branch, int> counts;
  for (const TrialFrame& frame : trial.Posed()) {
    for (const PriorRecord& record : frame.result.priors) ++counts[record.branch];
  }
  EXPECT_GT(Recorded("old", counts[Branch::kMarginOld]), 5);
  EXPECT_GT(Recorded("second_new", counts[Branch::kMarginSecondNew]), 10);
  EXPECT_TRUE(trial.HasPoseForEveryFrame());
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_LT(Recorded("ate", trial.Ate()), 0.1);
}

double CostAfterAnUncheckedStep(Window window, const InverseDepthPrior& depth_prior) {
  const Information held = WithOriginHeld(StateInformation(window, depth_prior));
  const Eigen::VectorXd step = -held.hessian.ldlt().solve(held.gradient);
  const ReducedSystem reduced(window, depth_prior);
  window.Move(held.layout, step);
  reduced.MoveLandmarks(Gather(step, held.layout, reduced.states().layout), 1, window);
  return TotalCost(window, depth_prior);
}

// Jacobians that are taken behind the cameras point uphill.
Window WithMisleadingFirstEstimates(Window window) {
  window.Refresh();
  window.EditLandmarks([](Landmark& landmark) {
    landmark.block.data()[2] *= -1;
    landmark.block.FixLinearizationPoint();
    landmark.block.data()[2] *= -1;
  });
  return window;
}

// The unchecked step is a bad one in nearly all such windows.
TEST_P(Formulations, NeitherTakesAStepThatRaisesTheCost) {
  int bad_steps = 0;
  for (int seed = 1; seed <= 8; ++seed) {
    const Trial trial(ShortFlight(GetParam(), seed));
    const SlidingWindow& sliding = trial.odometry->sliding_window();
    const Window start = WithMisleadingFirstEstimates(sliding.window());
    const InverseDepthPrior& depth_prior = sliding.DepthPrior();
    const double limit = TotalCost(start, depth_prior) + kHarmlessRise;
    bad_steps += CostAfterAnUncheckedStep(start, depth_prior) > limit ? 1 : 0;
    for (const Formulation formulation : {Formulation::kCondensed, Formulation::kFull}) {
      Window window = start;
      EXPECT_TRUE(Solve(window, {.depth_prior = depth_prior, .formulation = formulation}).usable);
      EXPECT_LT(TotalCost(window, depth_prior), limit) << "seed " << seed;
    }
  }
  EXPECT_GE(bad_steps, 5);
}

}  // namespace
}  // namespace marvio
