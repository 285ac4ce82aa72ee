#include "marvio/estimator/initialization/initializer.h"

#include "marvio/estimator/solver/window_solver.h"
#include "marvio/tools/simulator/random.h"
#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

SimulationOptions FirstSeconds(int cameras, int seed) {
  SimulationOptions simulation = TrialSetup(cameras, 2.1).simulation;
  simulation.seed = seed;
  simulation.max_features = 60;
  simulation.pixel_noise = kWindowPixelNoise;
  return simulation;
}

Window WithoutStates(Window window) {
  for (std::size_t i = 0; i < window.frames().size(); ++i) window.SetState(i, {});
  return window;
}

std::optional<Window> Initialize(Window gathered) {
  Initializer initializer(std::move(gathered), {});
  while (!initializer.is_done()) initializer.Work();
  return initializer.TakeResult();
}

// In all that can be observed: the tilt, the velocity in the rig's own axes, and the gyroscope's
// bias.
bool StartsNearTheTruth(const SimulationOptions& simulation) {
  const Window truth = SimulatedWindow(simulation);
  const std::optional<Window> found = Initialize(WithoutStates(truth));
  if (!found) return false;
  const NavState a = found->frames().back().State();
  const NavState b = truth.frames().back().State();
  const Eigen::Quaterniond a_from_world = a.world_from_imu.conjugate();
  const Eigen::Quaterniond b_from_world = b.world_from_imu.conjugate();
  const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  return (a_from_world * up - b_from_world * up).norm() < 0.03 &&
         (a_from_world * a.velocity - b_from_world * b.velocity).norm() <
             0.2 * b.velocity.norm() + 0.02 &&
         (a.gyro_bias - b.gyro_bias).norm() < 0.005;
}

using Initializing = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Initializing);

// One camera fails in about one start of 60, so any ten seeds pass with a chance of over 99%.
TEST_P(Initializing, FindsTheStatesFromNothingWithASmallOrALargeBias) {
  for (const double bias : {0.0, 0.1}) {
    int found = 0;
    for (int seed = 1; seed <= 10; ++seed) {
      SimulationOptions simulation = FirstSeconds(GetParam(), seed);
      simulation.initial_gyro_bias =
          bias * Random(seed, RandomStream::kScene).Normal<3>().normalized();
      found += StartsNearTheTruth(simulation) ? 1 : 0;
    }
    EXPECT_GE(found, 8) << "with a bias of " << bias;
  }
}

TEST_P(Initializing, AnchorsAWindowThatKeepsItsFrames) {
  const Window gathered = WithoutStates(SimulatedWindow(FirstSeconds(GetParam(), 1)));
  const Window found = Initialize(gathered).value();
  EXPECT_TRUE(
      std::ranges::equal(found.frames(), gathered.frames(), {}, &Frame::stamp, &Frame::stamp));
  EXPECT_NE(found.prior()->layout().Find(found.frames().back().pose.id()), nullptr);
  EXPECT_TRUE(found.absorbed().empty());
}

TEST_P(Initializing, WorksALittleAtATimeAndKeepsWhatComesMeanwhile) {
  SimulationOptions simulation = FirstSeconds(GetParam(), 1);
  simulation.max_features = 200;
  const Window all = WithoutStates(SimulatedWindow(simulation));
  const Frame& newest = all.frames().back();
  Window gathered(all.calibration(), all.noise(), {});
  const auto seen_by = [&](const Frame& frame) {
    std::vector<Observation> seen;
    for (const auto& [id, landmark] : all.landmarks()) {
      for (const Observation& each : landmark.observations) {
        if (each.frame == frame.id) seen.push_back(each);
      }
    }
    return seen;
  };
  for (Frame frame : all.frames()) {
    if (frame.id == newest.id) break;
    frame.observations = 0;
    gathered.AddFrame(frame);
    gathered.AddObservations(seen_by(frame));
  }

  Initializer initializer(gathered, {});
  initializer.Append(newest, seen_by(newest));
  initializer.Later([](Window& window) { window.set_typical_inverse_depth(7); });
  int calls = 0;
  for (; !initializer.is_done(); ++calls) EXPECT_LT(initializer.Work(), 2.5 * kEffortOfAFrame);
  EXPECT_GT(calls, 1);
  const Window found = initializer.TakeResult().value();
  EXPECT_EQ(found.frames().size(), all.frames().size());
  EXPECT_EQ(found.frames().back().observations, newest.observations);
  const NavState felt = newest.imu->Predict(found.frames().end()[-2].State());
  EXPECT_LT((found.frames().back().State().position - felt.position).norm(), 0.01);
  EXPECT_EQ(found.typical_inverse_depth(), 7);
}

TEST_P(Initializing, RefusesTooFewFeatures) {
  SimulationOptions simulation = FirstSeconds(GetParam(), 1);
  simulation.max_features = 5;
  EXPECT_FALSE(Initialize(WithoutStates(SimulatedWindow(simulation))));
}

TEST_P(Initializing, RefusesFeaturesThatFitNoScene) {
  SimulationOptions simulation = FirstSeconds(GetParam(), 1);
  simulation.pixel_noise = 20;
  EXPECT_FALSE(Initialize(WithoutStates(SimulatedWindow(simulation))));
}

TEST(IsPlausible, AdmitsAFastCarAndNoBrokenSensor) {
  EXPECT_TRUE(IsPlausible({.position = {1e5, 0, 0}, .velocity = {70, 0, 0}}, {}));
  EXPECT_FALSE(IsPlausible({.velocity = {500, 0, 0}}, {}));
  EXPECT_FALSE(IsPlausible({.gyro_bias = {0, 1, 0}}, {}));
  EXPECT_TRUE(IsPlausible({.gyro_bias = {0, 1, 0}}, {.gyro_bias_sigma = 0.5}));
  EXPECT_FALSE(IsPlausible({.accel_bias = {0, 0, 5}}, {}));
  for (const auto member :
       {&NavState::position, &NavState::velocity, &NavState::gyro_bias, &NavState::accel_bias}) {
    NavState state;
    (state.*member).y() = NAN;
    EXPECT_FALSE(IsPlausible(state, {}));
  }
}

}  // namespace
}  // namespace marvio
