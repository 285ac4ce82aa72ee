#include "marvio/tools/checks/lens_warp.h"

#include <Eigen/LU>
#include <cmath>

namespace marvio {

WarpedLens::WarpedLens(const CameraIntrinsics& intrinsics)
    : camera_(MakeCamera(intrinsics)),
      centre_(intrinsics.cx, intrinsics.cy),
      half_diagonal_(std::hypot(intrinsics.width, intrinsics.height) / 2) {}

Eigen::Matrix<double, 2, WarpedLens::kTerms> WarpedLens::Shifts(
    const Eigen::Vector2d& pixel) const {
  const Eigen::Vector2d point = (pixel - centre_) / half_diagonal_;
  const double r2 = point.squaredNorm();
  Eigen::Matrix<double, 2, kTerms> shifts;
  shifts << point, Eigen::Vector2d(point.x(), -point.y()), Eigen::Matrix2d::Identity(), r2 * point,
      r2 * r2 * point;
  return half_diagonal_ * shifts;
}

std::optional<WarpedLens::Ray> WarpedLens::Unproject(const Eigen::Vector2d& pixel,
                                                     const Terms& terms) const {
  const Eigen::Matrix<double, 2, kTerms> shifts = Shifts(pixel);
  const std::optional<Eigen::Vector3d> bearing = camera_->Unproject(pixel + shifts * terms);
  Camera::Jacobian projection;
  if (!bearing || !camera_->Project(*bearing, &projection)) return std::nullopt;
  const Eigen::Matrix<double, 3, 2> by_warped =
      projection.transpose() * (projection * projection.transpose()).inverse();

  const Eigen::Vector2d point = (pixel - centre_) / half_diagonal_;
  const double r2 = point.squaredNorm();
  Eigen::Matrix2d warp = 2 * (terms[4] + 2 * r2 * terms[5]) * point * point.transpose();
  warp.diagonal().array() += 1 + terms[0] + r2 * (terms[4] + r2 * terms[5]);
  warp.diagonal() += Eigen::Vector2d(terms[1], -terms[1]);
  return Ray{*bearing, by_warped * warp, by_warped * shifts};
}

}  // namespace marvio
