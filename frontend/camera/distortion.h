#pragma once

#include <Eigen/Core>
#include <array>
#include <optional>

namespace marvio {

// x * (1 + k1 x^2 + k2 x^4 + k3 x^6 + k4 x^8), on the interval from 0 over which it rises.
// Beyond that it folds back, and would put directions outside the view onto the image.
class RadialPolynomial {
 public:
  // `max_x` bounds the interval where the polynomial never folds.
  RadialPolynomial(const std::array<double, 4>& k, double max_x);

  [[nodiscard]] bool Holds(double x_squared) const { return x_squared <= limit_ * limit_; }

  // The bracket above, and its derivative by x^2.
  [[nodiscard]] double Factor(double x_squared) const;
  [[nodiscard]] double FactorSlope(double x_squared) const;

  [[nodiscard]] double Value(double x) const { return x * Factor(x * x); }
  [[nodiscard]] double Slope(double x) const;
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

  [[nodiscard]] std::optional<Eigen::Vector2d> Distort(const Eigen::Vector2d& point,
                                                       Eigen::Matrix2d* jacobian) const;
  [[nodiscard]] std::optional<Eigen::Vector2d> Undistort(const Eigen::Vector2d& distorted) const;

 private:
  RadialPolynomial radial_;
  Eigen::Vector2d tangential_;  // (p2, p1)
};

}  // namespace marvio
