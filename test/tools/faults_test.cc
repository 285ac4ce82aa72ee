#include "marvio/tools/simulator/faults.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <span>

namespace marvio {
namespace {

// Plays one stereo flight with and without a fault.
class Faults : public testing::Test {
 protected:
  Faults() {
    options_.calibration = SimulatedCalibration(2);
    options_.duration = 4;
  }

  void Play(const FrameFilter& fault) {
    Simulation simulation(options_);
    while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
      sound_.push_back(*frame);
      sound_imu_.insert(sound_imu_.end(), frame->imu.begin(), frame->imu.end());
      ASSERT_TRUE(fault(*frame));
      faulty_.push_back(*frame);
      faulty_imu_.insert(faulty_imu_.end(), frame->imu.begin(), frame->imu.end());
    }
  }

  // Every estimate must come with the truth at its own frame.
  void ExpectTruthAtEachExposure(const FrameFilter& fault) {
    std::map<Nanoseconds, Nanoseconds> exposures;
    const auto note = [&](const SimulatedFrame& frame) {
      exposures[frame.image_stamp] = frame.truth.stamp;
      return true;
    };
    Simulation simulation(options_);
    Odometry odometry(options_.calibration, OdometryOptions());
    Nanoseconds last = 0;
    const auto check = [&](const FrameResult& result, const NavState& truth) {
      EXPECT_NEAR(ToSeconds(truth.stamp - exposures.at(result.image_stamp)), 0, 0.1);
      last = truth.stamp;
    };
    Feed(simulation, odometry, check, Chain({fault, note}));
    EXPECT_GT(SimulatedSeconds(last), options_.duration - 0.5);
  }

  static constexpr TimeSpan kSpan{1, 2};
  static constexpr int kFirstFrame = 20;  // of kSpan
  static constexpr int kEndFrame = 40;

