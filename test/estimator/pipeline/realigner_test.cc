#include <fmt/core.h>

#include <algorithm>

#include "marvio/estimator/pipeline/successor.h"
#include "marvio/tools/simulator/random.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

// The true time offset is `lag` more than the odometry is told.
TrialSetup WithLag(int cameras, MotionKind motion, double lag, std::uint64_t seed) {
  TrialSetup setup(cameras, motion == MotionKind::kFromRest ? 9 : 6, motion);
  setup.simulation.seed = seed;
  setup.believed = setup.simulation.calibration;
  setup.simulation.calibration.time_offset += lag;
  return setup;
}

void PutFirstCameraAtTheIdentity(Calibration& calibration) {
  const Eigen::Isometry3d first_from_imu = calibration.cameras[0].imu_from_camera.inverse();
  for (RigCamera& camera : calibration.cameras) {
    camera.imu_from_camera = first_from_imu * camera.imu_from_camera;
  }
  calibration.cameras[0].imu_from_camera.setIdentity();
}

// The cameras are mounted at random, and the odometry is told only how they lie to each other.
void HideRotation(TrialSetup& setup) {
  PutFirstCameraAtTheIdentity(setup.believed.value());
  Random random(setup.simulation.seed, RandomStream::kScene, 1);
  const Eigen::Quaterniond turn(random.Normal<4>().normalized());
  for (RigCamera& camera : setup.simulation.calibration.cameras) {
    camera.imu_from_camera.prerotate(turn);
  }
}

bool IsRealigned(const TrialFrame& frame) { return frame.result.realigned; }

void ExpectRisingStampsThatAreFinalOnce(const Trial& trial) {
  std::vector<Nanoseconds> given;
  std::vector<Nanoseconds> finished;
  for (const TrialFrame& frame : trial.Posed()) {
    given.push_back(frame.state().stamp);
    for (const NavState& state : frame.result.smoothed) finished.push_back(state.stamp);
  }
  for (const NavState& state : trial.odometry->PendingStates()) finished.push_back(state.stamp);
  EXPECT_EQ(std::ranges::adjacent_find(given, std::greater_equal()), given.end());
  EXPECT_EQ(finished, given);
}

void ExpectMended(const TrialSetup& setup) {
  Trial trial(setup);
  EXPECT_TRUE(trial.HasPoseForEveryFrame());
  EXPECT_EQ(trial.Restarts(), 0);
  ExpectRisingStampsThatAreFinalOnce(trial);

  const Calibration& truth = setup.simulation.calibration;
  const Calibration found = trial.odometry->CurrentCalibration();
  const Eigen::Isometry3d error =
      found.cameras[0].imu_from_camera.inverse() * truth.cameras[0].imu_from_camera;
  EXPECT_NEAR(found.time_offset, truth.time_offset, 0.003);
  EXPECT_LT(Eigen::AngleAxisd(error.linear()).angle(), 0.01);
  EXPECT_LT(error.translation().norm(), 0.05);
  EXPECT_LT(trial.Ate({setup.simulation.duration - 2.5, 1e9}), 0.03);
  EXPECT_EQ(trial.frames.back().health(), Health::kTracking);

  // The world is still that of the first pose, as far as the covariance says.
  const auto realigned = std::ranges::find_if(trial.frames, IsRealigned);
  ASSERT_NE(realigned, trial.frames.end());
  // Unless the window has followed the offset by itself.
  if (std::abs(std::prev(realigned)->result.time_offset - setup.believed->time_offset) < 0.02) {
    EXPECT_NE(std::prev(realigned)->health(), Health::kTracking);
  }
  const auto first = std::ranges::find_if(
      trial.frames, [](const TrialFrame& frame) { return frame.result.estimate.has_value(); });
  if (first < realigned) trial.frames.erase(first + 1, realigned);
  EXPECT_LT(trial.WorstErrorInSigmas(), 4);
}

using Realigning = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Realigning);

TEST_P(Realigning, FindsOffsetsOfUpToASecond) {
  std::uint64_t seed = 0;
  for (const MotionKind motion : {MotionKind::kFlight, MotionKind::kFromRest}) {
    for (const double lag : {-1.0, -0.3, 0.06, 1.0}) {
      SCOPED_TRACE(fmt::format("{} with {} s", kMotionNames[static_cast<int>(motion)], lag));
      ExpectMended(WithLag(GetParam(), motion, lag, ++seed));
    }
  }
}

TEST_P(Realigning, FindsAnyRotationEvenWithAnOffset) {
  std::uint64_t seed = 10;
  for (const MotionKind motion : {MotionKind::kFlight, MotionKind::kFromRest}) {
    for (const double lag : {0.0, -0.5, 0.7}) {
      SCOPED_TRACE(fmt::format("{} with {} s", kMotionNames[static_cast<int>(motion)], lag));
      TrialSetup setup = WithLag(GetParam(), motion, lag, ++seed);
      HideRotation(setup);
      ExpectMended(setup);
    }
  }
}

