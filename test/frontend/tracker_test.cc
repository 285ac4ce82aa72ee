#include "marvio/frontend/tracker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <tuple>

#include "marvio/frontend/image/camera_image.h"
#include "test/frontend/room.h"

namespace marvio {
namespace {

using Eigen::Vector3d;
using Observations = std::vector<FeatureObservation>;

constexpr double kFrameSeconds = 0.05;
constexpr TrackerOptions kEighty{.max_features = 80};
constexpr CameraIntrinsics kSmallPinhole{CameraModel::kPinhole, 376, 240, 230, 230, 188, 120,
                                         {-0.2, 0.05}};
constexpr CameraIntrinsics kFisheye{CameraModel::kEquidistant, 384, 384, 130, 130, 192, 192};

std::vector<RigCamera> MakeRig(int cameras, const CameraIntrinsics& intrinsics = kSmallPinhole) {
  std::vector<RigCamera> rig(cameras);
  for (int i = 0; i < cameras; ++i) {
    rig[i].intrinsics = intrinsics;
    rig[i].imu_from_camera = Eigen::AngleAxisd(1.5, Vector3d::UnitZ()) *
                             Eigen::Translation3d(0.15 * i, 0, 0) *
                             Eigen::AngleAxisd(0.02 * i, Vector3d::UnitX());
  }
  return rig;
}

bool IsSortedByTrackThenCamera(const Observations& observations) {
  return std::ranges::is_sorted(observations, {}, [](const FeatureObservation& observation) {
    return std::tuple(observation.track, observation.camera);
  });
}

// Flies a rig through the room, and holds each track to the point at which it began.
struct Flight {
  explicit Flight(const std::vector<RigCamera>& rig, const TrackerOptions& options = kEighty)
      : cameras(rig.begin(), rig.end()), tracker(rig, options) {}

  // Every third frame is a keyframe.
  void Fly(int frames) {
    for (const int end = frame + frames; frame < end; ++frame) {
      const Eigen::Quaterniond turn(
          Eigen::AngleAxisd(spin.norm() * kFrameSeconds, spin.normalized()));
      pose = Eigen::Translation3d(velocity * kFrameSeconds) * pose * turn;
      std::vector<cv::Mat> images;
      images.reserve(cameras.size());
      for (const RoomCamera& camera : cameras) {
        images.push_back(WithNoise(camera.Render(pose), 1.5, 1 + 2 * frame + images.size()));
      }
      if (spoil) spoil(images);
      const Eigen::AngleAxisd drift(gyro_bias * kFrameSeconds, Vector3d::UnitX());
      latest = tracker.Track(images, turn * drift, kFrameSeconds);
      if (frame % 3 != 0) continue;
      latest = tracker.CompleteKeyframe();
      for (const FeatureObservation& observation : latest) {
        births.try_emplace(observation.track, frame,
                           cameras[observation.camera].PointAt(pose, observation.pixel));
      }
    }
  }

  // Of the latest observations by `camera` of tracks at least `age` frames old, in rising order.
  [[nodiscard]] std::vector<double> Errors(int camera, int age) const {
    std::vector<double> errors;
    for (const FeatureObservation& observation : latest) {
      const auto& [born, point] = births.at(observation.track);
      if (observation.camera != camera || frame - 1 - born < age) continue;
      errors.push_back((observation.pixel - cameras[camera].PixelOf(pose, point)).norm());
    }
    std::ranges::sort(errors);
    return errors;
  }

  void ExpectTracks(int camera, int age, std::size_t count, double median_error) const {
    const std::vector<double> errors = Errors(camera, age);
    ASSERT_GE(errors.size(), count);
    EXPECT_LT(errors[errors.size() / 2], median_error);
    EXPECT_LT(errors[errors.size() * 9 / 10], 4 * median_error);
  }

  std::vector<RoomCamera> cameras;
  Tracker tracker;
  Vector3d velocity{0.4, -0.2, 0.3};
  Vector3d spin{0.05, -0.1, 0.3};
  double gyro_bias = 0;
  std::function<void(std::vector<cv::Mat>&)> spoil;

