#include <gmock/gmock.h>

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/tools/simulator/simulation.h"
#include "marvio/tools/verify/aligned_states.h"
#include "marvio/tools/verify/batch.h"
#include "marvio/tools/verify/nees.h"
#include "marvio/tools/verify/relative_nees.h"
#include "marvio/tools/verify/reopen.h"

namespace marvio {
namespace {

using testing::HasSubstr;

SimulationOptions CheckedFlight(double duration, int cameras = 1) {
  SimulationOptions simulation;
  simulation.duration = duration;
  simulation.calibration = SimulatedCalibration(cameras);
  return simulation;
}

// Lets `fault` at the live window once, at the first keyframe after `time`.
Scenario WithFault(Scenario scenario, double time, const std::function<void(Window&)>& fault) {
  scenario.play = [=, play = scenario.play](Odometry& odometry, const Scenario::OnResult& report) {
    bool done = false;
    play(odometry, [&](const FrameResult& result, double seconds) {
      if (seconds >= time && result.keyframe && !std::exchange(done, true)) {
        fault(const_cast<Window&>(odometry.sliding_window().window()));
      }
      report(result, seconds);
    });
  };
  return scenario;
}

// What keying a prior by address does when a new frame reuses an old one's memory.
void BindPriorToTheNewestMotion(Window& window) {
  const BlockId bound = window.frames()[0].motion.id();
  const Block impostor(bound, {window.frames().back().motion.data(), kMotionSize}, 0);
  const auto prior = std::make_shared<Prior>(
      window.prior()->At(window.Lookup()),
      [&](BlockId id) -> const Block& { return id == bound ? impostor : window.BlockOf(id); });
  window.SetPrior({prior, window.absorbed()});
}

void CountThePriorTwice(Window& window) {
  Information twice = window.prior()->At(window.Lookup());
  twice.Add(window.prior()->At(window.Lookup()));
  window.SetPrior({std::make_shared<Prior>(twice, window.Lookup()), window.absorbed()});
}

BatchDifference BatchDifferenceAt(double time, const Scenario& scenario, OdometryOptions options) {
  options.diagnostics.history = 100;
  std::optional<BatchDifference> difference;
  VisitWindows(scenario, options, std::array{time}, [&](const SlidingWindow& sliding, double) {
    difference = CompareWithBatch(sliding);
  });
  return difference.value();
}

TEST(VerifyBatch, TheWindowHasTheBatchsStatesAndCovariance) {
  for (const auto& [cameras, gauge] : {std::pair{1, Gauge::kAnchored}, {2, Gauge::kRelative}}) {
    OdometryOptions options;
    options.window.size = 6;
    options.prior.gauge = gauge;
    const BatchDifference difference =
        BatchDifferenceAt(6, SimulatedScenario("", CheckedFlight(7, cameras), options), options);
    EXPECT_GT(difference.keyframes, 2 * options.window.size);
    EXPECT_LT(difference.rms_sigmas, 1);
    EXPECT_GT(difference.least_sigma_ratio, 0.9);
    EXPECT_LT(difference.most_sigma_ratio, 1.1);
    EXPECT_LT(difference.cross_covariance, 0.2);
  }
}

TEST(VerifyBatch, ShowsInformationThatIsCountedTwice) {
  const Scenario scenario =
      WithFault(SimulatedScenario("", CheckedFlight(11), {}), 10, CountThePriorTwice);
  EXPECT_LT(BatchDifferenceAt(10, scenario, {}).least_sigma_ratio, 0.8);
}

TEST(VerifyBatch, FailsAPriorOnTheWrongBlock) {
  const Scenario sound = SimulatedScenario("", CheckedFlight(8), {});
  EXPECT_TRUE(VerifyBatch(sound, {}, std::array{6}).passed);
  const Finding finding =
      VerifyBatch(WithFault(sound, 7, BindPriorToTheNewestMotion), {}, std::array{6});
  EXPECT_FALSE(finding.passed) << finding.table;
  EXPECT_THAT(finding.verdict, HasSubstr("states differ"));
}

TEST(VerifyReopen, PassesTheHardCases) {
  const Finding finding = VerifyReopen(SimulatedReopenCases({}, {}), {});
  EXPECT_TRUE(finding.passed) << finding.table;
}

TEST(VerifyReopen, FailsAPriorOnTheWrongBlock) {
  const Scenario scenario =
      WithFault(SimulatedScenario("", CheckedFlight(8), {}), 6.3, BindPriorToTheNewestMotion);
  const Finding finding = VerifyReopen(std::array{ReopenCase{scenario, {6.7}}}, {});
  EXPECT_FALSE(finding.passed) << finding.table;
  EXPECT_THAT(finding.verdict, HasSubstr("states jump"));
}

TEST(VerifyChecks, FailWhereThereIsNothingToCheck) {
  const SimulationOptions moment = CheckedFlight(0.4);
  const Scenario scenario = SimulatedScenario("", moment, {});
  EXPECT_FALSE(VerifyBatch(scenario, {}, std::array{10}).passed);
  EXPECT_FALSE(VerifyReopen(std::array{ReopenCase{scenario, {0.1}}}, {}).passed);
  EXPECT_FALSE(VerifyRelativeNees(scenario, {}, {}).passed);
  const Finding nees = VerifyNees(moment, {}, {.runs = 2, .threads = 1});
  EXPECT_FALSE(nees.passed);
  EXPECT_THAT(nees.verdict, HasSubstr("never started: 1 2"));
}

TEST(AlignedStates, IgnoreGlobalPositionAndYawAndNothingElse) {
  const Eigen::Isometry3d move = Eigen::Translation3d(1, 2, 3) * Exp({0, 0, 2});
  Window window({SimulatedCalibration(), {}}, {}, {});
  Window moved = window;
  const auto add = [](int id, const NavState& state, Window& to) {
    Frame frame(id, state);
    frame.imu = std::make_shared<Preintegration>(ImuNoise{}, 0, state);
    to.AddFrame(std::move(frame));
  };
  for (int i = 0; i < 2; ++i) {
    NavState state{i, {1.0 * i, 2, 0}, Exp({0.3, 0.2, 1.0 * i}), {0, 1, 1}};
    add(i, state, window);
    state.position.z() += 0.5 * i;
    add(i, Transformed(move, state), moved);
  }
  EXPECT_TRUE(AlignedDifference(moved, window)
                  .isApprox(0.5 * Eigen::VectorXd::Unit(2 * kStateSize, kStateSize + 2)));
}

TEST(VerifyNees, TheDefaultsAreConsistent) {
  const Finding finding = VerifyNees(CheckedFlight(10), {}, {.runs = 50});
  EXPECT_TRUE(finding.passed) << finding.table << finding.verdict;
}

TEST(VerifyChecks, AllFailAPriorWithoutFirstEstimatesByItsGaugeLeak) {
  OdometryOptions options;
  options.prior.linearization = Linearization::kPriorOnly;
  const Scenario scenario = SimulatedScenario("", CheckedFlight(8), options);
  for (const Finding& finding :
       {VerifyNees(CheckedFlight(8), options, {.runs = 1, .threads = 1}),
        VerifyRelativeNees(scenario, {}, options), VerifyBatch(scenario, options, std::array{6}),
        VerifyReopen(std::array{ReopenCase{scenario, {7}}}, options)}) {
    EXPECT_FALSE(finding.passed);
    EXPECT_THAT(finding.verdict, testing::ContainsRegex("leak is up to [0-9.]+e-(0.|10|11);"));
  }
}

// States must enter the prior while still poor for their errors to show it: in a short window, and
// from noisy sensors. Both sides get the same seeds, so that chance cancels.
TEST(VerifyNees, RisesWithKeptLandmarksWithoutFirstEstimates) {
  const auto position_nees = [](Linearization linearization) {
    OdometryOptions options;
    options.prior.landmarks = LandmarkPolicy::kKeep;
    options.prior.linearization = linearization;
    options.window.size = 3;
    options.vision.pixel_noise = 1.5;
    options.imu.gyro_noise_factor = 20;
    NeesTally tally;
    for (SimulationOptions flight = CheckedFlight(30); flight.seed <= 8; ++flight.seed) {
      tally.Add(MeasureNees(flight, options).Whole().tally);
    }
    return tally.position();
  };
  EXPECT_GT(position_nees(Linearization::kPriorOnly), 1.3 * position_nees(Linearization::kFej));
}

TEST(VerifyNees, JudgesByTheBoundsOfItsNumberOfRuns) {
  EXPECT_THAT(VerifyNees(CheckedFlight(3), {}, {.runs = 2, .threads = 1}).verdict,
              HasSubstr("the bar is 0.338 to 9.27"));
}

TEST(VerifyNees, DoesNotDependOnTheThreads) {
  EXPECT_EQ(VerifyNees(CheckedFlight(3), {}, {.runs = 3, .threads = 1}).verdict,
            VerifyNees(CheckedFlight(3), {}, {.runs = 3, .threads = 3}).verdict);
}

TEST(VerifyNees, RelativePosesFitTheTruthAndNotAStretchedOne) {
  const SimulationOptions nominal = CheckedFlight(30);
  Simulation simulation(DrawAsAssumed(nominal, {}));
  std::vector<NavState> truth(3000);
  for (int i = 0; NavState& state : truth) {
    state = simulation.StateAt(kSimulationStart + ToNanoseconds(0.01 * i++));
  }
  const Scenario scenario = SimulatedScenario("", nominal, {});
  const Finding finding = VerifyRelativeNees(scenario, truth, {});
  EXPECT_TRUE(finding.passed) << finding.table;
  for (NavState& state : truth) state.position *= 1.05;
  EXPECT_FALSE(VerifyRelativeNees(scenario, truth, {}).passed);
}

}  // namespace
}  // namespace marvio