  SimulationOptions options_;
  std::vector<SimulatedFrame> sound_, faulty_;
  std::vector<ImuSample> sound_imu_, faulty_imu_;
};

bool HaveSamePixels(const SimulatedFrame& a, const SimulatedFrame& b) {
  return std::ranges::equal(a.observations, b.observations, {}, &FeatureObservation::pixel,
                            &FeatureObservation::pixel);
}

TEST_F(Faults, ASwingAndABumpPeakAsStatedAndAreClipped) {
  options_.MakeNoiseless();
  const Motion rest = [](const Signal& /*time*/) { return RigPose(); };
  options_.custom_motion = WithBump(WithSwing(rest, {1, 1.2}, 5), {2.5, 2.55}, 30);
  Play(Chain({ClipGyroscope(2), ClipAccelerometer(20)}));
  Eigen::Array2d sound = Eigen::Array2d::Zero();
  Eigen::Array2d clipped = Eigen::Array2d::Zero();
  for (std::size_t i = 0; i < sound_imu_.size(); ++i) {
    const ImuSample& read = faulty_imu_[i];
    sound = sound.max(Eigen::Array2d(sound_imu_[i].gyro.norm(), sound_imu_[i].accel.norm()));
    clipped = clipped.max(
        Eigen::Array2d(read.gyro.cwiseAbs().maxCoeff(), read.accel.cwiseAbs().maxCoeff()));
  }
  EXPECT_NEAR(sound[0], 5, 1e-6);
  EXPECT_NEAR(sound[1], 30 + options_.gravity, 1e-6);
  EXPECT_EQ(clipped[0], 2);
  EXPECT_EQ(clipped[1], 20);
  EXPECT_EQ(faulty_imu_.back().accel, sound_imu_.back().accel);
  EXPECT_LT((sound_.back().truth.position - sound_.front().truth.position).norm(), 1e-12);
}

TEST_F(Faults, AKnockTakesItsVelocityFromTheSum) {
  const Eigen::Vector3d missing(0.6, -0.8, 0.1);
  Play(Knock({1.001, 1.0137}, missing));
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (std::size_t i = 0; i < sound_imu_.size(); ++i) {
    sum += (sound_imu_[i].accel - faulty_imu_[i].accel) / options_.imu_rate;
  }
  EXPECT_LT((sum - missing).norm(), 1e-9);
}

TEST_F(Faults, AGapLeavesTheOtherSamples) {
  Play(DropImuSamples({1.001, 1.501}));
  EXPECT_EQ(sound_imu_.size() - faulty_imu_.size(), 100);
}

TEST_F(Faults, VibrationHasItsSizeWithinItsSpanOnly) {
  Play(Vibrate(kSpan, 0.05, 2, options_.seed));
  Eigen::Array2d squares = Eigen::Array2d::Zero();
  for (std::size_t i = 0; i < sound_imu_.size(); ++i) {
    const Eigen::Array2d added((faulty_imu_[i].gyro - sound_imu_[i].gyro).squaredNorm(),
                               (faulty_imu_[i].accel - sound_imu_[i].accel).squaredNorm());
    ASSERT_EQ(added.sum() > 0, kSpan.Contains(SimulatedSeconds(sound_imu_[i].stamp)));
    squares += added / (3 * options_.imu_rate);
  }
  EXPECT_NEAR(std::sqrt(squares[0]), 0.05, 0.01);
  EXPECT_NEAR(std::sqrt(squares[1]), 2, 0.4);
}

TEST_F(Faults, FrozenFramesRepeatTheLastUnderNewStamps) {
  Play(FreezeFrames(kSpan));
  for (int i = 0; i < std::ssize(sound_); ++i) {
    const bool frozen = i >= kFirstFrame && i < kEndFrame;
    EXPECT_TRUE(HaveSamePixels(faulty_[i], sound_[frozen ? kFirstFrame - 1 : i])) << i;
    EXPECT_EQ(faulty_[i].image_stamp, sound_[i].image_stamp);
  }
}

TEST_F(Faults, FixedTracksStayPutAndEndInABlackout) {
  options_.MakeNoiseless();
  options_.shortages = {{{1.5, 1.6}, 0}};
  Play(AddFixedTracks(kSpan, 0.25, options_));
  std::map<TrackId, Eigen::Vector2d> pixels;
  for (int i = 0; i < std::ssize(sound_); ++i) {
    std::size_t count = 0;
    for (const FeatureObservation& seen :
         std::span(faulty_[i].observations).subspan(sound_[i].observations.size())) {
      if (seen.camera != 0) continue;
      ++count;
      ASSERT_EQ(pixels.try_emplace(seen.track, seen.pixel).first->second, seen.pixel);
    }
    EXPECT_EQ(count, i >= kFirstFrame && i < kEndFrame ? sound_[i].tracks.size() / 3 : 0);
  }
  EXPECT_GT(pixels.size(), 75);  // 50 before the blackout, and 50 others after it
}

TEST_F(Faults, AShareOfTheTracksLeavesItsPoints) {
  options_.max_features = 1000;
  Play(CorruptTracks({1, 4}, 0.25, options_));
  EXPECT_TRUE(HaveSamePixels(faulty_[kFirstFrame - 1], sound_[kFirstFrame - 1]));
  std::map<std::pair<TrackId, int>, Eigen::Vector2d> pixels;
  for (const FeatureObservation& seen : sound_.back().observations) {
    pixels[{seen.track, seen.camera}] = seen.pixel;
  }
  double share = 0;
  for (const FeatureObservation& seen : faulty_.back().observations) {
    if (seen.pixel != pixels.at({seen.track, seen.camera})) share += 1.0 / pixels.size();
  }
  EXPECT_NEAR(share, 0.21, 0.1);  // some have yet to jump
}

TEST_F(Faults, PacketsKeepTheReadingsAndBunchTheStamps) {
  constexpr int kSize = 7;
  Play(StampImuOnArrival(0, kSize));
  ASSERT_EQ(faulty_imu_.size(), sound_imu_.size() / kSize * kSize);
  for (int i = 0; i < std::ssize(faulty_imu_); ++i) {
    const int place = i % kSize;
    ASSERT_EQ(faulty_imu_[i].gyro, sound_imu_[i].gyro);
    ASSERT_EQ(faulty_imu_[i].stamp, sound_imu_[i - place + kSize - 1].stamp + 50'000 * place);
  }
}

TEST_F(Faults, JitterMovesOnlyTheImageStamps) {
  Play(JitterImageStamps({0, 4}, 0.005, options_.seed));
  std::set<Nanoseconds> errors;
  for (std::size_t i = 0; i < sound_.size(); ++i) {
    errors.insert(faulty_[i].image_stamp - sound_[i].image_stamp);
    ASSERT_EQ(faulty_[i].truth.stamp, sound_[i].truth.stamp);
  }
  EXPECT_NEAR(ToSeconds(*errors.begin()), -0.004, 0.001);
  EXPECT_NEAR(ToSeconds(*errors.rbegin()), 0.004, 0.001);
}

TEST_F(Faults, EachClockStepsAlone) {
  Play(Chain({StepCameraClock(1, 0.03), StepImuClock(2, -3)}));
  for (int i = 0; i < std::ssize(sound_); ++i) {
    EXPECT_EQ(faulty_[i].image_stamp - sound_[i].image_stamp,
              i < kFirstFrame ? 0 : ToNanoseconds(0.03));
    EXPECT_EQ(faulty_[i].imu[0].stamp - sound_[i].imu[0].stamp,
              i < kEndFrame ? 0 : ToNanoseconds(-3));
  }
}

TEST_F(Faults, ResultsKeepTheirTruthThroughAStepOfEitherClock) {
  options_.imu_rate = 100;
  options_.frame_rate = 29;
  ExpectTruthAtEachExposure(Chain({StampImuOnArrival(1.9, 5), StepImuClock(2, -7.01)}));
  ExpectTruthAtEachExposure(StepCameraClock(2, 7.01));
  ExpectTruthAtEachExposure(StepImuClock(2, 7.01));
  ExpectTruthAtEachExposure(StepImuClock(2, -7.01));
}

}  // namespace
}  // namespace marvio
