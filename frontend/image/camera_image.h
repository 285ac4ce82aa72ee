#pragma once

#include <Eigen/Geometry>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <optional>

#include "marvio/frontend/image/pyramid.h"
#include "marvio/frontend/image/smoothed_image.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// The tracker keeps bearings in *stabilized axes*, which are the IMU's axes with the rotation that
// the gyroscope measured undone. In them a distant point keeps its bearing and its patch keeps its
// shape, whatever the lens and whichever the camera.

// The derivative of a bearing by the two pixel coordinates of a template. It describes the patch's
// shape independently of any camera.
using PatchAxes = Eigen::Matrix<double, 3, 2>;

// Those of a patch that is cut from the image as it is: the pseudo-inverse of this Jacobian.
inline PatchAxes AxesOfPixels(const Camera::Jacobian& pixel_by_bearing) {
  return pixel_by_bearing.transpose() * (pixel_by_bearing * pixel_by_bearing.transpose()).inverse();
}

// One camera of the rig with its latest image and orientation. It converts between that image's
// pixels and bearings in stabilized axes.
class CameraImage {
 public:
  // Throws std::invalid_argument if the camera or its mask is unusable.
  CameraImage(int index, const RigCamera& camera);

  // Throws std::invalid_argument unless `image` is empty or fits the camera.
  void Check(const cv::Mat& image) const;
  // Starts a new frame. It keeps a reference to `image`, which may be empty, and reads its pixels
  // only during that frame.
  void SetImage(const cv::Mat& image, const Eigen::Quaterniond& stabilized_from_imu);

  // BuildPyramid() prepares pyramid(), and Smooth() prepares smoothed() and noise(). They are
  // separate from SetImage() because not every frame needs them.
  void BuildPyramid() { pyramid_.Build(image_); }
  void Smooth() { smoothed_.Build(image_); }

  void SwapPyramid(Pyramid& other) { std::swap(pyramid_, other); }

  // These convert between a bearing and its pixel. The result is empty outside the image, under the
  // mask, and where the lens model does not hold.
  [[nodiscard]] std::optional<Eigen::Vector2f> Pixel(const Eigen::Vector3d& bearing) const;
  [[nodiscard]] std::optional<Eigen::Vector3d> Bearing(const Eigen::Vector2f& pixel) const;

  // Bearing() to first order, which is far cheaper, from a known one that is a few pixels away.
  [[nodiscard]] std::optional<Eigen::Vector3d> BearingNear(const Eigen::Vector2f& pixel,
                                                           const Eigen::Vector3d& known) const;

  // These convert between a patch's axes at `bearing` and its PatchWarp::shape in this image.
  [[nodiscard]] Eigen::Matrix2f Shape(const Eigen::Vector3d& bearing, const PatchAxes& axes) const;
  [[nodiscard]] PatchAxes Axes(const Eigen::Vector3d& bearing, const Eigen::Matrix2f& shape) const;

  // The vector from the camera `other` to this one, in metres and stabilized axes.
  [[nodiscard]] Eigen::Vector3d BaselineFrom(const CameraImage& other) const {
    return position_ - other.position_;
  }

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] cv::Size size() const { return size_; }
  [[nodiscard]] double focal_length() const { return camera_->FocalLength(); }
  [[nodiscard]] bool has_image() const { return !image_.empty(); }
  [[nodiscard]] const cv::Mat& image() const { return image_; }
  [[nodiscard]] const cv::Mat& smoothed() const { return smoothed_.pixels(); }
  [[nodiscard]] float noise() const { return smoothed_.noise(); }
  [[nodiscard]] const Pyramid& pyramid() const { return pyramid_; }

 private:
  [[nodiscard]] bool IsUsable(const Eigen::Vector2f& pixel) const;
  [[nodiscard]] Camera::Jacobian PixelByBearing(const Eigen::Vector3d& bearing) const;

  int index_;
  std::unique_ptr<Camera> camera_;
  cv::Size size_;
  cv::Mat mask_;
  Eigen::Isometry3d imu_from_camera_;
  Eigen::Matrix3d stabilized_from_camera_ = Eigen::Matrix3d::Identity();
  Eigen::Vector3d position_ = Eigen::Vector3d::Zero();  // from the IMU, in stabilized axes
  cv::Mat image_;
  Pyramid pyramid_;
  SmoothedImage smoothed_;
};

}  // namespace marvio
