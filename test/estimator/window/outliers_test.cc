#include "marvio/estimator/window/outliers.h"

#include <gmock/gmock.h>

#include "marvio/estimator/window/triangulation.h"
#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A stereo window at the truth, and one of its landmarks that every image shows.
class Outliers : public testing::Test {
 protected:
  static constexpr double kThreshold = 5;
  static constexpr std::size_t kImages = 10;

  static Window ExactWindow() {
    SimulationOptions simulation = TrialSetup(2, 0.9).simulation;
    simulation.MakeNoiseless();
    Window window = SimulatedWindow(simulation);
    Triangulate(window);
    return window;
  }

  void SetUp() override {
    const auto entry = std::ranges::find(window_.landmarks(), kImages, [](const auto& other) {
      return other.second.observations.size();
    });
    ASSERT_NE(entry, window_.landmarks().end());
    id_ = entry->first;
    track_ = entry->second.track;
    const OutlierSummary summary = Reject();
    ASSERT_EQ(summary.outliers, 0);
    ASSERT_THAT(summary.bad_tracks, IsEmpty());
    inliers_ = summary.inliers;
    ASSERT_GT(inliers_, 50);
  }

  void Edit(const std::function<void(Landmark&)>& edit) {
    window_.EditLandmarks([&](Landmark& landmark) {
      if (landmark.track == track_) edit(landmark);
    });
  }

  // In both cameras.
  void SpoilNewestFrame(double sigmas) {
    Edit([&](Landmark& landmark) {
      for (Observation& seen : std::span(landmark.observations).last(2)) {
        seen.measured.pixel.y() += sigmas * kWindowPixelNoise;
      }
    });
  }

  OutlierSummary Reject() { return RejectOutliers(window_, kThreshold); }
  [[nodiscard]] std::size_t Left() const { return window_.landmarks().at(id_).observations.size(); }

  void ExpectTheTrackToEnd() {
    EXPECT_THAT(Reject().bad_tracks, ElementsAre(track_));
    EXPECT_FALSE(window_.landmarks().contains(id_));
  }

  Window window_ = ExactWindow();
  LandmarkId id_ = 0;
  TrackId track_ = 0;
  int inliers_ = 0;
};

TEST_F(Outliers, AreTheObservationsBeyondTheThreshold) {
  SpoilNewestFrame(0.8);
  EXPECT_EQ(RejectOutliers(window_, 1).outliers, 0);
  EXPECT_EQ(Left(), kImages);
  SpoilNewestFrame(0.4);
  const OutlierSummary summary = RejectOutliers(window_, 1);
  EXPECT_EQ(summary.outliers, 1);
  EXPECT_EQ(summary.inliers, inliers_ - 1);
  EXPECT_THAT(summary.bad_tracks, IsEmpty());
  EXPECT_EQ(Left(), kImages - 2);
}

TEST_F(Outliers, IncludeATrackThatErrsALittleInEveryFrameUnlessAllDo) {
  const auto slide = [](Landmark& landmark) {
    for (Observation& seen : landmark.observations) {
      seen.measured.pixel.y() += 2 * kWindowPixelNoise;
    }
  };
  Window noisy = window_;
  noisy.EditLandmarks(slide);
  EXPECT_THAT(RejectOutliers(noisy, kThreshold).bad_tracks, IsEmpty());
  Edit(slide);
  ExpectTheTrackToEnd();
}

TEST_F(Outliers, AreJudgedWithTheirOwnWeight) {
  Edit([](Landmark& landmark) {
    for (Observation& seen : landmark.observations) seen.measured.weight(1, 1) = 0.1;
  });
  SpoilNewestFrame(5 * kThreshold);
  EXPECT_EQ(Reject().outliers, 0);
}

TEST_F(Outliers, EndATrackInTwoSolvesInARow) {
  Edit([](Landmark& landmark) { landmark.observations[0].measured.pixel.x() = NAN; });
  Reject();
  ASSERT_EQ(Left(), kImages - 1);
  SpoilNewestFrame(50);
  ExpectTheTrackToEnd();
}

TEST_F(Outliers, AreForgivenAfterASolveWithoutAny) {
  for (const std::size_t left : {kImages - 2, kImages - 4}) {
    SpoilNewestFrame(50);
    Reject();
    Reject();
    EXPECT_EQ(Left(), left);
  }
}

TEST_F(Outliers, OfTheSecondCameraAloneLeaveTheTrackStanding) {
  for (const std::size_t index : {9, 7, 5}) {
    Edit([&](Landmark& landmark) { landmark.observations[index].measured.pixel.x() += 20; });
    EXPECT_EQ(Reject().inliers, inliers_);
  }
  EXPECT_EQ(Left(), kImages - 3);
}

TEST_F(Outliers, EndAShortTrackAtOnce) {
  Edit([](Landmark& landmark) {
    landmark.observations.erase(landmark.observations.begin(), landmark.observations.end() - 4);
  });
  SpoilNewestFrame(50);
  ExpectTheTrackToEnd();
}

TEST_F(Outliers, IncludeALandmarkBehindTheCameraButNotOneAtInfinity) {
  const auto fit_to = [&](double inverse_depth) {
    const CameraPoses poses(window_);
    Edit([&](Landmark& landmark) {
      landmark.block.data()[2] = inverse_depth;
      for (Observation& seen : landmark.observations) {
        seen.measured.pixel += kWindowPixelNoise * poses.Error(landmark.Point(), seen);
      }
    });
  };
  fit_to(-window_.landmarks().at(id_).inverse_depth_sigma);
  EXPECT_EQ(Reject().inliers, inliers_);
  fit_to(-0.1);
  ExpectTheTrackToEnd();
}

}  // namespace
}  // namespace marvio
