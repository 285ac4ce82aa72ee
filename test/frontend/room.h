#pragma once

#include <Eigen/Geometry>
#include <vector>

#include "marvio/frontend/rig.h"
#include "test/frontend/synthetic_images.h"

namespace marvio {

// One camera inside a textured cube about the origin. With `identical_walls`, the room looks the
// same after each quarter turn about z.
class RoomCamera {
 public:
  explicit RoomCamera(const RigCamera& mounted, bool identical_walls = false)
      : camera_(MakeCamera(mounted.intrinsics)),
        imu_from_camera_(mounted.imu_from_camera),
        identical_walls_(identical_walls) {
    for (int y = 0; y < mounted.intrinsics.height; ++y) {
      for (int x = 0; x < mounted.intrinsics.width; ++x) rays_.push_back(Ray({x, y}));
    }
  }

  [[nodiscard]] cv::Mat Render(const Eigen::Isometry3d& room_from_imu) const {
    static const cv::Mat texture = ShapesImage({kTexels, kTexels}, 7);
    const Eigen::Isometry3d pose = room_from_imu * imu_from_camera_;
    cv::Mat2f map(camera_->intrinsics().height, camera_->intrinsics().width);
    auto texel = map.begin();
    for (const Eigen::Vector3d& ray : rays_) {
      // A slanted projection keeps the texture continuous from wall to wall.
      Eigen::Vector3d point = kTexelsPerMetre * Hit(pose, ray);
      while (identical_walls_ && point.y() < std::abs(point.x())) {
        point = Eigen::Vector3d(-point.y(), point.x(), point.z());
      }
      *texel++ = cv::Vec2f(point.x() + 0.8 * point.z(), point.y() + 0.7 * point.z());
    }
    cv::Mat image;
    cv::remap(texture, image, map, cv::noArray(), cv::INTER_LINEAR, cv::BORDER_WRAP);
    return image;
  }

  [[nodiscard]] Eigen::Vector3d PointAt(const Eigen::Isometry3d& room_from_imu,
                                        const Eigen::Vector2d& pixel) const {
    return Hit(room_from_imu * imu_from_camera_, Ray(pixel));
  }

  [[nodiscard]] Eigen::Vector2d PixelOf(const Eigen::Isometry3d& room_from_imu,
                                        const Eigen::Vector3d& point) const {
    return camera_->Project((room_from_imu * imu_from_camera_).inverse() * point, nullptr)
        .value_or(Eigen::Vector2d(-1000, -1000));
  }

 private:
  static constexpr int kTexels = 700;
  static constexpr double kTexelsPerMetre = 70;
  static constexpr double kHalfSide = 3;

  [[nodiscard]] Eigen::Vector3d Ray(const Eigen::Vector2d& pixel) const {
    return camera_->Unproject(pixel).value_or(Eigen::Vector3d::UnitZ());
  }

  static Eigen::Vector3d Hit(const Eigen::Isometry3d& pose, const Eigen::Vector3d& ray) {
    const Eigen::Array3d direction = pose.linear() * ray;
    const Eigen::Array3d ahead = kHalfSide - direction.sign() * pose.translation().array();
    return pose.translation() + (ahead / direction.abs()).minCoeff() * direction.matrix();
  }

  std::unique_ptr<Camera> camera_;
  Eigen::Isometry3d imu_from_camera_;
  bool identical_walls_;
  std::vector<Eigen::Vector3d> rays_;
};

}  // namespace marvio
