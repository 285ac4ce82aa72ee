#pragma once

#include <Eigen/Geometry>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <optional>

#include "marvio/frontend/image/pyramid.h"
#include "marvio/frontend/image/smoothed_image.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// The tracker keeps directions in *steady axes*: the IMU's, with the gyroscope's rotation undone.
// There a distant point keeps its bearing and its patch keeps its shape, whatever the lens, and
// whichever camera looks.

// How a bearing changes along the two axes of a patch.
using PatchAxes = Eigen::Matrix<double, 3, 2>;

// One camera and its latest image.
class CameraImage {
 public:
  // Throws std::invalid_argument if the camera or its mask is unusable.
  CameraImage(int index, const RigCamera& camera);

  // Throws std::invalid_argument unless `image` is empty or fits the camera.
  void Check(const cv::Mat& image) const;
  // Keeps a reference to `image`, which may be empty. Its pixels are read only within that frame.
  void Show(const cv::Mat& image, const Eigen::Quaterniond& steady_from_imu);

  // These prepare pyramid(), and smoothed() and noise(), which not every frame needs.
  void BuildPyramid() { pyramid_.Build(image_); }
  void Smooth() { smoothed_.Build(image_); }

  void SwapPyramid(Pyramid& other) { std::swap(pyramid_, other); }

  // Both are empty outside the image and under the mask.
  [[nodiscard]] std::optional<Eigen::Vector2f> Pixel(const Eigen::Vector3d& bearing) const;
  [[nodiscard]] std::optional<Eigen::Vector3d> Bearing(const Eigen::Vector2f& pixel) const;

  // From a patch's axes at `bearing` to its shape in the image, and back.
  [[nodiscard]] Eigen::Matrix2f Shape(const Eigen::Vector3d& bearing, const PatchAxes& axes) const;
  [[nodiscard]] PatchAxes Axes(const Eigen::Vector3d& bearing, const Eigen::Matrix2f& shape) const;

  // From the other camera to this one, in metres.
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
  [[nodiscard]] bool Sees(const Eigen::Vector2f& pixel) const;
  [[nodiscard]] Camera::Jacobian PixelByBearing(const Eigen::Vector3d& bearing) const;

  int index_;
  std::unique_ptr<Camera> camera_;
  cv::Size size_;
  cv::Mat mask_;
  Eigen::Isometry3d imu_from_camera_;
  Eigen::Matrix3d steady_from_camera_ = Eigen::Matrix3d::Identity();
  Eigen::Vector3d position_ = Eigen::Vector3d::Zero();  // from the IMU, in steady axes
  cv::Mat image_;
  Pyramid pyramid_;
  SmoothedImage smoothed_;
};

}  // namespace marvio