  int frame = 0;
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  std::map<TrackId, std::pair<int, Vector3d>> births;
  Observations latest;
};

TEST(Tracker, LongTracksDoNotDriftThroughExposureSwingsAndGyroBias) {
  Flight flight(MakeRig(1));
  flight.gyro_bias = 0.08;
  flight.spoil = [&](auto& images) { images[0] *= 0.8 + 0.4 * std::sin(flight.frame); };
  flight.Fly(31);
  flight.ExpectTracks(0, 30, 35, 0.12);
  EXPECT_GE(flight.latest.size(), 76U);
  EXPECT_LE(flight.latest.size(), 80U);
}

TEST(Tracker, KeepsEveryTrackAtRest) {
  Flight flight(MakeRig(1));
  flight.velocity = flight.spin = Vector3d::Zero();
  flight.Fly(10);
  flight.ExpectTracks(0, 9, 79, 0.06);
}

TEST(Tracker, FollowsAFastTurnOfAFisheye) {
  Flight flight(MakeRig(1, kFisheye));
  flight.spin = {0, 2, 2};
  flight.Fly(7);
  flight.ExpectTracks(0, 6, 35, 0.2);
}

TEST(Tracker, OutlivesADoublingOfScale) {
  Flight flight(MakeRig(1));
  flight.velocity = {0, 0, 1.5};
  flight.Fly(22);
  flight.ExpectTracks(0, 21, 12, 0.3);
}

TEST(Tracker, MatchesStereoAndSortsByTrackThenCamera) {
  Flight flight(MakeRig(2));
  flight.spoil = [](auto& images) { images[1] *= 0.7; };
  flight.Fly(1);
  flight.ExpectTracks(1, 0, 68, 0.1);
  flight.Fly(9);
  flight.ExpectTracks(1, 9, 50, 0.12);
  EXPECT_TRUE(IsSortedByTrackThenCamera(flight.latest));
}

TEST(Tracker, MatchesNewFeaturesAtOnceAndOldOnesInTurn) {
  Flight flight(MakeRig(2), {.max_features = 80, .stereo_rematches = 24});
  flight.velocity = flight.spin = Vector3d::Zero();
  flight.Fly(1);
  const std::size_t at_first = flight.Errors(1, 0).size();
  EXPECT_GE(at_first, 68U);
  std::map<TrackId, int> rematches;
  for (int keyframe = 0; keyframe < 3; ++keyframe) {
    flight.Fly(3);
    flight.ExpectTracks(1, 0, at_first / 4, 0.12);
    for (const FeatureObservation& seen : flight.latest) rematches[seen.track] += seen.camera;
  }
  const auto once = std::ranges::count_if(rematches, [](auto each) { return each.second == 1; });
  EXPECT_GE(once, at_first - 3);
}

// The search for a match ends at about half the distance of the nearest one known.
TEST(Tracker, MatchesNewFeaturesAllTheWayToAWall) {
  Flight flight(MakeRig(2));
  flight.velocity = {0, 0, 1.6};
  flight.spin = Vector3d::Zero();
  flight.Fly(28);
  ASSERT_GT(flight.pose.translation().z(), 2.2) << "a quarter of the distance is left";
  std::array<int, 2> newborn{};
  for (const FeatureObservation& seen : flight.latest) {
    newborn[seen.camera] += flight.births.at(seen.track).first == flight.frame - 1 ? 1 : 0;
  }
  ASSERT_GE(newborn[0], 8);
  EXPECT_GE(2 * newborn[1], newborn[0]);
  flight.ExpectTracks(1, 0, 15, 0.5);
}

TEST(CameraImage, FindsANearbyBearingToAHundredthOfAPixel) {
  for (const CameraIntrinsics& intrinsics : {kSmallPinhole, kFisheye}) {
    const CameraImage camera(0, MakeRig(1, intrinsics).front());
    for (const float x : {60.0F, 190.0F, 320.0F}) {
      const Eigen::Vector2f pixel(x, x / 2);
      const Vector3d known = camera.Bearing(pixel + Eigen::Vector2f(1, -1)).value();
      EXPECT_LT((camera.Pixel(camera.BearingNear(pixel, known).value()).value() - pixel).norm(),
                0.01);
      EXPECT_FALSE(camera.BearingNear({-1, 0}, known));
    }
  }
}

TEST(Tracker, CarriesOnWithWhicheverCameraHasAnImage) {
  Flight flight(MakeRig(2));
  flight.spoil = [&](auto& images) {
    if (flight.frame % 2 == 1) images[0].release();
    if (flight.frame == 4 || flight.frame == 7) images[1].release();
  };
  flight.Fly(10);
  EXPECT_TRUE(flight.Errors(0, 0).empty());
  flight.ExpectTracks(1, 9, 45, 0.12);
  flight.Fly(3);
  flight.ExpectTracks(0, 12, 45, 0.12);
}

// The ways in which a camera goes blind. Each has a seed for its noise.
using Blinding = std::function<cv::Mat(const cv::Mat&, int)>;
std::map<std::string, Blinding> Blindings() {
  const auto plain = [](const cv::Mat& like, int grey) {
    return cv::Mat(like.size(), CV_8UC1, cv::Scalar(grey));
  };
  return {{"covered",
           [=](const cv::Mat& image, int seed) { return WithNoise(plain(image, 8), 2, seed); }},
          {"blown out", [=](const cv::Mat& image, int /*seed*/) { return plain(image, 255); }},
          {"fogged",
           [](const cv::Mat& image, int seed) {
             cv::Mat fogged;
             cv::blur(image, fogged, {101, 101});
             return WithNoise(fogged, 1.5, seed);
           }},
          // As after a camera's own denoising at full gain: full of corners, none of which lasts.
          {"blotchy", [=](const cv::Mat& image, int seed) {
             cv::Mat blotchy;
             cv::GaussianBlur(WithNoise(plain(image, 100), 40, seed), blotchy, {}, 2);
             return blotchy;
           }}};
}

TEST(Tracker, KeepsItsTracksWhileEitherCameraIsBlindAndReturnsToStereo) {
  for (const auto& blinding : Blindings()) {
    for (const int blind : {0, 1}) {
      SCOPED_TRACE(blinding.first + " cam" + std::to_string(blind));
      Flight flight(MakeRig(2));
      flight.Fly(4);
      flight.spoil = [&](auto& images) {
        images[blind] = blinding.second(images[blind], flight.frame);
      };
      flight.Fly(6);
      flight.ExpectTracks(1 - blind, 9, 45, 0.15);
      EXPECT_TRUE(flight.Errors(blind, 0).empty());
      flight.spoil = nullptr;
      flight.Fly(3);
      EXPECT_TRUE(IsSortedByTrackThenCamera(flight.latest));
      flight.Fly(3);
      for (const int camera : {0, 1}) flight.ExpectTracks(camera, 15, 35, 0.15);
      flight.Fly(1);
      EXPECT_EQ(flight.latest.at(0).camera, 0);
    }
  }
}

TEST(Tracker, StartsWithWhicheverCameraSeesAndSwitchesWhenItGoesBlind) {
  for (const auto& blinding : Blindings()) {
    SCOPED_TRACE(blinding.first);
    Flight flight(MakeRig(2));
    int blind = 0;
    flight.spoil = [&](auto& images) {
      images[blind] = blinding.second(images[blind], flight.frame);
    };
    flight.Fly(13);
    flight.ExpectTracks(1, 3, 50, 0.12);
    blind = 1;
    flight.Fly(9);
    flight.ExpectTracks(0, 3, 50, 0.15);
  }
}

TEST(Tracker, LeavesACameraThatFadesSlowly) {
  Flight flight(MakeRig(2));
  flight.spoil = [&](auto& images) {
    images[0] = WithNoise(images[0] * std::pow(0.75, flight.frame) + 8, 2, flight.frame);
  };
  flight.Fly(25);
  flight.ExpectTracks(1, 3, 50, 0.3);
}

TEST(Tracker, KeepsItsLeadThroughDarknessThatBothCamerasShare) {
  Flight flight(MakeRig(2));
  flight.spoil = [&](auto& images) {
    if (flight.frame > 3 && flight.frame < 8) images[0] = images[1] = 0;
  };
  for (int i = 0; i < 15; ++i) {
    flight.Fly(1);
    EXPECT_TRUE(flight.latest.empty() || flight.latest[0].camera == 0) << i;
  }
  flight.ExpectTracks(0, 0, 30, 0.5);
}

TEST(Tracker, FindsTracksAgainAfterABlinkAndStartsAnewAfterDarkness) {
  Flight flight(MakeRig(1));
  flight.spoil = [&](auto& images) {
    if (flight.frame == 4 || (flight.frame > 6 && flight.frame < 18)) images[0] = 0;
  };
  flight.Fly(7);
  flight.ExpectTracks(0, 6, 55, 0.12);
  flight.Fly(9);
  EXPECT_TRUE(flight.latest.empty());
  flight.Fly(6);
  flight.ExpectTracks(0, 3, 60, 0.12);
}

TEST(Tracker, KeepsNoTrackOnAMovingObject) {
  Flight flight(MakeRig(1));
  flight.velocity = {0, 1, 0};  // along the image's rows
  flight.spin = Vector3d::Zero();
  const cv::Mat object = ShapesImage({94, 300}, 3);
  flight.spoil = [&](auto& images) {
    object.rowRange(2 * flight.frame, 2 * flight.frame + 240).copyTo(images[0].colRange(0, 94));
  };
  flight.Fly(7);
  flight.ExpectTracks(0, 3, 40, 0.12);
  EXPECT_LT(flight.Errors(0, 3).back(), 1);
}

TEST(Tracker, WeighsFaintFeaturesLess) {
  Flight flight(MakeRig(1), {.max_features = 400});
  flight.spoil = [&](auto& images) {
    cv::Mat left = images[0].colRange(0, 188);
    WithNoise(left / 8 + 100, 1.5, 99 + flight.frame).copyTo(left);
  };
  flight.Fly(4);
  Eigen::Array2d weights = Eigen::Array2d::Zero();
  Eigen::Array2d counts = Eigen::Array2d::Zero();
  for (const FeatureObservation& observation : flight.latest) {
    const int side = observation.pixel.x() < 188 ? 0 : 1;
    weights[side] += std::sqrt(observation.weight.determinant());
    ++counts[side];
  }
  ASSERT_GE(counts[0], 15);
  EXPECT_LT(weights[0] / counts[0], 0.75 * weights[1] / counts[1]);
}

TEST(Tracker, KeepsOutOfTheMask) {
  std::vector<RigCamera> rig = MakeRig(2);
  for (RigCamera& camera : rig) {
    camera.mask = cv::Mat(240, 376, CV_8UC1, 255);
    camera.mask.colRange(100, 200) = 0;
  }
  Flight flight(rig);
  for (int i = 0; i < 7; ++i) {
    flight.Fly(1);
    EXPECT_GE(flight.latest.size(), 60U);
    for (const FeatureObservation& observation : flight.latest) {
      EXPECT_GE(std::abs(observation.pixel.x() - 149.5), 50);
    }
  }
}

TEST(Tracker, NeverReportsADroppedTrackAgain) {
  Flight flight(MakeRig(1));
  flight.Fly(1);
  flight.tracker.Drop(std::vector<TrackId>{5, 1000000});
  for (int i = 0; i < 4; ++i) {
    flight.Fly(1);
    EXPECT_EQ(std::ranges::count(flight.latest, 5, &FeatureObservation::track), 0);
    EXPECT_GE(flight.latest.size(), 65U);
  }
}

TEST(Tracker, IsDeterministic) {
  Flight first(MakeRig(2));
  Flight second(MakeRig(2));
  first.Fly(4);
  second.Fly(4);
  EXPECT_TRUE(std::ranges::equal(first.latest, second.latest, [](const auto& a, const auto& b) {
    return a.track == b.track && a.pixel == b.pixel && a.weight == b.weight;
  }));
}

TEST(Tracker, FillsImagesOfAnySize) {
  for (const auto& [width, height, count] :
       {std::tuple(1920, 1080, 1000), std::tuple(752, 480, 1000), std::tuple(161, 97, 20)}) {
    const CameraIntrinsics intrinsics{CameraModel::kPinhole, width,       height, 500, 500,
                                      width / 2.0,           height / 2.0};
    Tracker tracker(MakeRig(1, intrinsics), {.max_features = count});
    const cv::Mat scene = ShapesImage({width + 4, height}, 1);
    const std::vector<cv::Mat> first{scene.colRange(0, width)};
    const std::vector<cv::Mat> second{scene.colRange(4, width + 4)};
    tracker.Track(first, Eigen::Quaterniond::Identity(), 0);
    EXPECT_EQ(std::ssize(tracker.CompleteKeyframe()), count) << width;
    EXPECT_GE(tracker.Track(second, Eigen::Quaterniond::Identity(), kFrameSeconds).size(),
              0.9 * count)
        << width;
  }
}

TEST(Tracker, RefusesBadInputAndCarriesOn) {
  EXPECT_THROW(Tracker({}, {}), std::invalid_argument);
  std::vector<RigCamera> rig = MakeRig(1);
  rig[0].mask = cv::Mat(10, 10, CV_8UC1, 255);
  EXPECT_THROW(Tracker(rig, {}), std::invalid_argument);

  Flight flight(MakeRig(1));
  EXPECT_TRUE(flight.tracker.CompleteKeyframe().empty());
  flight.Fly(2);
  const auto track = [&](const std::vector<cv::Mat>& images, double w, double seconds) {
    flight.tracker.Track(images, Eigen::Quaterniond(w, 0.6, 0, 0), seconds);
  };
  EXPECT_THROW(track({}, 0.8, 1), std::invalid_argument);
  EXPECT_THROW(track({cv::Mat(240, 376, CV_8UC3)}, 0.8, 1), std::invalid_argument);
  EXPECT_THROW(track({cv::Mat(240, 375, CV_8UC1)}, 0.8, 1), std::invalid_argument);
  EXPECT_THROW(track({cv::Mat()}, std::numeric_limits<double>::quiet_NaN(), 1),
               std::invalid_argument);
  EXPECT_THROW(track({cv::Mat()}, 0.8, -1), std::invalid_argument);
  flight.Fly(2);
  flight.ExpectTracks(0, 3, 60, 0.12);
}

}  // namespace
}  // namespace marvio
