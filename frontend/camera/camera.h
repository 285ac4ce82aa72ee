#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "marvio/frontend/eigen_layout.h"

namespace marvio {

// The lens models are those of Brown (1966), Kannala and Brandt (2006), Mei and Rives (2007),
// Usenko, Demmel and Cremers (2018), Khomutenko, Garcia and Martinet (2016), and Devernay and
// Faugeras (2001), in this order. docs/glossary.md has the references.
enum class CameraModel : std::uint8_t {
  kPinhole,          // with OpenCV's distortion k1 k2 p1 p2 k3 k4 k5 k6; the last three divide
  kEquidistant,      // Kannala-Brandt, k1 k2 k3 k4
  kUnified,          // MEI or omni-radtan: xi, then distortion as kPinhole
  kDoubleSphere,     // xi and alpha
  kExtendedUnified,  // EUCM: alpha and beta
  kFieldOfView,      // FOV: the only distortion coefficient is the angle w, in radians
};

// Pixel (0, 0) is the centre of the top left pixel. The camera looks along z, with y down.
struct CameraIntrinsics {
  CameraModel model = CameraModel::kPinhole;
  int width = 0;
  int height = 0;
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  std::array<double, 8> distortion{};
  double xi = 0;
  double alpha = 0;
  double beta = 1;
};

// The intrinsics as a parameter block: fx fy cx cy, then four lens parameters. These are
// k1 k2 p1 p2 for kPinhole and kUnified (k3 to k6 and xi are left out), k1 k2 k3 k4 for
// kEquidistant, xi alpha 0 0 for kDoubleSphere, alpha beta 0 0 for kExtendedUnified, and w 0 0 0
// for kFieldOfView.
inline constexpr int kIntrinsicsSize = 8;

std::array<double, kIntrinsicsSize> PackIntrinsics(const CameraIntrinsics& intrinsics);

// `nominal` with the kIntrinsicsSize values at `packed` in place of its own. MakeCamera accepts the
// result if it accepts `nominal`: a value out of range is clamped, and one that is not finite is
// ignored.
CameraIntrinsics UnpackIntrinsics(CameraIntrinsics nominal, const double* packed);

// Maps between pixels and directions. A direction is a 3-vector rather than a point of the plane
// z = 1, so a lens may see past 180 degrees.
class Camera {
 public:
  using Jacobian = Eigen::Matrix<double, 2, 3>;
  using IntrinsicsJacobian = Eigen::Matrix<double, 2, kIntrinsicsSize>;

  explicit Camera(const CameraIntrinsics& intrinsics) : intrinsics_(intrinsics) {}
  virtual ~Camera() = default;

  // The pixel of a direction of any length, which may lie outside the image. Empty where the
  // model does not hold. `jacobian`, unless null, receives d pixel / d direction.
  [[nodiscard]] virtual std::optional<Eigen::Vector2d> Project(const Eigen::Vector3d& direction,
                                                               Jacobian* jacobian) const = 0;

  // As Project, with packed `intrinsics` (see PackIntrinsics) in place of the camera's own. Either
  // Jacobian may be null. Returns false, and leaves the outputs undefined, where the model does not
  // hold. Finding where a distortion polynomial folds back is costly, so that limit remains the
  // camera's own, which suits intrinsics close to the camera's.
  [[nodiscard]] virtual bool ProjectWith(const double* intrinsics, const Eigen::Vector3d& direction,
                                         Eigen::Vector2d& pixel, Jacobian* by_direction,
                                         IntrinsicsJacobian* by_intrinsics) const = 0;

  // The unit direction of a pixel. Empty where the model does not hold.
  [[nodiscard]] virtual std::optional<Eigen::Vector3d> Unproject(
      const Eigen::Vector2d& pixel) const = 0;

  // Pixels for each radian on the optical axis. For kUnified, kDoubleSphere and kFieldOfView this
  // is not fx.
  [[nodiscard]] double FocalLength() const;

  [[nodiscard]] const CameraIntrinsics& intrinsics() const { return intrinsics_; }

 private:
  CameraIntrinsics intrinsics_;
};

// Throws std::invalid_argument, with the cause, if the intrinsics describe no camera.
std::unique_ptr<Camera> MakeCamera(const CameraIntrinsics& intrinsics);

}  // namespace marvio
