#include "marvio/frontend/camera/camera.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "marvio/frontend/camera/distortion.h"

namespace marvio {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;

// Each lens below maps between directions and the normalized image plane.

// The central projection from a point `xi` behind the centre of the unit sphere.
class SphereProjection {
 public:
  explicit SphereProjection(double xi) : xi_(xi), min_cosine_(xi > 1 ? -1 / xi : -xi) {}

  // The ray from that point through `direction`, if it meets the sphere's far side there and
  // points forward.
  [[nodiscard]] std::optional<Vector2d> Project(const Vector3d& direction,
                                                Camera::Jacobian* jacobian) const {
    const double length = direction.norm();
    if (!(direction.z() > min_cosine_ * length)) return std::nullopt;
    const double inverse_depth = 1 / (direction.z() + xi_ * length);
    const Vector2d point = direction.head<2>() * inverse_depth;
    if (jacobian != nullptr) {
      const Vector3d depth_gradient = Vector3d::UnitZ() + xi_ / length * direction;
      *jacobian =
          inverse_depth * (Camera::Jacobian::Identity() - point * depth_gradient.transpose());
    }
    return point;
  }

 private:
  double xi_;
  double min_cosine_;
};

// Where `ray`, from the point `xi` behind the centre of the unit sphere, leaves the sphere.
std::optional<Vector3d> LeaveSphere(const Vector3d& ray, double xi) {
  const double discriminant = ray.z() * ray.z() + (1 - xi * xi) * ray.head<2>().squaredNorm();
  if (!(discriminant >= 0)) return std::nullopt;
  return (xi * ray.z() + std::sqrt(discriminant)) / ray.squaredNorm() * ray -
         xi * Vector3d::UnitZ();
}

std::optional<Vector3d> LeaveSphere(const Vector2d& point, double xi) {
  return LeaveSphere(Vector3d(point.x(), point.y(), 1), xi);
}

// With xi = 0 this is the pinhole.
class UnifiedLens {
 public:
  UnifiedLens(double xi, const std::array<double, 5>& distortion)
      : xi_(xi), sphere_(xi), distortion_(distortion) {}

  [[nodiscard]] std::optional<Vector2d> Project(const Vector3d& direction,
                                                Camera::Jacobian* jacobian) const {
    const std::optional<Vector2d> point = sphere_.Project(direction, jacobian);
    if (!point) return std::nullopt;
    if (jacobian == nullptr) return distortion_.Distort(*point, nullptr);
    Eigen::Matrix2d distortion_jacobian;
    std::optional<Vector2d> distorted = distortion_.Distort(*point, &distortion_jacobian);
    if (distorted) *jacobian = distortion_jacobian * *jacobian;
    return distorted;
  }

  [[nodiscard]] std::optional<Vector3d> Unproject(const Vector2d& distorted) const {
    const std::optional<Vector2d> point = distortion_.Undistort(distorted);
    return point ? LeaveSphere(*point, xi_) : std::nullopt;
  }

 private:
  double xi_;
  SphereProjection sphere_;
  RadialTangential distortion_;
};

// The radius in the image is a polynomial of the angle off the axis.
class EquidistantLens {
 public:
  explicit EquidistantLens(const std::array<double, 5>& k)
      : polynomial_({k[0], k[1], k[2], k[3]}, std::numbers::pi) {}

  [[nodiscard]] std::optional<Vector2d> Project(const Vector3d& direction,
                                                Camera::Jacobian* jacobian) const {
    const double off_axis = direction.head<2>().norm();
    if (off_axis <= kOnAxis * std::abs(direction.z())) {
      return SphereProjection(0).Project(direction, jacobian);
    }
    const double angle = std::atan2(off_axis, direction.z());
    if (!polynomial_.Holds(angle * angle)) return std::nullopt;
    const Vector2d outward = direction.head<2>() / off_axis;
    const double radius = polynomial_.Value(angle);
    if (jacobian != nullptr) {
      Vector3d angle_gradient;
      angle_gradient << direction.z() * outward, -off_axis;
      angle_gradient /= direction.squaredNorm();
      const Vector2d around(-outward.y(), outward.x());
      *jacobian = polynomial_.Slope(angle) * outward * angle_gradient.transpose();
      jacobian->leftCols<2>() += radius / off_axis * around * around.transpose();
    }
    return radius * outward;
  }

  [[nodiscard]] std::optional<Vector3d> Unproject(const Vector2d& point) const {
    const double radius = point.norm();
    if (radius == 0) return Vector3d::UnitZ();
    const std::optional<double> angle = polynomial_.Invert(radius);
    if (!angle) return std::nullopt;
    const Vector2d sideways = std::sin(*angle) / radius * point;
    return Vector3d(sideways.x(), sideways.y(), std::cos(*angle));
  }

