#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "marvio/frontend/camera/camera.h"
#include "marvio/frontend/camera/distortion.h"

namespace marvio {

inline constexpr double kOnAxis = 1e-8;  // radians within which any lens is a pinhole

// Each lens below maps between directions and the normalized image plane. Its Project fills the
// Jacobians that are not null, and its With is a cheap copy that has other parameters.

// The central projection from a point `xi` behind the centre of the unit sphere.
class SphereProjection {
 public:
  explicit SphereProjection(double xi) : xi_(xi), min_cosine_(xi > 1 ? -1 / xi : -xi) {}

  // The ray from that point through `direction`, if it meets the sphere's far side there and
  // points forward.
  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                       Camera::Jacobian* jacobian) const {
    // For a pinhole the length is only ever multiplied by zero, so its square root is saved.
    const double length = xi_ == 0 ? 1 : direction.norm();
    if (!(direction.z() > min_cosine_ * length)) return std::nullopt;
    const double inverse_depth = 1 / (direction.z() + xi_ * length);
    Eigen::Vector2d point = direction.head<2>() * inverse_depth;
    if (jacobian != nullptr) {
      const Eigen::Vector3d depth_gradient = Eigen::Vector3d::UnitZ() + xi_ / length * direction;
      *jacobian =
          inverse_depth * (Camera::Jacobian::Identity() - point * depth_gradient.transpose());
    }
    return point;
  }

  // The derivative by xi of `point`, which is the projection of `direction`.
  [[nodiscard]] Eigen::Vector2d ByXi(const Eigen::Vector3d& direction,
                                     const Eigen::Vector2d& point) const {
    return -point / (direction.z() / direction.norm() + xi_);
  }

 private:
  double xi_;
  double min_cosine_;
};

// Where `ray`, from the point `xi` behind the centre of the unit sphere, leaves the sphere.
inline std::optional<Eigen::Vector3d> LeaveSphere(const Eigen::Vector3d& ray, double xi) {
  const double discriminant = ray.z() * ray.z() + (1 - xi * xi) * ray.head<2>().squaredNorm();
  if (!(discriminant >= 0)) return std::nullopt;
  return (xi * ray.z() + std::sqrt(discriminant)) / ray.squaredNorm() * ray -
         xi * Eigen::Vector3d::UnitZ();
}

inline std::optional<Eigen::Vector3d> LeaveSphere(const Eigen::Vector2d& point, double xi) {
  return LeaveSphere(Eigen::Vector3d(point.x(), point.y(), 1), xi);
}

// With xi = 0 this is the pinhole.
template <class Factor>
class UnifiedLens {
 public:
  UnifiedLens(double xi, const RadialTangential<Factor>& distortion)
      : xi_(xi), sphere_(xi), distortion_(distortion) {}

  [[nodiscard]] UnifiedLens With(LensParameters lens) const {
    UnifiedLens other = *this;
    other.distortion_ = distortion_.With(lens);
    return other;
  }

  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                       Camera::Jacobian* jacobian,
                                                       LensJacobian* by_lens) const {
    const std::optional<Eigen::Vector2d> point = sphere_.Project(direction, jacobian);
    if (!point) return std::nullopt;
    if (jacobian == nullptr) return distortion_.Distort(*point, nullptr, by_lens);
    Eigen::Matrix2d distortion_jacobian;
    std::optional<Eigen::Vector2d> distorted =
        distortion_.Distort(*point, &distortion_jacobian, by_lens);
    if (distorted) *jacobian = distortion_jacobian * *jacobian;
    return distorted;
  }

  [[nodiscard]] std::optional<Eigen::Vector3d> Unproject(const Eigen::Vector2d& distorted) const {
    const std::optional<Eigen::Vector2d> point = distortion_.Undistort(distorted);
    return point ? LeaveSphere(*point, xi_) : std::nullopt;
  }

 private:
  double xi_;
  SphereProjection sphere_;
  RadialTangential<Factor> distortion_;
};

// The radius in the image is a polynomial of the angle off the axis.
class EquidistantLens {
 public:
  explicit EquidistantLens(const std::array<double, 8>& k)
      : polynomial_({{k[0], k[1], k[2], k[3]}}, std::numbers::pi) {}

