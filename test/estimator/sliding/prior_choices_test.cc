#include <gmock/gmock.h>

#include "marvio/tools/simulator/random.h"
#include "marvio/tools/verify/nees.h"
#include "test/estimator/audit_trail.h"

namespace marvio {
namespace {

using testing::HasSubstr;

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
      std::ranges::replace_if(name, [](char c) { return c == '.' || c == '='; }, '_');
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

}  // namespace
}  // namespace marvio
