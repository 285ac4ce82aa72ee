#pragma once

#include <Eigen/Core>
#include <array>
#include <optional>
#include <span>

namespace marvio {

// The four parameters of a lens that follow fx fy cx cy in the packed intrinsics, and the
// derivative of a point on the normalized image plane by them.
inline constexpr int kLensSize = 4;
using LensParameters = std::span<const double, kLensSize>;
using LensJacobian = Eigen::Matrix<double, 2, kLensSize>;

// x * (1 + k1 x^2 + k2 x^4 + k3 x^6 + k4 x^8), on the interval from 0 over which it rises.
// Beyond that it folds back, and would put directions outside the field of view onto the image.
class RadialPolynomial {
 public:
  // `max_x` bounds the interval where the polynomial never folds.
  RadialPolynomial(const std::array<double, 4>& k, double max_x);

  // A polynomial with other coefficients on this one's interval, which saves the search for a fold.
  [[nodiscard]] RadialPolynomial With(const std::array<double, 4>& k) const {
    RadialPolynomial other = *this;
    other.k_ = k;
    return other;
  }

  [[nodiscard]] const std::array<double, 4>& k() const { return k_; }
  [[nodiscard]] bool Holds(double x_squared) const { return x_squared <= limit_ * limit_; }

  // The bracket above, and its derivative by x^2.
  [[nodiscard]] double Factor(double x_squared) const {
    return 1 + x_squared * (k_[0] + x_squared * (k_[1] + x_squared * (k_[2] + x_squared * k_[3])));
  }
  [[nodiscard]] double FactorSlope(double x_squared) const {
    return k_[0] + x_squared * (2 * k_[1] + x_squared * (3 * k_[2] + x_squared * 4 * k_[3]));
  }

  [[nodiscard]] double Value(double x) const { return x * Factor(x * x); }
  [[nodiscard]] double Slope(double x) const {
    return Factor(x * x) + 2 * x * x * FactorSlope(x * x);
  }
  [[nodiscard]] std::optional<double> Invert(double value) const;

 private:
  std::array<double, 4> k_;
  double limit_;
};

// Radial-tangential distortion of the normalized image plane.
class RadialTangential {
 public:
  // In OpenCV's order: k1 k2 p1 p2 k3.
  explicit RadialTangential(const std::array<double, 5>& coefficients);

  // The distortion with other k1 k2 p1 p2. It keeps this one's k3 and its largest radius.
  [[nodiscard]] RadialTangential With(LensParameters lens) const {
    RadialTangential other = *this;
    other.radial_ = radial_.With({lens[0], lens[1], radial_.k()[2], 0});
    other.tangential_ = {lens[3], lens[2]};
    return other;
  }

  // Empty beyond the fold. Unless null, `jacobian` receives the derivative by `point`, and
  // `by_lens` the derivative by k1 k2 p1 p2.
  [[nodiscard]] std::optional<Eigen::Vector2d> Distort(const Eigen::Vector2d& point,
                                                       Eigen::Matrix2d* jacobian,
                                                       LensJacobian* by_lens) const;
  [[nodiscard]] std::optional<Eigen::Vector2d> Undistort(const Eigen::Vector2d& distorted) const;

 private:
  RadialPolynomial radial_;
  Eigen::Vector2d tangential_;  // (p2, p1)
};

// With t = (p2, p1), the usual tangential terms are 2 (t . p) p + |p|^2 t.
inline std::optional<Eigen::Vector2d> RadialTangential::Distort(const Eigen::Vector2d& point,
                                                                Eigen::Matrix2d* jacobian,
                                                                LensJacobian* by_lens) const {
  const double radius_squared = point.squaredNorm();
  if (!radial_.Holds(radius_squared)) return std::nullopt;
  const double scale = radial_.Factor(radius_squared) + 2 * tangential_.dot(point);
  if (jacobian != nullptr) {
    const Eigen::Vector2d scale_gradient =
        2 * (radial_.FactorSlope(radius_squared) * point + tangential_);
    *jacobian = scale * Eigen::Matrix2d::Identity() + point * scale_gradient.transpose() +
                2 * tangential_ * point.transpose();
  }
  if (by_lens != nullptr) {
    by_lens->col(0) = radius_squared * point;
    by_lens->col(1) = radius_squared * radius_squared * point;
    by_lens->col(2) = 2 * point.y() * point + radius_squared * Eigen::Vector2d::UnitY();
    by_lens->col(3) = 2 * point.x() * point + radius_squared * Eigen::Vector2d::UnitX();
  }
  return scale * point + radius_squared * tangential_;
}

}  // namespace marvio
