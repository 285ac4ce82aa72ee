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

// Inverting the radial part alone starts Newton's method close by, and on the near side of a fold.
std::optional<Eigen::Vector2d> RadialTangential::Undistort(const Eigen::Vector2d& distorted) const {
  const double distorted_radius = distorted.norm();
  if (distorted_radius == 0) return distorted;
  const std::optional<double> radius = radial_.Invert(distorted_radius);
  if (!radius) return std::nullopt;
  Eigen::Vector2d point = distorted * (*radius / distorted_radius);
  for (int i = 0; i < kMaxNewtonSteps; ++i) {
    Eigen::Matrix2d jacobian;
    const std::optional<Eigen::Vector2d> value = Distort(point, &jacobian, nullptr);
    if (!value) break;
    const Eigen::Vector2d step = jacobian.inverse() * (*value - distorted);
    point -= step;
    if (step.squaredNorm() < kConvergedNewtonStep * kConvergedNewtonStep) return point;
  }
  return std::nullopt;
}

}  // namespace marvio
