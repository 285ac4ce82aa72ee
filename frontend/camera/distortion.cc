#include "marvio/frontend/camera/distortion.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace marvio {
namespace {

constexpr int kMaxNewtonSteps = 60;
// Newton's method squares the error, so the result of a step this small is exact.
constexpr double kConvergedNewtonStep = 1e-7;
constexpr double kMaxPlaneRadius = 100;  // 89.4 degrees off the axis of a pinhole

}  // namespace

RadialPolynomial::RadialPolynomial(const std::array<double, 4>& k, double max_x)
    : k_(k), limit_(0) {
  constexpr double kScanStep = 1e-3;
  while (limit_ < max_x) {
    const double next = std::min(limit_ + kScanStep * (1 + limit_), max_x);
    if (Slope(next) <= 0) break;
    limit_ = next;
  }
}

double RadialPolynomial::Factor(double x_squared) const {
  return 1 + x_squared * (k_[0] + x_squared * (k_[1] + x_squared * (k_[2] + x_squared * k_[3])));
}

double RadialPolynomial::FactorSlope(double x_squared) const {
  return k_[0] + x_squared * (2 * k_[1] + x_squared * (3 * k_[2] + x_squared * 4 * k_[3]));
}

double RadialPolynomial::Slope(double x) const {
  return Factor(x * x) + 2 * x * x * FactorSlope(x * x);
}

// Newton's method, which falls back on bisection whenever it would leave the bracket.
std::optional<double> RadialPolynomial::Invert(double value) const {
  if (!(value <= Value(limit_))) return std::nullopt;
  double low = 0;
  double high = limit_;
  double x = std::min(value, limit_);
  for (int i = 0; i < kMaxNewtonSteps; ++i) {
    const double error = Value(x) - value;
    const double step = error / Slope(x);
    if (std::abs(step) < kConvergedNewtonStep) return x - step;
    (error > 0 ? high : low) = x;
    x -= step;
    if (x <= low || x >= high) x = (low + high) / 2;
  }
  return std::nullopt;
}

RadialTangential::RadialTangential(const std::array<double, 5>& coefficients)
    : radial_({coefficients[0], coefficients[1], coefficients[4], 0}, kMaxPlaneRadius),
      tangential_(coefficients[3], coefficients[2]) {}

// With t = (p2, p1), the usual tangential terms are 2 (t . p) p + |p|^2 t.
std::optional<Eigen::Vector2d> RadialTangential::Distort(const Eigen::Vector2d& point,
                                                         Eigen::Matrix2d* jacobian) const {
  const double radius_squared = point.squaredNorm();
  if (!radial_.Holds(radius_squared)) return std::nullopt;
  const double scale = radial_.Factor(radius_squared) + 2 * tangential_.dot(point);
  if (jacobian != nullptr) {
    const Eigen::Vector2d scale_gradient =
        2 * (radial_.FactorSlope(radius_squared) * point + tangential_);
    *jacobian = scale * Eigen::Matrix2d::Identity() + point * scale_gradient.transpose() +
                2 * tangential_ * point.transpose();
  }
  return scale * point + radius_squared * tangential_;
}

// Inverting the radial part alone starts Newton's method close by, and on the near side of a fold.
std::optional<Eigen::Vector2d> RadialTangential::Undistort(const Eigen::Vector2d& distorted) const {
  const double distorted_radius = distorted.norm();
  if (distorted_radius == 0) return distorted;
  const std::optional<double> radius = radial_.Invert(distorted_radius);
  if (!radius) return std::nullopt;
  Eigen::Vector2d point = distorted * (*radius / distorted_radius);
  for (int i = 0; i < kMaxNewtonSteps; ++i) {
    Eigen::Matrix2d jacobian;
    const std::optional<Eigen::Vector2d> value = Distort(point, &jacobian);
    if (!value) break;
    const Eigen::Vector2d step = jacobian.inverse() * (*value - distorted);
    point -= step;
    if (step.squaredNorm() < kConvergedNewtonStep * kConvergedNewtonStep) return point;
  }
  return std::nullopt;
}

}  // namespace marvio
