// The contract of the Odometry class with the application that calls it.

#include <future>
#include <limits>
#include <opencv2/core.hpp>
#include <random>

#include "marvio/estimator/input/input_queue.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

class OdometryInput : public testing::Test {
 protected:
  OdometryInput() {
    Simulation simulation(setup_.simulation);
    while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
      imu_.insert(imu_.end(), frame->imu.begin(), frame->imu.end());
      frames_.push_back(std::move(*frame));
    }
  }

  void AddNextImu() { ASSERT_EQ(odometry_.AddImu(imu_[next_imu_++]), InputStatus::kAccepted); }

  void AddNextFrame() {
    const SimulatedFrame& frame = frames_[next_frame_++];
    ASSERT_EQ(odometry_.AddFeatures(frame.image_stamp, frame.observations), InputStatus::kAccepted);
  }

  // Adds both streams in the order of their stamps.
  void AddUntil(double seconds) {
    while (next_imu_ < imu_.size() && SecondsOf(imu_[next_imu_].stamp) <= seconds) {
      if (next_frame_ < frames_.size() &&
          frames_[next_frame_].image_stamp < imu_[next_imu_].stamp) {
        AddNextFrame();
      }
      AddNextImu();
    }
  }

  // Adds what is left, and expects the results of an undisturbed run.
  void ExpectTheUsualResults() {
    while (next_imu_ < imu_.size()) AddNextImu();
    while (next_frame_ < frames_.size()) AddNextFrame();
    const std::vector<FrameResult> results = odometry_.TakeResults();
    const Trial usual(setup_);
    ASSERT_TRUE(usual.HasPoseForEveryFrame());
    ASSERT_EQ(results.size(), usual.frames.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Estimate actual = results[i].estimate.value_or(Estimate());
      const Estimate expected = usual.frames[i].result.estimate.value_or(Estimate());
      ASSERT_TRUE(Identical(actual.state, expected.state)) << "frame " << i;
      ASSERT_TRUE(actual.covariance == expected.covariance) << "frame " << i;
    }
  }

  TrialSetup setup_{1, 5};
  Odometry odometry_{setup_.simulation.calibration, setup_.options};
  std::vector<ImuSample> imu_;
  std::vector<SimulatedFrame> frames_;
  std::size_t next_imu_ = 0;
  std::size_t next_frame_ = 0;
};

TEST_F(OdometryInput, AllImuSamplesMayComeFirst) { ExpectTheUsualResults(); }

TEST_F(OdometryInput, FramesWaitForTheImu) {
  while (next_frame_ < frames_.size()) AddNextFrame();
  EXPECT_TRUE(odometry_.TakeResults().empty());
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, StreamsMayInterleaveAtRandom) {
  std::mt19937 random(1);
  while (next_imu_ < imu_.size() && next_frame_ < frames_.size()) {
    if (random() % 11 == 0) {
      std::shuffle(frames_[next_frame_].observations.begin(),
                   frames_[next_frame_].observations.end(), random);
      AddNextFrame();
    } else {
      AddNextImu();
    }
    std::ignore = odometry_.Propagated();
  }
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, OutOfOrderInputIsIgnored) {
  AddUntil(3.5);
  for (const std::size_t back : {1, 5}) {
    EXPECT_EQ(odometry_.AddImu(imu_[next_imu_ - back]), InputStatus::kOutOfOrder);
    EXPECT_EQ(odometry_.AddFeatures(frames_[next_frame_ - back].image_stamp, {}),
              InputStatus::kOutOfOrder);
  }
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, StrayStampsChangeNoResult) {
  double seconds = 0;
  for (const double error : {3600.0, -3600.0, 1.0, -1.0, 1e9}) {
    AddUntil(seconds += 0.7);
    odometry_.AddImu({imu_[next_imu_].stamp + ToNanoseconds(error), {1, 1, 1}, {9, 9, 9}});
    AddUntil(seconds + 0.2);
    const SimulatedFrame& frame = frames_[next_frame_];
    odometry_.AddFeatures(frame.image_stamp + ToNanoseconds(error), frame.observations);
  }
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, AStrayThatWasAcceptedIsReported) {
  AddUntil(1.02);
  odometry_.TakeResults();
  EXPECT_EQ(odometry_.AddImu({kSimulationStart + ToNanoseconds(3600)}), InputStatus::kAccepted);
  AddUntil(1.2);
  EXPECT_NE(odometry_.TakeResults().at(0).warnings.at(0).find("stray"), std::string::npos);
}

