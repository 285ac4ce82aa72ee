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

template <class Factor>
RadialCurve<Factor>::RadialCurve(const Factor& factor, double max_x) : factor_(factor) {
  constexpr double kScanStep = 1e-3;
  while (limit_ < max_x) {
    const double next = std::min(limit_ + kScanStep * (1 + limit_), max_x);
    if (factor_.Denominator(next * next) <= 0 || Slope(next) <= 0) break;
    limit_ = next;
  }
}

// Newton's method, which falls back on bisection whenever it would leave the bracket.
template <class Factor>
std::optional<double> RadialCurve<Factor>::Invert(double value) const {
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

template <class Factor>
RadialTangential<Factor>::RadialTangential(const Factor& radial, double p1, double p2)
    : radial_(radial, kMaxPlaneRadius), tangential_(p2, p1) {}

// Inverting the radial part alone starts Newton's method close by, and on the near side of a fold.
template <class Factor>
std::optional<Eigen::Vector2d> RadialTangential<Factor>::Undistort(
    const Eigen::Vector2d& distorted) const {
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

template class RadialCurve<PolynomialFactor>;
template class RadialCurve<RationalFactor>;
template class RadialTangential<PolynomialFactor>;
template class RadialTangential<RationalFactor>;

}  // namespace marvio
