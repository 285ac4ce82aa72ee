#include "marvio/estimator/pipeline/fixed_features.h"

#include <algorithm>
#include <set>

#include "marvio/estimator/pipeline/fixed_feature_filter.h"
#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/simulator/random.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

using Eigen::Vector3d;

constexpr int kScenePoints = 60;
constexpr int kBodyPoints = 20;

// Three seconds of a camera at 20 Hz that has the IMU's axes. Tracks below zero are on the vehicle.
struct Drive {
  double speed = 0;   // m/s, along the optical axis
  double swerve = 0;  // rad
  Vector3d bias = Vector3d::Zero();
  double knock = 0;  // rad, which the gyroscope makes up at one frame
  int body_points = 0;

  // The tracks withheld at any frame.
  [[nodiscard]] std::set<TrackId> Withheld(int seed) const {
    Random random(seed, RandomStream::kScene);
    RigCamera camera = SimulatedCalibration().cameras[0];
    camera.imu_from_camera.setIdentity();
    const std::unique_ptr<Camera> lens = MakeCamera(camera.intrinsics);
    std::vector<Vector3d> points = {{0, 0, 50}};  // the focus of expansion
    while (points.size() < kScenePoints) {
      const Vector3d direction(random.Uniform(-0.4, 0.4), random.Uniform(-0.3, 0.3), 1);
      points.emplace_back((points.size() % 2 == 0 ? 1e4 : 15) * direction);
    }
    const auto yaw = [&](int frame) { return swerve * std::sin(0.2 * frame); };
    FixedFeatures fixed(0, camera);
    std::set<TrackId> withheld;
    for (int frame = 0; frame < 60; ++frame) {
      const double turn = yaw(frame) - yaw(frame - 1) + (frame == 30 ? knock : 0);
      fixed.Advance(std::array{ImuStep{ToNanoseconds(0.05), bias + Vector3d(0, turn / 0.05, 0)}});
      std::vector<FeatureObservation> seen;
      for (int i = -body_points; i < kScenePoints; ++i) {
        Eigen::Vector2d pixel(-30 * i, 450);
        if (i >= 0) {
          const Vector3d point = points[i] - Vector3d(0, 0, speed * 0.05 * frame);
          pixel = lens->Project(Exp({0, -yaw(frame), 0}) * point, nullptr).value();
        }
        seen.push_back({i, 0, pixel + 0.2 * random.Normal<2>()});
      }
      for (const TrackId id : fixed.Judge(seen, 0.3).withheld) withheld.insert(id);
    }
    return withheld;
  }
};

TEST(FixedFeatures, AreJustThoseOnTheVehicleWhateverTheBias) {
  for (int seed = 0; seed < 20; ++seed) {
    const Drive drive{.speed = 1.0 * (seed % 3),
                      .swerve = 0.03,
                      .bias = 0.3 * (seed % 2) * Vector3d(1, -1, 1),
                      .body_points = kBodyPoints};
    const std::set<TrackId> withheld = drive.Withheld(seed);
    ASSERT_EQ(withheld.size(), kBodyPoints) << seed;
    EXPECT_LT(*withheld.rbegin(), 0) << seed;
  }
}

TEST(FixedFeatures, AreNotDistantPointsTheFocusOfExpansionOrARigAtRest) {
  const Vector3d bias(0.3, -0.3, 0.3);
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_TRUE((Drive{.speed = 2, .bias = bias}.Withheld(seed).empty())) << seed;
    EXPECT_TRUE((Drive{.bias = bias}.Withheld(seed).empty())) << seed;
    EXPECT_TRUE((Drive{.knock = 0.1}.Withheld(seed).empty())) << seed;
  }
}

// Puts features on a grid from the row `top` down, in place of the scene's. Their tracks end and
// begin anew every 3 s.
FrameFilter CoveredFrom(double top) {
  return [top, random = Random(1, RandomStream::kPixelNoise)](SimulatedFrame& frame) mutable {
    std::erase_if(frame.observations, [top](const auto& each) { return each.pixel.y() > top; });
    TrackId id = 1'000'000 * (1 + static_cast<TrackId>(SecondsOf(frame.image_stamp) / 3));
    for (int y = 470; y > top; y -= 30) {
      for (int x = 20; x < 750; x += 30) {
        frame.observations.push_back({++id, 0, Eigen::Vector2d(x, y) + 0.1 * random.Normal<2>()});
      }
    }
    return true;
  };
}

TEST(OwnBody, IsKeptFromTheEstimatorAndMakesNoStartAtRest) {
  TrialSetup setup(1, 8);
  setup.filter = CoveredFrom(330);
  setup.on_result = [](Odometry&, const FrameResult& result, const NavState&) {
    EXPECT_FALSE(result.at_rest);
    if (SecondsOf(result.image_stamp) < 3) return;
    for (const FeatureObservation& each : result.observations) EXPECT_LT(each.track, 1'000'000);
  };
  const Trial trial(setup);
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_EQ(trial.frames.back().health(), Health::kTracking);
  EXPECT_LT(trial.Ate({4, 8}), 0.05);
}

TEST(OwnBody, ThatFillsTheViewEndsTrackingWithAWarning) {
  TrialSetup setup(1, 8, MotionKind::kFromRest);
  setup.filter = CoveredFrom(0);
  int warnings = 0;
  for (const TrialFrame& frame : Trial(setup).frames) {
    EXPECT_TRUE(frame.seconds < 6 || frame.health() != Health::kTracking) << frame.seconds;
    for (const std::string& warning : frame.result.warnings) {
      warnings += warning.ends_with(kBlindedByFixedFeatures) ? 1 : 0;
    }
  }
  EXPECT_EQ(warnings, 1);
}

TEST(OwnBody, IsNotDetectedAgainInImages) {
  TrialSetup setup(1, 3.5);
  setup.simulation.render = true;
  const cv::Rect foot(0, 340, 752, 140);
  setup.filter = [&, body = cv::Mat()](SimulatedFrame& frame) mutable {
    if (body.empty()) body = frame.images[0](foot).clone();
    body.copyTo(frame.images[0](foot));
    return true;
  };
  std::size_t most = 0;
  setup.on_result = [&](Odometry&, const FrameResult& result, const NavState&) {
    if (SecondsOf(result.image_stamp) < 2.5) return;
    most = std::max(most, result.observations.size());
    const auto is_on_body = [&](const auto& each) { return each.pixel.y() > foot.y + 10; };
    EXPECT_LE(std::ranges::count_if(result.observations, is_on_body), 10);
  };
  EXPECT_EQ(Trial(setup).Restarts(), 0);
  EXPECT_GT(most, 0.9 * setup.options.tracker.max_features);
}

}  // namespace
}  // namespace marvio