TEST_F(OdometryInput, ResetMakesItAsNew) {
  AddUntil(4);
  odometry_.Reset();
  EXPECT_FALSE(odometry_.Propagated());
  next_imu_ = next_frame_ = 0;
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, GoesOnAfterAMove) {
  static_assert(std::is_nothrow_move_constructible_v<Odometry>);
  AddUntil(3.5);
  Odometry moved(std::move(odometry_));
  odometry_ = std::move(moved);
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, AFrameFarBehindTheImuIsTooLate) {
  AddNextImu();
  EXPECT_EQ(odometry_.AddFeatures(kSimulationStart - ToNanoseconds(3600), {}),
            InputStatus::kTooLate);
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, AFrameBeforeTheFirstImuSampleHasNoPose) {
  AddNextImu();
  EXPECT_EQ(odometry_.AddFeatures(imu_[0].stamp - 1, {}), InputStatus::kAccepted);
  const std::vector<FrameResult> results = odometry_.TakeResults();
  ASSERT_EQ(results.size(), 1);
  EXPECT_FALSE(results[0].estimate);
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, FramesDoNotPileUpBehindAStalledImu) {
  Nanoseconds stamp = 0;
  while (stamp < 10000 && odometry_.AddFeatures(stamp, {}) == InputStatus::kAccepted) ++stamp;
  EXPECT_EQ(odometry_.AddFeatures(stamp, {}), InputStatus::kImuStalled);
}

TEST(OdometryStall, FramesThatWereRefusedMayBeOfferedAgain) {
  Odometry odometry(SimulatedCalibration(), {});
  const auto stamp = [](int frame) { return frame * ToNanoseconds(0.05); };
  for (int i = 0; i < 1003; ++i) {
    ASSERT_EQ(odometry.AddFeatures(stamp(i), {}),
              i < 1000 ? InputStatus::kAccepted : InputStatus::kImuStalled);
  }
  for (int i = 0; i < 1010; ++i) odometry.AddImu({stamp(i), {0, 0, 0}, {0, 0, 9.81}});
  for (int i = 1000; i < 1005; ++i) {
    EXPECT_EQ(odometry.AddFeatures(stamp(i), {}), InputStatus::kAccepted);
  }
  const std::vector<FrameResult> results = odometry.TakeResults();
  ASSERT_EQ(results.size(), 1005);
  for (int i = 0; i < 1005; ++i) ASSERT_EQ(results[i].image_stamp, stamp(i));
}

TEST_F(OdometryInput, InvalidInputThrowsAndChangesNothing) {
  AddUntil(3.5);
  const Nanoseconds later = kSimulationStart + ToNanoseconds(100);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Eigen::Vector2d pixel(100, 100);
  EXPECT_THROW(odometry_.AddImu({later, {nan, 0, 0}, {0, 0, 9.81}}), std::invalid_argument);
  EXPECT_THROW(odometry_.AddImu({later, {0, 0, 0}, {0, 0, 1e30}}), std::invalid_argument);

  const std::vector<std::vector<FeatureObservation>> bad_features = {
      {{1, 0, {nan, 0}}},
      {{1, 1, pixel}},
      {{1, -1, pixel}},
      {{1, 0, pixel, Eigen::Matrix2d::Zero()}},
      {{1, 0, pixel}, {1, 0, pixel}}};
  for (const std::vector<FeatureObservation>& observations : bad_features) {
    EXPECT_THROW(odometry_.AddFeatures(later, observations), std::invalid_argument);
  }

  const cv::Mat good(480, 752, CV_8UC1);
  const std::vector<std::vector<cv::Mat>> bad_images = {
      {}, {good, good}, {cv::Mat(480, 640, CV_8UC1)}, {cv::Mat(480, 752, CV_8UC3)}};
  for (const std::vector<cv::Mat>& images : bad_images) {
    EXPECT_THROW(odometry_.AddImages(later, images), std::invalid_argument);
  }
  ExpectTheUsualResults();
}