TEST_P(Realigning, ChangesNoPoseIfTheIdentityAndTheOffsetAreRight) {
  for (const MotionKind motion : {MotionKind::kFromRest, MotionKind::kConstantVelocity}) {
    TrialSetup setup(GetParam(), 6, motion);
    PutFirstCameraAtTheIdentity(setup.simulation.calibration);
    const std::vector<TrialFrame> searched = Trial(setup).Posed();
    setup.options.online_calibration.find_time_offset = false;
    setup.options.online_calibration.find_rotation = false;
    EXPECT_TRUE(std::ranges::equal(searched, Trial(setup).Posed(), Identical, &TrialFrame::state,
                                   &TrialFrame::state));
  }
}

TEST_P(Realigning, ASuccessorCatchesUpALittleAtATimeInTheSameWorld) {
  TrialSetup setup(GetParam(), 8);
  std::deque<KeptFrame> frames;
  setup.on_result = [&](Odometry& /*odometry*/, const FrameResult& result,
                        const NavState& /*truth*/) {
    frames.push_back({result.image_stamp, result.observations, result.keyframe, result.estimate});
  };
  const Trial trial(setup);
  ImuBuffer imu;
  for (Simulation simulation(setup.simulation); const auto frame = simulation.NextFrame();) {
    for (const ImuSample& sample : frame->imu) imu.Add(sample);
  }
  Estimator estimator(setup.simulation.calibration, setup.options);
  Successor successor(setup.simulation.calibration, setup.options, estimator, frames, imu);
  int calls = 0;
  for (double spent = 0; !successor.is_ready(); ++calls) {
    successor.CatchUp(frames, imu, imu.last_stamp());
    const double total = successor.estimator().effort();
    EXPECT_LT(total - std::exchange(spent, total), 3 * kEffortOfAFrame);
  }
  EXPECT_GT(calls, 5);
  EXPECT_LT(calls, 25);
  successor.TakeOver(frames, imu, imu.last_stamp(), estimator);
  EXPECT_EQ(estimator.Report().health, Health::kTracking);
  const Estimate& given = trial.frames.end()[-3].result.estimate.value();
  const auto again =
      std::ranges::find(frames, trial.frames.end()[-3].result.image_stamp, &KeptFrame::image_stamp);
  ASSERT_NE(again, frames.end());
  EXPECT_LT((again->estimate.value().state.position - given.state.position).norm(), 0.1);
}

TEST(Realigner, DoesNothingThatIsSwitchedOff) {
  TrialSetup setup = WithLag(1, MotionKind::kFlight, 0.1, 1);
  setup.simulation.duration = 3;
  setup.options.online_calibration.find_time_offset = false;
  EXPECT_TRUE(std::ranges::none_of(Trial(setup).frames, IsRealigned));

  setup = WithLag(1, MotionKind::kFlight, 0, 1);
  setup.simulation.duration = 3;
  HideRotation(setup);
  setup.options.online_calibration.find_rotation = false;
  EXPECT_TRUE(std::ranges::none_of(Trial(setup).frames, IsRealigned));
}

TEST(Realigner, ReportsTheChangeFromWhatWasGiven) {
  const Trial trial(WithLag(2, MotionKind::kFlight, 0.4, 1));
  const std::vector<CalibrationParameter>& parameters = *trial.frames.back().result.calibration;
  const auto offset = std::ranges::find(parameters, "time_offset", &CalibrationParameter::name);
  ASSERT_NE(offset, parameters.end());
  EXPECT_EQ(offset->given, 0);
  EXPECT_NEAR(offset->value, 0.4, 0.003);
}

TEST(Realigner, GivesTheSamePosesHoweverTheStreamsInterleave) {
  for (const double lag : {-0.6, 0.6}) {
    const TrialSetup setup = WithLag(2, MotionKind::kFlight, lag, 2);
    const Trial live(setup);
    Odometry odometry(setup.believed.value(), setup.options);
    for (Simulation simulation(setup.simulation); const auto frame = simulation.NextFrame();) {
      for (const ImuSample& sample : frame->imu) odometry.AddImu(sample);
    }
    for (Simulation simulation(setup.simulation); const auto frame = simulation.NextFrame();) {
      odometry.AddFeatures(frame->image_stamp, frame->observations);
    }
    std::vector<NavState> states;
    for (const FrameResult& result : odometry.TakeResults()) {
      if (result.estimate) states.push_back(result.estimate->state);
    }
    EXPECT_TRUE(std::ranges::equal(live.Posed(), states, Identical, &TrialFrame::state)) << lag;
  }
}

}  // namespace
}  // namespace marvio
