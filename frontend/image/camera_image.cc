#include "marvio/frontend/image/camera_image.h"

#include <stdexcept>
#include <string>

namespace marvio {
namespace {

constexpr int kMinImageSide = 32;

void CheckImage(const cv::Mat& image, cv::Size size, int camera, const char* role) {
  if (image.empty() || (image.type() == CV_8UC1 && image.size() == size)) return;
  const auto text = [](cv::Size s) {
    return std::to_string(s.width) + "x" + std::to_string(s.height);
  };
  throw std::invalid_argument("camera " + std::to_string(camera) + " needs an 8-bit grey " + role +
                              " of " + text(size) + ", not " + cv::typeToString(image.type()) +
                              " of " + text(image.size()));
}

}  // namespace

CameraImage::CameraImage(int index, const RigCamera& camera)
    : index_(index),
      camera_(MakeCamera(camera.intrinsics)),
      size_(camera.intrinsics.width, camera.intrinsics.height),
      mask_(camera.mask),
      imu_from_camera_(camera.imu_from_camera) {
  if (std::min(size_.width, size_.height) < kMinImageSide) {
    throw std::invalid_argument("images must be at least " + std::to_string(kMinImageSide) +
                                " pixels wide and high");
  }
  CheckImage(mask_, size_, index_, "mask");
}

void CameraImage::Check(const cv::Mat& image) const { CheckImage(image, size_, index_, "image"); }

void CameraImage::SetImage(const cv::Mat& image, const Eigen::Quaterniond& stabilized_from_imu) {
  image_ = image;
  stabilized_from_camera_ = stabilized_from_imu * imu_from_camera_.linear();
  position_ = stabilized_from_imu * imu_from_camera_.translation();
}

bool CameraImage::IsUsable(const Eigen::Vector2f& pixel) const {
  const bool inside = pixel.x() >= 0 && pixel.y() >= 0 && pixel.x() <= size_.width - 1 &&
                      pixel.y() <= size_.height - 1;
  return inside && (mask_.data == nullptr ||
                    *PixelAddress(mask_, cvRound(pixel.x()), cvRound(pixel.y())) != 0);
}

std::optional<Eigen::Vector2f> CameraImage::Pixel(const Eigen::Vector3d& bearing) const {
  const auto pixel = camera_->Project(stabilized_from_camera_.transpose() * bearing, nullptr);
  if (!pixel || !IsUsable(pixel->cast<float>())) return std::nullopt;
  return pixel->cast<float>();
}

std::optional<Eigen::Vector3d> CameraImage::Bearing(const Eigen::Vector2f& pixel) const {
  if (!IsUsable(pixel)) return std::nullopt;
  const auto direction = camera_->Unproject(pixel.cast<double>());
  if (!direction) return std::nullopt;
  return stabilized_from_camera_ * *direction;
}

std::optional<Eigen::Vector3d> CameraImage::BearingNear(const Eigen::Vector2f& pixel,
                                                        const Eigen::Vector3d& known) const {
  Camera::Jacobian jacobian;
  const auto known_pixel = camera_->Project(stabilized_from_camera_.transpose() * known, &jacobian);
  if (!known_pixel || !IsUsable(pixel)) return std::nullopt;
  const Eigen::Vector3d step = AxesOfPixels(jacobian) * (pixel.cast<double>() - *known_pixel);
  return (known + stabilized_from_camera_ * step).normalized();
}

// Zero where the camera's model does not hold, which makes any alignment fail.
Camera::Jacobian CameraImage::PixelByBearing(const Eigen::Vector3d& bearing) const {
  Camera::Jacobian jacobian;
  if (!camera_->Project(stabilized_from_camera_.transpose() * bearing, &jacobian)) {
    jacobian.setZero();
  }
  return jacobian * stabilized_from_camera_.transpose();
}

Eigen::Matrix2f CameraImage::Shape(const Eigen::Vector3d& bearing, const PatchAxes& axes) const {
  return (PixelByBearing(bearing) * axes).cast<float>();
}

PatchAxes CameraImage::Axes(const Eigen::Vector3d& bearing, const Eigen::Matrix2f& shape) const {
  return AxesOfPixels(PixelByBearing(bearing)) * shape.cast<double>();
}

}  // namespace marvio
