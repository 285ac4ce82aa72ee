#include "marvio/estimator/window/window.h"

#include <set>

#include "marvio/estimator/initialization/start_prior.h"
#include "marvio/estimator/sliding/slide.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/tools/simulator/random.h"
#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

void ExpectSoundFrames(const Window& window) {
  const std::deque<Frame>& frames = window.frames();
  for (std::size_t i = 0; i < frames.size(); ++i) {
    ASSERT_EQ(frames[i].imu != nullptr, i > 0);
    if (i == 0) continue;
    EXPECT_LT(frames[i - 1].id, frames[i].id);
    EXPECT_DOUBLE_EQ(frames[i].imu->seconds(), ToSeconds(frames[i].stamp - frames[i - 1].stamp));
  }
}

void ExpectSoundLandmarks(const Window& window) {
  for (const auto& [id, landmark] : window.landmarks()) {
    EXPECT_EQ(landmark.in_prior,
              window.prior() && window.prior()->layout().Find(landmark.block.id()));
    EXPECT_TRUE(landmark.in_prior || !landmark.observations.empty());
    EXPECT_TRUE(std::ranges::is_sorted(landmark.observations, {}, &Observation::frame));
  }
}

// Those that window.h states. A lookup throws for what is not in the window.
void ExpectInvariants(const Window& window) {
  ExpectSoundFrames(window);
  ExpectSoundLandmarks(window);
  if (!window.prior()) return;
  for (const Factor& factor : AllFactors(window, {})) {
    for (const BlockId id : factor.blocks) EXPECT_EQ(window.BlockOf(id).id(), id);
  }
  CheckCountedOnce(window);
}

std::multiset<MeasurementId> MeasurementsOf(const Window& window) {
  std::multiset<MeasurementId> ids;
  for (const Measurement& constraint : window.constraints()) ids.insert(constraint.id);
  for (const auto& [id, landmark] : window.landmarks()) {
    for (const Observation& observation : landmark.observations) ids.insert(IdOf(observation));
  }
  return ids;
}

// Three frames that see the same two tracks.
Window SmallWindow() {
  Window window = EmptyWindow(1);
  for (int i = 0; i < 3; ++i) {
    AddSteadyFrame(window, 0.1, {0.1 * i, 0, 0});
    window.AddObservations(GridOfFeatures(window, 2));
  }
  return window;
}

TEST(Window, KeepsItsInvariantsThroughRunsWithAllKindsOfTrouble) {
  for (int seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, RandomStream::kScene);
    TrialSetup setup(1 + seed % 2, 8,
                     std::array{MotionKind::kFlight, MotionKind::kFromRest,
                                MotionKind::kConstantVelocity}[seed % 3]);
    setup.simulation.seed = seed;
    setup.simulation.max_features = 40;
    setup.simulation.moving_object = {3, 5};
    setup.simulation.shortages = {{{6, 6.5}, 0}};
    setup.options.window = {.size = 5, .max_size = 14};
    setup.options.keyframes.solve_between = random.Chance(0.5);
    setup.options.prior.delay = 3;
    setup.on_result = [](Odometry& odometry, const FrameResult&, const NavState&) {
      ExpectInvariants(odometry.sliding_window().window());
    };
    EXPECT_FALSE(Trial(setup).Posed().empty());
  }
}

TEST(Window, ContinuesALandmarkUntilItIsRejected) {
  Window window = SmallWindow();
  ASSERT_EQ(window.landmarks().size(), 2);
  window.EditLandmarks([](Landmark& landmark) { landmark.rejected = landmark.track == 1; });
  AddSteadyFrame(window, 0.1);
  window.AddObservations(GridOfFeatures(window, 2));
  EXPECT_EQ(window.landmarks().at(0).observations.size(), 4);
  EXPECT_EQ(window.landmarks().at(1).observations.size(), 3);
  EXPECT_EQ(window.landmarks().at(2).track, 1);

  // The end of the old landmark is not that of the track's new one.
  window.EditLandmarks([](Landmark& landmark) {
    if (landmark.rejected) landmark.observations.clear();
  });
  AddSteadyFrame(window, 0.1);
  window.AddObservations(GridOfFeatures(window, 2));
  EXPECT_FALSE(window.landmarks().contains(1));
  EXPECT_EQ(window.landmarks().at(2).observations.size(), 2);
  ExpectInvariants(window);
}

TEST(Window, DropsAFrameWithAllThatTouchesItAndJoinsItsImu) {
  Window window = SmallWindow();
  const Frame middle = window.frames()[1];
  window.AddConstraint(ImuMeasurement(window, 2));
  window.DropFrame(1);
  ExpectInvariants(window);
  EXPECT_THROW(std::ignore = window.FrameOf(middle.id), std::logic_error);
  EXPECT_THROW(std::ignore = window.BlockOf(middle.pose.id()), std::logic_error);
  EXPECT_EQ(MeasurementsOf(window).size(), 4);
  const Frame& last = window.frames().back();
  EXPECT_EQ(last.passed, std::vector{middle.stamp});
  EXPECT_TRUE(last.imu->Predict(window.frames()[0].State())
                  .world_from_imu.isApprox(last.State().world_from_imu));
}