  [[nodiscard]] EquidistantLens With(LensParameters lens) const {
    EquidistantLens other = *this;
    other.polynomial_ = polynomial_.With({{lens[0], lens[1], lens[2], lens[3]}});
    return other;
  }

  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                       Camera::Jacobian* jacobian,
                                                       LensJacobian* by_lens) const {
    const double off_axis = direction.head<2>().norm();
    if (off_axis <= kOnAxis * std::abs(direction.z())) {
      if (by_lens != nullptr) by_lens->setZero();
      return SphereProjection(0).Project(direction, jacobian);
    }
    const double angle = std::atan2(off_axis, direction.z());
    if (!polynomial_.Holds(angle * angle)) return std::nullopt;
    const Eigen::Vector2d outward = direction.head<2>() / off_axis;
    const double radius = polynomial_.Value(angle);
    if (jacobian != nullptr) {
      Eigen::Vector3d angle_gradient;
      angle_gradient << direction.z() * outward, -off_axis;
      angle_gradient /= direction.squaredNorm();
      const Eigen::Vector2d around(-outward.y(), outward.x());
      *jacobian = polynomial_.Slope(angle) * outward * angle_gradient.transpose();
      jacobian->leftCols<2>() += radius / off_axis * around * around.transpose();
    }
    if (by_lens != nullptr) {
      double power = angle;
      for (int i = 0; i < kLensSize; ++i) {
        power *= angle * angle;
        by_lens->col(i) = power * outward;
      }
    }
    return radius * outward;
  }

  [[nodiscard]] std::optional<Eigen::Vector3d> Unproject(const Eigen::Vector2d& point) const {
    const double radius = point.norm();
    if (radius == 0) return Eigen::Vector3d::UnitZ();
    const std::optional<double> angle = polynomial_.Invert(radius);
    if (!angle) return std::nullopt;
    const Eigen::Vector2d sideways = std::sin(*angle) / radius * point;
    return Eigen::Vector3d(sideways.x(), sideways.y(), std::cos(*angle));
  }

 private:
  RadialCurve<PolynomialFactor> polynomial_;
};

// Shifts the unit sphere by xi, then projects m = (x, y) / (alpha |p| + (1 - alpha) z).
class DoubleSphereLens {
 public:
  DoubleSphereLens(double xi, double alpha)
      : xi_(xi), second_xi_(alpha / (1 - alpha)), scale_(1 / (1 - alpha)), second_(second_xi_) {}

  // The range of this model has a closed form, so it follows the parameters.
  [[nodiscard]] static DoubleSphereLens With(LensParameters lens) { return {lens[0], lens[1]}; }

  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                       Camera::Jacobian* jacobian,
                                                       LensJacobian* by_lens) const {
    Camera::Jacobian spare;  // The derivative by xi needs the one by the direction.
    if (jacobian == nullptr && by_lens != nullptr) jacobian = &spare;
    const double length = direction.norm();
    const Eigen::Vector3d shifted = direction + xi_ * length * Eigen::Vector3d::UnitZ();
    const std::optional<Eigen::Vector2d> point = second_.Project(shifted, jacobian);
    if (!point) return std::nullopt;
    if (by_lens != nullptr) {
      // Both scale_ and second_xi_ have the derivative scale_^2 by alpha.
      by_lens->col(0) = scale_ * length * jacobian->col(2);
      by_lens->col(1) = scale_ * scale_ * (*point + scale_ * second_.ByXi(shifted, *point));
      by_lens->rightCols<2>().setZero();
    }
    if (jacobian != nullptr) {
      const Eigen::Vector2d by_shift = jacobian->col(2);
      *jacobian = scale_ * (*jacobian + xi_ / length * by_shift * direction.transpose());
    }
    return scale_ * *point;
  }

  [[nodiscard]] std::optional<Eigen::Vector3d> Unproject(const Eigen::Vector2d& point) const {
    const std::optional<Eigen::Vector3d> ray =
        LeaveSphere(Eigen::Vector2d(point / scale_), second_xi_);
    return ray ? LeaveSphere(*ray, xi_) : std::nullopt;
  }

 private:
  double xi_;
  double second_xi_;
  double scale_;
  SphereProjection second_;
};

// Projects m = (x, y) / (alpha d + (1 - alpha) z), where d^2 = beta (x^2 + y^2) + z^2.
class ExtendedUnifiedLens {
 public:
  ExtendedUnifiedLens(double alpha, double beta) : alpha_(alpha), beta_(beta) {}