TEST_F(OdometryInput, PropagatesToTheNewestImuSample) {
  EXPECT_FALSE(odometry_.Propagated());
  AddUntil(4.5);
  const NavState start = odometry_.TakeResults().back().estimate.value().state;
  Simulation simulation(setup_.simulation);
  const NavState true_start = simulation.StateAt(start.stamp);
  const Eigen::Quaterniond turn = start.world_from_imu * true_start.world_from_imu.conjugate();
  for (int i = 0; i < 60; ++i) {
    AddNextImu();
    const NavState state = odometry_.Propagated().value();
    ASSERT_EQ(state.stamp, imu_[next_imu_ - 1].stamp);
    const NavState truth = simulation.StateAt(state.stamp);
    const Eigen::Vector3d moved = turn * (truth.position - true_start.position);
    EXPECT_LT((state.position - start.position - moved).norm(), 0.1 * moved.norm());
    EXPECT_LT(state.world_from_imu.angularDistance(turn * truth.world_from_imu), 1e-3);
  }
}

TEST_F(OdometryInput, DoesNotPropagateAcrossAGapInTheImu) {
  AddUntil(4);
  ASSERT_TRUE(odometry_.Propagated());
  next_imu_ += 100;
  while (next_imu_ < imu_.size()) AddNextImu();
  for (int i = 1; i < 500; ++i) odometry_.AddImu({imu_.back().stamp + i * ToNanoseconds(0.005)});
  EXPECT_FALSE(odometry_.Propagated());
}

TEST(Propagated, IsEmptyFromTheEndOfDeadReckoningUntilFeaturesAreBack) {
  for (const bool frames_come : {false, true}) {
    TrialSetup setup(2, 14);
    setup.options.imu.max_dead_reckoning = 2;
    setup.simulation.shortages = {{{4, 10}, 0}};
    Simulation simulation(setup.simulation);
    Odometry odometry(setup.simulation.calibration, setup.options);
    while (const std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
      for (const ImuSample& sample : frame->imu) odometry.AddImu(sample);
      if (frames_come || !frame->observations.empty()) {
        odometry.AddFeatures(frame->image_stamp, frame->observations);
      }
      const double seconds = SecondsOf(frame->image_stamp);
      if (TimeSpan{3, 5.7}.Contains(seconds) || seconds > 12) {
        ASSERT_TRUE(odometry.Propagated()) << seconds;
      } else if (TimeSpan{6.2, 10}.Contains(seconds)) {
        ASSERT_FALSE(odometry.Propagated()) << seconds;
      }
    }
  }
}

TEST(OdometryResults, AreBoundedIfNeverTaken) {
  Odometry odometry(SimulatedCalibration(), {});
  odometry.AddImu({.stamp = ToNanoseconds(60)});
  odometry.AddImu({.stamp = ToNanoseconds(60.1)});
  odometry.AddImu({.stamp = ToNanoseconds(60.2)});
  // Frames from before the first sample cost nothing.
  for (int i = 0; i < 50007; ++i) odometry.AddFeatures(ToNanoseconds(0.001 * i), {});
  const std::vector<FrameResult> results = odometry.TakeResults();
  ASSERT_EQ(results.size(), 50000);
  EXPECT_EQ(results[0].results_lost, 7);
}