 private:
  static constexpr double kOnAxis = 1e-8;  // radians within which the lens is a pinhole

  RadialPolynomial polynomial_;
};

// Shifts the unit sphere by xi, then projects m = (x, y) / (alpha |p| + (1 - alpha) z).
class DoubleSphereLens {
 public:
  DoubleSphereLens(double xi, double alpha)
      : xi_(xi), second_xi_(alpha / (1 - alpha)), scale_(1 / (1 - alpha)), second_(second_xi_) {}

  [[nodiscard]] std::optional<Vector2d> Project(const Vector3d& direction,
                                                Camera::Jacobian* jacobian) const {
    const double length = direction.norm();
    const std::optional<Vector2d> point =
        second_.Project(direction + xi_ * length * Vector3d::UnitZ(), jacobian);
    if (!point) return std::nullopt;
    if (jacobian != nullptr) {
      const Vector2d by_shift = jacobian->col(2);
      *jacobian = scale_ * (*jacobian + xi_ / length * by_shift * direction.transpose());
    }
    return scale_ * *point;
  }

  [[nodiscard]] std::optional<Vector3d> Unproject(const Vector2d& point) const {
    const std::optional<Vector3d> ray = LeaveSphere(Vector2d(point / scale_), second_xi_);
    return ray ? LeaveSphere(*ray, xi_) : std::nullopt;
  }

 private:
  double xi_;
  double second_xi_;
  double scale_;
  SphereProjection second_;
};

// Adds the focal lengths and the principal point to a lens.
template <class Lens>
class LensCamera final : public Camera {
 public:
  LensCamera(const CameraIntrinsics& intrinsics, const Lens& lens)
      : Camera(intrinsics),
        lens_(lens),
        focal_(intrinsics.fx, intrinsics.fy),
        centre_(intrinsics.cx, intrinsics.cy) {}

  [[nodiscard]] std::optional<Vector2d> Project(const Vector3d& direction,
                                                Jacobian* jacobian) const override {
    const std::optional<Vector2d> point = lens_.Project(direction, jacobian);
    if (!point) return std::nullopt;
    if (jacobian != nullptr) *jacobian = focal_.asDiagonal() * *jacobian;
    return focal_.cwiseProduct(*point) + centre_;
  }

  [[nodiscard]] std::optional<Vector3d> Unproject(const Vector2d& pixel) const override {
    return lens_.Unproject((pixel - centre_).cwiseQuotient(focal_));
  }

 private:
  Lens lens_;
  Vector2d focal_;
  Vector2d centre_;
};

template <class Lens>
std::unique_ptr<Camera> WithLens(const CameraIntrinsics& intrinsics, const Lens& lens) {
  return std::make_unique<LensCamera<Lens>>(intrinsics, lens);
}

void Require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace

double Camera::FocalLength() const {
  const bool shifted =
      intrinsics_.model == CameraModel::kUnified || intrinsics_.model == CameraModel::kDoubleSphere;
  return (intrinsics_.fx + intrinsics_.fy) / 2 / (shifted ? 1 + intrinsics_.xi : 1);
}

std::unique_ptr<Camera> MakeCamera(const CameraIntrinsics& intrinsics) {
  const auto finite = [](double value) { return std::isfinite(value); };
  const auto& [model, width, height, fx, fy, cx, cy, distortion, xi, alpha] = intrinsics;
  Require(width > 0 && height > 0, "the camera's resolution must be positive");
  Require(std::ranges::all_of(std::array{fx, fy, cx, cy, xi, alpha}, finite) &&
              std::ranges::all_of(distortion, finite),
          "the camera's intrinsics must be finite");
  Require(fx > 0 && fy > 0, "the camera's focal lengths must be positive");
  switch (model) {
    case CameraModel::kPinhole:
      return WithLens(intrinsics, UnifiedLens(0, distortion));
    case CameraModel::kEquidistant:
      return WithLens(intrinsics, EquidistantLens(distortion));
    case CameraModel::kUnified:
      Require(xi >= 0, "a unified camera's xi must not be negative");
      return WithLens(intrinsics, UnifiedLens(xi, distortion));
    case CameraModel::kDoubleSphere:
      Require(xi > -1 && xi <= 1, "a double sphere camera's xi must be above -1 and at most 1");
      Require(alpha >= 0 && alpha < 1,
              "a double sphere camera's alpha must be at least 0 and below 1");
      return WithLens(intrinsics, DoubleSphereLens(xi, alpha));
  }
  throw std::invalid_argument("unknown camera model");
}

}  // namespace marvio
