#include "marvio/frontend/camera/camera.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>

namespace marvio {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;

constexpr CameraIntrinsics kPinhole{CameraModel::kPinhole,
                                    752,
                                    480,
                                    458.6,
                                    457.3,
                                    367.2,
                                    248.4,
                                    {-0.2834, 0.074, 2e-4, -3e-4, 0.001}};
constexpr CameraIntrinsics kEquidistant{
    CameraModel::kEquidistant, 512, 512, 191, 190, 255, 257, {0.0035, 0.0007, -0.002, 0.0002}};
constexpr CameraIntrinsics kUnified{CameraModel::kUnified,      512, 512, 533, 532, 255, 257,
                                    {-0.06, 0.17, 4e-4, -3e-4}, 1.79};
constexpr CameraIntrinsics kDoubleSphere{
    CameraModel::kDoubleSphere, 512, 512, 158, 157, 255, 257, {}, -0.17, 0.59};
constexpr CameraIntrinsics kExtendedUnified{
    CameraModel::kExtendedUnified, 512, 512, 191, 190, 255, 257, {}, 0, 0.63, 1.04};
constexpr CameraIntrinsics kFieldOfView{
    CameraModel::kFieldOfView, 512, 512, 179, 178, 255, 257, {0.93}};
constexpr CameraIntrinsics kRational{CameraModel::kPinhole,
                                     640,
                                     480,
                                     270,
                                     271,
                                     322,
                                     229,
                                     {0.3, -0.02, -2e-4, 1e-4, 0.015, 0.57, -0.06, 0.03}};

Vector3d Direction(double degrees_off_axis, double azimuth) {
  const double angle = degrees_off_axis * std::numbers::pi / 180;
  return {std::sin(angle) * std::cos(azimuth), std::sin(angle) * std::sin(azimuth),
          std::cos(angle)};
}

Vector2d Pixel(const Camera& camera, const Vector3d& direction) {
  const std::optional<Vector2d> pixel = camera.Project(direction, nullptr);
  return pixel.value_or(Vector2d::Constant(std::numeric_limits<double>::quiet_NaN()));
}

using Packed = Eigen::Matrix<double, kIntrinsicsSize, 1>;

Vector2d PixelWith(const Camera& camera, const Packed& intrinsics, const Vector3d& direction) {
  Vector2d pixel = Vector2d::Zero();
  EXPECT_TRUE(camera.ProjectWith(intrinsics.data(), direction, pixel, nullptr, nullptr));
  return pixel;
}

// Every entry differs from the camera's own, as after an online calibration.
Packed Refined(const CameraIntrinsics& intrinsics) {
  return Packed(PackIntrinsics(intrinsics).data()) + Packed(3, -2, 4, -5, 4e-3, -2e-3, 1e-4, 2e-5);
}

struct Case {
  std::string name;
  CameraIntrinsics intrinsics;
  int max_degrees;
};

class EveryCamera : public testing::TestWithParam<Case> {
 protected:
  std::unique_ptr<Camera> camera_ = MakeCamera(GetParam().intrinsics);
};

TEST_P(EveryCamera, JacobianMatchesCentralDifferences) {
  for (int degrees = 0; degrees <= GetParam().max_degrees; degrees += 5) {
    const Vector3d direction = 2.5 * Direction(degrees, 0.3 * degrees);
    Camera::Jacobian jacobian;
    ASSERT_TRUE(camera_->Project(direction, &jacobian)) << degrees;
    for (int axis = 0; axis < 3; ++axis) {
      const Vector3d step = 1e-6 * Vector3d::Unit(axis);
      const Vector2d numeric =
          (Pixel(*camera_, direction + step) - Pixel(*camera_, direction - step)) / 2e-6;
      EXPECT_LT((jacobian.col(axis) - numeric).norm(), 1e-5) << degrees;
    }
  }
}

TEST_P(EveryCamera, ProjectWithAgreesWithTheCameraOfThoseIntrinsics) {
  const Packed packed = Refined(GetParam().intrinsics);
  const auto refined = MakeCamera(UnpackIntrinsics(GetParam().intrinsics, packed.data()));
  for (int degrees = 0; degrees <= GetParam().max_degrees; degrees += 5) {
    const Vector3d direction = 2.5 * Direction(degrees, 0.3 * degrees);
    EXPECT_LT((PixelWith(*camera_, packed, direction) - Pixel(*refined, direction)).norm(), 1e-10)
        << degrees;
  }
}

TEST_P(EveryCamera, ProjectWithHasTheJacobianByTheDirection) {
  const Packed packed = Refined(GetParam().intrinsics);
  for (int degrees = 0; degrees <= GetParam().max_degrees; degrees += 5) {
    const Vector3d direction = 2.5 * Direction(degrees, 0.3 * degrees);
    Vector2d pixel;
    Camera::Jacobian jacobian;
    ASSERT_TRUE(camera_->ProjectWith(packed.data(), direction, pixel, &jacobian, nullptr));
    for (int axis = 0; axis < 3; ++axis) {
      const Vector3d step = 1e-6 * Vector3d::Unit(axis);
      const Vector2d change = PixelWith(*camera_, packed, direction + step) -
                              PixelWith(*camera_, packed, direction - step);
      EXPECT_LT((jacobian.col(axis) - change / 2e-6).norm(), 1e-5) << degrees;
    }
  }
}

TEST_P(EveryCamera, ProjectWithHasTheJacobianByTheIntrinsics) {
  const Packed packed = Refined(GetParam().intrinsics);
  for (int degrees = 0; degrees <= GetParam().max_degrees; degrees += 5) {
    const Vector3d direction = 2.5 * Direction(degrees, 0.3 * degrees);
    Vector2d pixel;
    Camera::Jacobian by_direction;
    Camera::IntrinsicsJacobian alone;
    Camera::IntrinsicsJacobian jacobian;
    ASSERT_TRUE(camera_->ProjectWith(packed.data(), direction, pixel, nullptr, &alone));
    ASSERT_TRUE(camera_->ProjectWith(packed.data(), direction, pixel, &by_direction, &jacobian));
    EXPECT_TRUE(alone.isApprox(jacobian)) << degrees;
    for (int i = 0; i < kIntrinsicsSize; ++i) {
      const Packed step = 1e-6 * Packed::Unit(i);
      const Vector2d change = PixelWith(*camera_, packed + step, direction) -
                              PixelWith(*camera_, packed - step, direction);
      EXPECT_LT((jacobian.col(i) - change / 2e-6).norm(), 1e-5) << degrees << " degrees, " << i;
    }
  }
}

TEST_P(EveryCamera, UnpackInvertsPack) {
  const CameraIntrinsics& nominal = GetParam().intrinsics;
  const auto packed = PackIntrinsics(nominal);
  const CameraIntrinsics refined = UnpackIntrinsics(nominal, Refined(nominal).data());
  const CameraIntrinsics back = UnpackIntrinsics(refined, packed.data());
  EXPECT_EQ(PackIntrinsics(back), packed);
  EXPECT_EQ(back.distortion, nominal.distortion);
  EXPECT_EQ(back.xi, nominal.xi);
}

TEST_P(EveryCamera, AnyPackedValuesUnpackToACamera) {
  using Limits = std::numeric_limits<double>;
  for (const double value : {-5.0, -1.0, 0.0, 1.0, 5.0, Limits::infinity(), Limits::quiet_NaN()}) {
    const Packed packed = Packed::Constant(value);
    EXPECT_NO_THROW(MakeCamera(UnpackIntrinsics(GetParam().intrinsics, packed.data()))) << value;
  }
}

TEST_P(EveryCamera, UnprojectInvertsProject) {
  for (int degrees = 0; degrees <= GetParam().max_degrees; ++degrees) {
    const Vector3d direction = Direction(degrees, degrees);
    const std::optional<Vector3d> back = camera_->Unproject(Pixel(*camera_, 3 * direction));
    EXPECT_LT((back.value_or(Vector3d::Zero()) - direction).norm(), 1e-10) << degrees;
  }
}

TEST_P(EveryCamera, RadiusRisesWhereverItProjects) {
  const Vector2d centre = Pixel(*camera_, Vector3d::UnitZ());
  double last_radius = 0;
  for (int degrees = 1; degrees <= 180; ++degrees) {
    const std::optional<Vector2d> pixel = camera_->Project(Direction(degrees, 1), nullptr);
    if (!pixel) continue;
    EXPECT_GT((*pixel - centre).norm(), last_radius) << degrees;
    last_radius = (*pixel - centre).norm();
  }
}

TEST_P(EveryCamera, FocalLengthIsPixelsPerRadianOnTheAxis) {
  Camera::Jacobian jacobian;
  ASSERT_TRUE(camera_->Project(Vector3d::UnitZ(), &jacobian));
  EXPECT_NEAR(camera_->FocalLength(), (jacobian(0, 0) + jacobian(1, 1)) / 2, 1e-9);
}

TEST_P(EveryCamera, RefusesDegenerateInput) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_FALSE(camera_->Project(Vector3d::Zero(), nullptr));
  EXPECT_FALSE(camera_->Project(-Vector3d::UnitZ(), nullptr));
  EXPECT_FALSE(camera_->Project(Vector3d(nan, 0, 1), nullptr));
  EXPECT_FALSE(camera_->Unproject(Vector2d(nan, 0)));
  const auto packed = PackIntrinsics(GetParam().intrinsics);
  Vector2d pixel;
  for (const Vector3d& direction : {Vector3d(0, 0, 0), Vector3d(0, 0, -1), Vector3d(nan, 0, 1)}) {
    EXPECT_FALSE(camera_->ProjectWith(packed.data(), direction, pixel, nullptr, nullptr));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Models, EveryCamera,
    testing::Values(Case{"Pinhole", kPinhole, 55}, Case{"Equidistant", kEquidistant, 110},
                    Case{"Unified", kUnified, 110}, Case{"DoubleSphere", kDoubleSphere, 110},
                    Case{"ExtendedUnified", kExtendedUnified, 110},
                    Case{"FieldOfView", kFieldOfView, 110}, Case{"Rational", kRational, 65}),
    [](const auto& test) { return test.param.name; });

TEST(Camera, MatchesValuesWorkedFromThePublishedFormulas) {
  const Vector3d direction(3, 0, 4);  // of length 5
  CameraIntrinsics intrinsics{CameraModel::kPinhole,         640, 480, 100, 200, 320, 240,
                              {0.1, 0.01, 0.02, 0.03, 0.001}};
  const double r2 = 0.75 * 0.75;
  const double radial = 1 + 0.1 * r2 + 0.01 * r2 * r2 + 0.001 * r2 * r2 * r2;
  EXPECT_TRUE(
      Pixel(*MakeCamera(intrinsics), direction)
          .isApprox(Vector2d(320 + 100 * (0.75 * radial + 0.03 * 3 * r2), 240 + 200 * 0.02 * r2)));

  intrinsics = {CameraModel::kEquidistant, 640, 480, 100, 200, 320, 240, {0.1}};
  const double right_angle = std::numbers::pi / 2;
  EXPECT_TRUE(
      Pixel(*MakeCamera(intrinsics), Vector3d::UnitY())
          .isApprox(Vector2d(320, 240 + 200 * (right_angle + 0.1 * std::pow(right_angle, 3)))));

  intrinsics = {CameraModel::kUnified, 640, 480, 100, 200, 320, 240, {}, 1.2};
  EXPECT_TRUE(Pixel(*MakeCamera(intrinsics), direction).isApprox(Vector2d(350, 240)));

  intrinsics = {CameraModel::kDoubleSphere, 640, 480, 100, 200, 320, 240, {}, -0.2, 0.6};
  const double denominator = 0.6 * std::hypot(3, 3) + 0.4 * 3;
  EXPECT_TRUE(
      Pixel(*MakeCamera(intrinsics), direction).isApprox(Vector2d(320 + 300 / denominator, 240)));
}

TEST(Camera, MatchesThePublishedExtendedUnifiedFieldOfViewAndRationalModels) {
  const Vector3d direction(3, 0, 4);
  const auto radius = [&](const CameraIntrinsics& lens) {
    return (Pixel(*MakeCamera(lens), direction).x() - lens.cx) / lens.fx;
  };
  EXPECT_NEAR(radius(kExtendedUnified), 3 / (0.63 * std::sqrt(1.04 * 9 + 16) + 0.37 * 4), 1e-14);
  EXPECT_NEAR(radius(kFieldOfView), std::atan(2 * 0.75 * std::tan(0.93 / 2)) / 0.93, 1e-14);
  const double r2 = 0.75 * 0.75;
  const double ratio = (1 + 0.3 * r2 - 0.02 * r2 * r2 + 0.015 * r2 * r2 * r2) /
                       (1 + 0.57 * r2 - 0.06 * r2 * r2 + 0.03 * r2 * r2 * r2);
  EXPECT_NEAR(radius(kRational), 0.75 * ratio + 1e-4 * 3 * r2, 1e-14);
}

TEST(Camera, StopsBeforeAPoleOfTheRationalModel) {
  // r / (1 - r^2) rises on both sides of its pole at 45 degrees.
  CameraIntrinsics intrinsics{CameraModel::kPinhole, 640, 480, 400, 400, 320, 240};
  intrinsics.distortion[5] = -1;
  const auto camera = MakeCamera(intrinsics);
  const Vector3d inside = Direction(44, 0);
  EXPECT_TRUE(camera->Unproject(Pixel(*camera, inside)).value().isApprox(inside, 1e-10));
  EXPECT_FALSE(camera->Project(Direction(46, 0), nullptr));
}

TEST(Camera, StopsWhereTheDistortionFoldsBack) {
  // r - 0.3 r^3 peaks at r = 1.054, where it is 0.703.
  for (const CameraModel model : {CameraModel::kPinhole, CameraModel::kEquidistant}) {
    const auto camera = MakeCamera({model, 640, 480, 400, 400, 320, 240, {-0.3}});
    EXPECT_TRUE(camera->Project(Direction(45, 0), nullptr));
    EXPECT_FALSE(camera->Project(Direction(62, 0), nullptr));
    EXPECT_TRUE(camera->Unproject({320 + 400 * 0.70, 240}));
    EXPECT_FALSE(camera->Unproject({320 + 400 * 0.71, 240}));
  }
}

TEST(Camera, RejectsImpossibleIntrinsics) {
  EXPECT_THROW(MakeCamera({}), std::invalid_argument);
  CameraIntrinsics intrinsics = kPinhole;
  intrinsics.fy = -1;
  EXPECT_THROW(MakeCamera(intrinsics), std::invalid_argument);
  intrinsics = kEquidistant;
  intrinsics.distortion[1] = std::numeric_limits<double>::infinity();
  EXPECT_THROW(MakeCamera(intrinsics), std::invalid_argument);
  intrinsics = kUnified;
  intrinsics.xi = -0.1;
  EXPECT_THROW(MakeCamera(intrinsics), std::invalid_argument);
  intrinsics = kDoubleSphere;
  intrinsics.alpha = 1.5;
  EXPECT_THROW(MakeCamera(intrinsics), std::invalid_argument);
  intrinsics = kExtendedUnified;
  intrinsics.beta = 0;
  EXPECT_THROW(MakeCamera(intrinsics), std::invalid_argument);
  intrinsics = kFieldOfView;
  intrinsics.distortion[0] = 53;
  EXPECT_THROW(MakeCamera(intrinsics), std::invalid_argument);
}

}  // namespace
}  // namespace marvio