TEST(OdometryImages, MayBeOverwrittenAsSoonAsTheCallReturns) {
  TrialSetup setup(2, 2);
  setup.simulation.render = true;
  for (RigCamera& camera : setup.simulation.calibration.cameras) {
    camera.mask = cv::Mat(camera.intrinsics.height, camera.intrinsics.width, CV_8UC1, 255);
  }
  const Trial usual(setup);
  Simulation simulation(setup.simulation);
  Odometry odometry(setup.simulation.calibration, setup.options);
  for (RigCamera& camera : setup.simulation.calibration.cameras) camera.mask = 0;

  std::vector<cv::Mat> buffers(2);
  std::deque<ImuSample> late;
  for (int i = 0; const std::optional<SimulatedFrame> frame = simulation.NextFrame(); ++i) {
    // The IMU is on time for some frames, and up to 150 ms late for others.
    late.insert(late.end(), frame->imu.begin(), frame->imu.end());
    for (; i % 4 == 3 && !late.empty(); late.pop_front()) odometry.AddImu(late.front());
    for (const int camera : {0, 1}) frame->images[camera].copyTo(buffers[camera]);
    odometry.AddImages(frame->image_stamp, buffers);
    for (cv::Mat& buffer : buffers) buffer = 0;
  }
  const std::vector<FrameResult> results = odometry.TakeResults();
  ASSERT_EQ(results.size(), usual.frames.size());
  EXPECT_TRUE(Identical(results.back().estimate.value().state, usual.frames.back().state()));
}

TEST(OdometryImages, AreCopiedOnlyIfTheyWait) {
  const cv::Mat image(48, 64, CV_8UC1, 7);
  const auto pixels = [](const QueuedFrame& frame) {
    return std::get<QueuedFrame::Images>(frame.content)[0].data;
  };
  InputQueue queue(0);
  queue.AddImu({.stamp = 0});
  queue.AddFrame({0, QueuedFrame::Images{image}});
  EXPECT_EQ(pixels(queue.TakeFrame()), image.data);
  queue.AddFrame({1, QueuedFrame::Images{image}});
  queue.OwnPixels();
  EXPECT_NE(pixels(*queue.NextFrame()), image.data);
}

TEST(OdometryInstances, RefuseAnImpossibleRigOrOptions) {
  EXPECT_THROW(Odometry(Calibration(), OdometryOptions()), std::invalid_argument);
  Calibration stretched = SimulatedCalibration();
  stretched.cameras[0].imu_from_camera.linear() *= 2;
  EXPECT_THROW(Odometry(stretched, OdometryOptions()), std::invalid_argument);
  OdometryOptions options;
  options.window.size = 1;
  EXPECT_THROW(Odometry(SimulatedCalibration(), options), std::invalid_argument);
}

TEST(OdometryInstances, RefuseAnUnfitMaskWithTheFrameAndNotWithALaterImuSample) {
  Calibration calibration = SimulatedCalibration();
  calibration.cameras[0].mask = cv::Mat(10, 10, CV_8UC1, 255);
  Odometry odometry(calibration, {});
  odometry.AddImu({.stamp = 0});
  EXPECT_THROW(odometry.AddImages(1, {cv::Mat::zeros(480, 752, CV_8UC1)}), std::invalid_argument);
  EXPECT_EQ(odometry.AddImu({.stamp = 2}), InputStatus::kAccepted);
  EXPECT_TRUE(odometry.TakeResults().empty());
}

TEST(OdometryInstances, TakeAnyNumbersAsTrackIds) {
  TrialSetup setup(2, 6);
  const double usual = Trial(setup).Ate();
  // As a hash gives them: over the whole range, and some that differ only in the highest bit.
  setup.filter = [](SimulatedFrame& frame) {
    for (FeatureObservation& seen : frame.observations) {
      seen.track = seen.track / 2 + (seen.track % 2) * std::numeric_limits<TrackId>::min();
    }
    return true;
  };
  EXPECT_NEAR(Trial(setup).Ate(), usual, 1e-3);
}

TEST(OdometryInstances, RunInTwoThreadsAsTheyDoAlone) {
  const auto last_state = [](int cameras) {
    return Trial(TrialSetup(cameras, 5)).frames.back().state();
  };
  auto mono = std::async(std::launch::async, last_state, 1);
  auto stereo = std::async(std::launch::async, last_state, 2);
  EXPECT_TRUE(Identical(mono.get(), last_state(1)));
  EXPECT_TRUE(Identical(stereo.get(), last_state(2)));
}

}  // namespace
}  // namespace marvio