TEST(Window, DropsALandmarkWithItsLastObservation) {
  Window window = SmallWindow();
  AddSteadyFrame(window, 0.1);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(window.landmarks().size(), 2);
    window.DropOldestFrame();
    ExpectInvariants(window);
  }
  EXPECT_TRUE(window.landmarks().empty());
}

TEST(Window, IsAValue) {
  const Window original = SmallWindow();
  Window copy = original;
  *copy.BlockOf({kTimeOffsetBlock, 0}).data() = 0.5;
  copy.BlockOf(copy.frames()[1].motion.id()).data()[3] = 0.5;
  copy.Refresh();
  copy.DropOldestFrame();
  EXPECT_EQ(original.calibration().TimeOffsetAt(0), 0);
  EXPECT_EQ(MeasurementsOf(original).size(), 6);
  EXPECT_FALSE(original.frames()[2].imu->IsStale(original.frames()[1].State(), {}));
  EXPECT_FALSE(copy.frames()[1].imu->IsStale(copy.frames()[0].State(), {}));
}

TEST(Window, RefreshesTheImuForAnotherNoise) {
  Window window = SmallWindow();
  SensorNoise noise = window.noise();
  noise.imu.gyro_density *= 2;
  window.set_noise(noise);
  window.Refresh();
  EXPECT_EQ(window.frames().back().imu->noise(), noise.imu);
}

TEST(Window, LosesNoInformationByMarginalizingEndedTracksEarly) {
  SimulationOptions simulation = TrialSetup(2, 2.5).simulation;
  simulation.max_features = 40;
  Window late = SimulatedWindow(simulation);
  Triangulate(late);
  late.EditLandmarks([](Landmark& landmark) {
    if (!landmark.has_depth) landmark.observations.clear();
  });
  SetStartPrior(late, {late.frames().front().id}, {});
  Window early = late;
  PriorRecord record;
  MarginOld(late, {.ended_tracks = false}, record);
  MarginOld(early, {.ended_tracks = true}, record);

  std::ptrdiff_t ended = 0;
  for (const Frame& frame : early.frames()) ended += frame.ended_tracks;
  EXPECT_GT(ended, 3);
  EXPECT_EQ(std::ssize(early.landmarks()) + ended, std::ssize(late.landmarks()));
  const Eigen::MatrixXd expected = StateInformation(late, {}).hessian;
  const Eigen::VectorXd scale = expected.diagonal().array().rsqrt();
  const Eigen::MatrixXd difference = StateInformation(early, {}).hessian - expected;
  EXPECT_LT((scale.asDiagonal() * difference * scale.asDiagonal()).norm(), 1e-6);
}

TEST(Window, KeepsItsTracksThroughAKeyframeThatSeesNothing) {
  Window window = SimulatedWindow(TrialSetup(1, 2.5).simulation);
  window.DropObservations(window.frames().back().id);
  Triangulate(window);
  SetStartPrior(window, {window.frames().front().id}, {});
  PriorRecord record;
  const MarginalizationRecord left = MarginOld(window, {.ended_tracks = true}, record);
  ASSERT_FALSE(left.marginalized.empty());
  for (const Landmark& landmark : left.marginalized) {
    EXPECT_EQ(landmark.observations.front().frame, left.frame.id);
  }
}

TEST(Window, RestoresAllThatMarginalizationsReplaced) {
  for (const LandmarkPolicy policy : {LandmarkPolicy::kKeep, LandmarkPolicy::kMarginalize}) {
    SimulationOptions simulation = TrialSetup(2, 1.5).simulation;
    simulation.max_features = 30;
    Window window = SimulatedWindow(simulation);
    Triangulate(window);
    SetStartPrior(window, {window.frames().front().id}, {});
    const Window before = window;
    std::vector<MarginalizationRecord> history;
    for (int i = 0; i < 3; ++i) {
      PriorRecord record;
      history.push_back(MarginOld(window, {.landmarks = policy}, record));
      ExpectInvariants(window);
    }
    for (; !history.empty(); history.pop_back()) {
      window.Restore(history.back());
      ExpectInvariants(window);
    }
    EXPECT_EQ(window.prior(), before.prior());
    EXPECT_EQ(window.StateIds(), before.StateIds());
    for (const Frame& frame : window.frames()) EXPECT_EQ(frame.ended_tracks, 0);
    EXPECT_NEAR(TotalCost(window, {}), TotalCost(before, {}), 1e-6);
  }
}

}  // namespace
}  // namespace marvio