  [[nodiscard]] static ExtendedUnifiedLens With(LensParameters lens) { return {lens[0], lens[1]}; }

  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                       Camera::Jacobian* jacobian,
                                                       LensJacobian* by_lens) const {
    const double off_axis_squared = direction.head<2>().squaredNorm();
    const double z = direction.z();
    const double distance = std::sqrt(beta_ * off_axis_squared + z * z);
    const double depth = alpha_ * distance + (1 - alpha_) * z;
    // The first bound is where the radius grows without end, and the second where it folds back.
    if (!(depth > 0 && (1 - alpha_) * distance + alpha_ * z > 0)) return std::nullopt;
    Eigen::Vector2d point = direction.head<2>() / depth;
    if (jacobian != nullptr) {
      Eigen::Vector3d depth_gradient = alpha_ / distance * direction;
      depth_gradient.head<2>() *= beta_;
      depth_gradient.z() += 1 - alpha_;
      *jacobian = (Camera::Jacobian::Identity() - point * depth_gradient.transpose()) / depth;
    }
    if (by_lens != nullptr) {
      by_lens->col(0) = (z - distance) / depth * point;
      by_lens->col(1) = -alpha_ * off_axis_squared / (2 * distance * depth) * point;
      by_lens->rightCols<2>().setZero();
    }
    return point;
  }

  [[nodiscard]] std::optional<Eigen::Vector3d> Unproject(const Eigen::Vector2d& point) const {
    const double stretched = beta_ * point.squaredNorm();
    const double discriminant = 1 - (2 * alpha_ - 1) * stretched;
    if (!(discriminant > 0)) return std::nullopt;
    const double z =
        (1 - alpha_ * alpha_ * stretched) / (alpha_ * std::sqrt(discriminant) + 1 - alpha_);
    return Eigen::Vector3d(point.x(), point.y(), z).normalized();
  }

 private:
  double alpha_;
  double beta_;
};

// Stretches x and y by 2 tan(w / 2). The radius in the image is the angle off the axis then,
// divided by w.
class FieldOfViewLens {
 public:
  explicit FieldOfViewLens(double w) : w_(w), stretch_(2 * std::tan(w / 2)) {}

  [[nodiscard]] static FieldOfViewLens With(LensParameters lens) {
    return FieldOfViewLens(lens[0]);
  }

  [[nodiscard]] double ScaleOnAxis() const { return stretch_ / w_; }

  [[nodiscard]] std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                       Camera::Jacobian* jacobian,
                                                       LensJacobian* by_lens) const {
    const Eigen::Vector2d sideways = direction.head<2>();
    const double off_axis = sideways.norm();
    const double z = direction.z();
    const bool is_on_axis = off_axis <= kOnAxis * std::abs(z);
    if (is_on_axis && z <= 0) return std::nullopt;
    const double scale =
        is_on_axis ? ScaleOnAxis() / z : std::atan2(stretch_ * off_axis, z) / (w_ * off_axis);
    if (!std::isfinite(scale)) return std::nullopt;
    const double length_squared = stretch_ * stretch_ * off_axis * off_axis + z * z;
    if (jacobian != nullptr) {
      // The image is scaled by `scale` around the axis, and by the radius's slope away from it.
      const double slope = ScaleOnAxis() * z / length_squared;
      const Eigen::Vector2d outward = sideways.normalized();
      jacobian->leftCols<2>() =
          scale * Eigen::Matrix2d::Identity() + (slope - scale) * outward * outward.transpose();
      jacobian->col(2) = -ScaleOnAxis() / length_squared * sideways;
    }
    if (by_lens != nullptr) {
      const double stretch_by_w = 1 + stretch_ * stretch_ / 4;
      by_lens->col(0) = (stretch_by_w * z / length_squared - scale) / w_ * sideways;
      by_lens->rightCols<3>().setZero();
    }
    return scale * sideways;
  }

  [[nodiscard]] std::optional<Eigen::Vector3d> Unproject(const Eigen::Vector2d& point) const {
    const double angle = w_ * point.norm();
    if (!(angle < std::numbers::pi)) return std::nullopt;
    const Eigen::Vector2d sideways = std::sin(angle) / stretch_ * point.normalized();
    return Eigen::Vector3d(sideways.x(), sideways.y(), std::cos(angle)).normalized();
  }

 private:
  double w_;
  double stretch_;
};

}  // namespace marvio
