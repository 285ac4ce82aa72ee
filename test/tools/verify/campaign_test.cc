#include "marvio/tools/verify/campaign.h"

#include <gmock/gmock.h>

#include <set>

namespace marvio {
namespace {

// The sum of every number that the odometry is given.
double InputChecksum(const CampaignDraw& draw) {
  Simulation simulation(draw.truth);
  const FrameFilter filter = draw.Filter();
  double sum = 0;
  while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
    filter(*frame);
    sum += SimulatedSeconds(frame->image_stamp);
    for (const FeatureObservation& seen : frame->observations) sum += seen.pixel.sum();
    for (const ImuSample& sample : frame->imu) {
      sum += SimulatedSeconds(sample.stamp) + sample.gyro.sum() + sample.accel.sum();
    }
  }
  return sum;
}

TEST(CampaignDraw, DependsOnItsSeedAlone) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const CampaignDraw draw = DrawCampaignRun(seed, 7);
    const double checksum = InputChecksum(draw);
    EXPECT_EQ(InputChecksum(draw), checksum);
    EXPECT_EQ(InputChecksum(DrawCampaignRun(seed, 7)), checksum);
    EXPECT_NE(InputChecksum(DrawCampaignRun(seed + 1, 7)), checksum);
  }
}

TEST(CampaignDraw, CoversEveryMotionAndFaultAndTellsTheOdometryNothing) {
  std::set<MotionKind> motions;
  std::set<FaultKind> faults;
  for (std::uint64_t seed = 1; seed <= 500; ++seed) {
    const CampaignDraw draw = DrawCampaignRun(seed, 20);
    motions.insert(draw.truth.motion);
    ASSERT_LT(draw.faults[0].kind, draw.faults[1].kind);
    for (const DrawnFault& fault : draw.faults) {
      faults.insert(fault.kind);
      ASSERT_TRUE(fault.begin == 0 || (fault.begin >= kFirstFaultTime && fault.begin <= 15));
    }
    ASSERT_GE(draw.truth.calibration.readout.value(), 0);
    ASSERT_FALSE(draw.believed.readout);
    ASSERT_EQ(draw.believed.time_offset, 0);
    ASSERT_EQ(draw.believed.imu_noise, ImuNoise());
  }
  EXPECT_EQ(motions.size(), kMotionNames.size());
  EXPECT_EQ(faults.size(), kFaultNames.size());
}

TEST(CampaignDraw, EveryFaultChangesTheInputOnEveryPlatform) {
  for (const MotionKind motion :
       {MotionKind::kFlight, MotionKind::kCar, MotionKind::kGroundRobot, MotionKind::kSurvey}) {
    CampaignDraw sound;
    sound.truth.motion = motion;
    sound.truth.duration = 5.5;
    sound.truth.max_features = 100;
    const double checksum = InputChecksum(sound);
    for (std::size_t kind = 0; kind < kFaultNames.size(); ++kind) {
      CampaignDraw draw = sound;
      draw.faults[0] = DrawFault(static_cast<FaultKind>(kind), draw.truth);
      const double faulty = InputChecksum(draw);
      EXPECT_NE(faulty, checksum) << draw.Summary();
      if (!std::exchange(draw.faults[0].filter, {})) continue;
      EXPECT_NE(InputChecksum(draw), faulty) << "the filter is idle: " << draw.Summary();
    }
  }
}

class CampaignVerdict : public testing::Test {
 protected:
  CampaignVerdict() {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      runs_[i].draw = DrawCampaignRun(i, 20);
      runs_[i].first_pose = 1;
      runs_[i].tracking_share = 0.9;
      runs_[i].worst.in_sigmas = 2;
    }
  }

  [[nodiscard]] bool Passes() const { return JudgeCampaign(runs_).passed; }

  std::vector<CampaignRun> runs_{200};
};

TEST_F(CampaignVerdict, AllowsUnderOnePercentToBeLost) {
  runs_[3].restarts = {{7, RestartReason::kImuGap}, {9, RestartReason::kClockStep}};
  EXPECT_TRUE(Passes());
  runs_[8].first_pose.reset();
  EXPECT_FALSE(Passes());
  EXPECT_THAT(
      JudgeCampaign(runs_).table,
      testing::ContainsRegex("seed 3: .*restart at 7.0 s .imu_gap.*\nseed 8: .*never started"));
}

TEST_F(CampaignVerdict, AllowsNoRunOverSixSigma) {
  runs_[5].worst.in_sigmas = 5.9;
  EXPECT_TRUE(Passes());
  runs_[5].worst.in_sigmas = 6.1;
  EXPECT_FALSE(Passes());
}

// With this seed a stereo rig loses its scale in the dark, with no false information to hide.
TEST(CampaignRun, KeepsAFiniteCovarianceWhenTheScaleIsLost) {
  const CampaignRun run = MeasureCampaignRun(DrawCampaignRun(275, CampaignOptions().duration), {});
  EXPECT_LT(run.worst.in_sigmas, 6);
}

TEST_F(CampaignVerdict, AllowsNoException) {
  runs_[5].exception = "out of range";
  EXPECT_FALSE(Passes());
}

TEST_F(CampaignVerdict, FailsAnOdometryThatSeldomClaimsToTrack) {
  for (CampaignRun& run : runs_) run.tracking_share = 0.4;
  EXPECT_FALSE(Passes());
}

TEST_F(CampaignVerdict, FailsAnOdometryWithHugeSigmas) {
  for (CampaignRun& run : runs_) run.worst.in_sigmas = 0.2;
  EXPECT_FALSE(Passes());
}

}  // namespace
}  // namespace marvio
