#include "marvio/frontend/camera/camera.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "marvio/frontend/camera/lenses.h"

namespace marvio {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;

constexpr int kLensOffset = kIntrinsicsSize - kLensSize;

// Converts a point of the normalized image plane to pixels, and `jacobian` too unless it is null.
Vector2d ToPixel(const Vector2d& focal, const Vector2d& centre, const Vector2d& point,
                 Camera::Jacobian* jacobian) {
  if (jacobian != nullptr) *jacobian = focal.asDiagonal() * *jacobian;
  return focal.cwiseProduct(point) + centre;
}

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
    const std::optional<Vector2d> point = lens_.Project(direction, jacobian, nullptr);
    if (!point) return std::nullopt;
    return ToPixel(focal_, centre_, *point, jacobian);
  }

  // Flattening inlines the lens, so that its copy lives in registers.
  [[nodiscard, gnu::flatten]] bool ProjectWith(const double* intrinsics, const Vector3d& direction,
                                               Vector2d& pixel, Jacobian* by_direction,
                                               IntrinsicsJacobian* by_intrinsics) const override {
    const Lens lens = lens_.With(LensParameters(intrinsics + kLensOffset, kLensSize));
    LensJacobian by_lens;
    const std::optional<Vector2d> point =
        lens.Project(direction, by_direction, by_intrinsics != nullptr ? &by_lens : nullptr);
    if (!point) return false;
    const Vector2d focal(intrinsics[0], intrinsics[1]);
    pixel = ToPixel(focal, Vector2d(intrinsics[2], intrinsics[3]), *point, by_direction);
    if (by_intrinsics != nullptr) {
      by_intrinsics->leftCols<2>() = point->asDiagonal();
      by_intrinsics->middleCols<2>(2).setIdentity();
      by_intrinsics->rightCols<kLensSize>() = focal.asDiagonal() * by_lens;
    }
    return std::isfinite(pixel.sum());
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

// Most lenses have no k4 k5 k6, and are spared the division.
std::unique_ptr<Camera> WithUnifiedLens(const CameraIntrinsics& intrinsics, double xi) {
  const auto& [k1, k2, p1, p2, k3, k4, k5, k6] = intrinsics.distortion;
  const PolynomialFactor numerator{{k1, k2, k3, 0}};
  if (k4 == 0 && k5 == 0 && k6 == 0) {
    return WithLens(intrinsics, UnifiedLens(xi, RadialTangential(numerator, p1, p2)));
  }
  const RationalFactor ratio{numerator, {{k4, k5, k6, 0}}};
  return WithLens(intrinsics, UnifiedLens(xi, RadialTangential(ratio, p1, p2)));
}

void Require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// The members that are packed, in their order. Null stands for an entry that the model leaves
// unused.
std::array<double*, kIntrinsicsSize> PackedMembers(CameraIntrinsics& intrinsics) {
  auto& [model, width, height, fx, fy, cx, cy, distortion, xi, alpha, beta] = intrinsics;
  if (model == CameraModel::kDoubleSphere) return {&fx, &fy, &cx, &cy, &xi, &alpha};
  if (model == CameraModel::kExtendedUnified) return {&fx, &fy, &cx, &cy, &alpha, &beta};
  double* const first = distortion.data();
  if (model == CameraModel::kFieldOfView) return {&fx, &fy, &cx, &cy, first};
  return {&fx, &fy, &cx, &cy, first, first + 1, first + 2, first + 3};
}

}  // namespace

std::array<double, kIntrinsicsSize> PackIntrinsics(const CameraIntrinsics& intrinsics) {
  CameraIntrinsics copy = intrinsics;
  std::array<double, kIntrinsicsSize> packed{};
  std::ranges::transform(PackedMembers(copy), packed.begin(),
                         [](const double* member) { return member != nullptr ? *member : 0; });
  return packed;
}

CameraIntrinsics UnpackIntrinsics(CameraIntrinsics nominal, const double* packed) {
  constexpr double kMargin = 1e-6;  // from a bound that MakeCamera excludes
  for (double* member : PackedMembers(nominal)) {
    if (member != nullptr && std::isfinite(*packed)) *member = *packed;
    ++packed;
  }
  nominal.fx = std::max(nominal.fx, kMargin);
  nominal.fy = std::max(nominal.fy, kMargin);
  if (nominal.model == CameraModel::kDoubleSphere) {
    nominal.xi = std::clamp(nominal.xi, kMargin - 1, 1.0);
    nominal.alpha = std::clamp(nominal.alpha, 0.0, 1 - kMargin);
  } else if (nominal.model == CameraModel::kExtendedUnified) {
    nominal.alpha = std::clamp(nominal.alpha, 0.0, 1.0);
    nominal.beta = std::max(nominal.beta, kMargin);
  } else if (nominal.model == CameraModel::kFieldOfView) {
    double& w = nominal.distortion[0];  // The lens is the same for w and -w.
    w = std::clamp(std::abs(w), kMargin, std::numbers::pi - kMargin);
  }
  return nominal;
}

double Camera::FocalLength() const {
  const double mean = (intrinsics_.fx + intrinsics_.fy) / 2;
  if (intrinsics_.model == CameraModel::kFieldOfView) {
    return mean * FieldOfViewLens(intrinsics_.distortion[0]).ScaleOnAxis();
  }
  const bool shifted =
      intrinsics_.model == CameraModel::kUnified || intrinsics_.model == CameraModel::kDoubleSphere;
  return mean / (shifted ? 1 + intrinsics_.xi : 1);
}

std::unique_ptr<Camera> MakeCamera(const CameraIntrinsics& intrinsics) {
  const auto finite = [](double value) { return std::isfinite(value); };
  const auto& [model, width, height, fx, fy, cx, cy, distortion, xi, alpha, beta] = intrinsics;
  Require(width > 0 && height > 0, "the camera's resolution must be positive");
  Require(std::ranges::all_of(std::array{fx, fy, cx, cy, xi, alpha, beta}, finite) &&
              std::ranges::all_of(distortion, finite),
          "the camera's intrinsics must be finite");
  Require(fx > 0 && fy > 0, "the camera's focal lengths must be positive");
  switch (model) {
    case CameraModel::kPinhole:
      return WithUnifiedLens(intrinsics, 0);
    case CameraModel::kEquidistant:
      return WithLens(intrinsics, EquidistantLens(distortion));
    case CameraModel::kUnified:
      Require(xi >= 0, "a unified camera's xi must not be negative");
      return WithUnifiedLens(intrinsics, xi);
    case CameraModel::kDoubleSphere:
      Require(xi > -1 && xi <= 1, "a double sphere camera's xi must be above -1 and at most 1");
      Require(alpha >= 0 && alpha < 1,
              "a double sphere camera's alpha must be at least 0 and below 1");
      return WithLens(intrinsics, DoubleSphereLens(xi, alpha));
    case CameraModel::kExtendedUnified:
      Require(alpha >= 0 && alpha <= 1, "an extended unified camera's alpha must be from 0 to 1");
      Require(beta > 0, "an extended unified camera's beta must be positive");
      return WithLens(intrinsics, ExtendedUnifiedLens(alpha, beta));
    case CameraModel::kFieldOfView:
      Require(distortion[0] > 0 && distortion[0] < std::numbers::pi,
              "a field-of-view camera's w must be above 0 and below pi; is it in degrees?");
      return WithLens(intrinsics, FieldOfViewLens(distortion[0]));
  }
  throw std::invalid_argument("unknown camera model");
}

}  // namespace marvio
