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

// 1 + k1 s + k2 s^2 + k3 s^3 + k4 s^4, by which a lens scales a radius whose square is s.
struct PolynomialFactor {
  std::array<double, 4> k;

  [[nodiscard]] double Value(double s) const {
    return 1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3])));
  }
  [[nodiscard]] double Slope(double s) const {
    return k[0] + s * (2 * k[1] + s * (3 * k[2] + s * 4 * k[3]));
  }
  [[nodiscard]] static double Denominator(double /*s*/) { return 1; }
  [[nodiscard]] PolynomialFactor With(double k1, double k2) const { return {{k1, k2, k[2], 0}}; }
};

// The factor of OpenCV's rational model: k1 k2 k3 are the numerator's, and k4 k5 k6 divide.
struct RationalFactor {
  PolynomialFactor numerator;
  PolynomialFactor denominator;

  [[nodiscard]] double Value(double s) const { return numerator.Value(s) / Denominator(s); }
  [[nodiscard]] double Slope(double s) const {
    return (numerator.Slope(s) - Value(s) * denominator.Slope(s)) / Denominator(s);
  }
  [[nodiscard]] double Denominator(double s) const { return denominator.Value(s); }
  [[nodiscard]] RationalFactor With(double k1, double k2) const {
    return {numerator.With(k1, k2), denominator};
  }
};

// x * factor(x^2), on the interval from 0 over which it rises. Beyond that it folds back or has
// passed a pole, and would put directions outside the field of view onto the image.
template <class Factor>
class RadialCurve {
 public:
  // `max_x` bounds the interval where the curve never folds.
  RadialCurve(const Factor& factor, double max_x);

  // The curve of another factor on this one's interval, which saves the search for a fold.
  [[nodiscard]] RadialCurve With(const Factor& factor) const {
    RadialCurve other = *this;
    other.factor_ = factor;
    return other;
  }

  [[nodiscard]] const Factor& factor() const { return factor_; }
  [[nodiscard]] bool Holds(double x_squared) const { return x_squared <= limit_ * limit_; }

  [[nodiscard]] double Value(double x) const { return x * factor_.Value(x * x); }
  [[nodiscard]] double Slope(double x) const {
    return factor_.Value(x * x) + 2 * x * x * factor_.Slope(x * x);
  }
  [[nodiscard]] std::optional<double> Invert(double value) const;

 private:
  Factor factor_;
  double limit_ = 0;
};

// Radial-tangential distortion of the normalized image plane.
template <class Factor>
class RadialTangential {
 public:
  RadialTangential(const Factor& radial, double p1, double p2);

  // The distortion with other k1 k2 p1 p2. It keeps this one's k3 to k6 and its largest radius.
  [[nodiscard]] RadialTangential With(LensParameters lens) const {
    RadialTangential other = *this;
    other.radial_ = radial_.With(radial_.factor().With(lens[0], lens[1]));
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
  RadialCurve<Factor> radial_;
  Eigen::Vector2d tangential_;  // (p2, p1)
};

// With t = (p2, p1), the usual tangential terms are 2 (t . p) p + |p|^2 t.
template <class Factor>
inline std::optional<Eigen::Vector2d> RadialTangential<Factor>::Distort(
    const Eigen::Vector2d& point, Eigen::Matrix2d* jacobian, LensJacobian* by_lens) const {
  const double radius_squared = point.squaredNorm();
  if (!radial_.Holds(radius_squared)) return std::nullopt;
  const Factor& factor = radial_.factor();
  const double scale = factor.Value(radius_squared) + 2 * tangential_.dot(point);
  if (jacobian != nullptr) {
    const Eigen::Vector2d scale_gradient = 2 * (factor.Slope(radius_squared) * point + tangential_);
    *jacobian = scale * Eigen::Matrix2d::Identity() + point * scale_gradient.transpose() +
                2 * tangential_ * point.transpose();
  }
  if (by_lens != nullptr) {
    const double scale_by_k1 = radius_squared / factor.Denominator(radius_squared);
    by_lens->col(0) = scale_by_k1 * point;
    by_lens->col(1) = radius_squared * scale_by_k1 * point;
    by_lens->col(2) = 2 * point.y() * point + radius_squared * Eigen::Vector2d::UnitY();
    by_lens->col(3) = 2 * point.x() * point + radius_squared * Eigen::Vector2d::UnitX();
  }
  return scale * point + radius_squared * tangential_;
}

}  // namespace marvio
