#pragma once

#include <memory>
#include <optional>

#include "marvio/frontend/camera/camera.h"

namespace marvio {

// A calibrated lens behind a smooth warp of the image, which stands for its errors in any model.
class WarpedLens {
 public:
  // The warp is linear in these: the scale, the aspect, the centre's x and y, and radial terms of
  // third and fifth order. Lengths are in half diagonals of the image. Zero leaves it as it is.
  static constexpr int kTerms = 6;
  using Terms = Eigen::Matrix<double, kTerms, 1>;

  struct Ray {
    Eigen::Vector3d bearing;
    Eigen::Matrix<double, 3, 2> by_pixel;
    Eigen::Matrix<double, 3, kTerms> by_terms;
  };

  explicit WarpedLens(const CameraIntrinsics& intrinsics);

  // Empty where the lens's model does not hold.
  [[nodiscard]] std::optional<Ray> Unproject(const Eigen::Vector2d& pixel,
                                             const Terms& terms) const;

  // How far each term moves a pixel.
  [[nodiscard]] Eigen::Matrix<double, 2, kTerms> Shifts(const Eigen::Vector2d& pixel) const;

  [[nodiscard]] const Camera& calibrated() const { return *camera_; }

 private:
  std::unique_ptr<Camera> camera_;
  Eigen::Vector2d centre_;
  double half_diagonal_;
};

}  // namespace marvio
