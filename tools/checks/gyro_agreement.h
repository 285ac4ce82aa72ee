#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/tools/checks/image_turn.h"

namespace marvio {

// The best fit of: gyroscope's rate (lag later) = imu_from_camera * image rate + bias.
// Rates are RMS in rad/s, and angles in radians.
struct GyroAgreement {
  int camera = 0;
  int turns = 0;
  double lag = 0;  // s, beyond the calibrated time offset
  Eigen::Matrix3d imu_from_camera = Eigen::Matrix3d::Identity();
  double motion = 0;    // how much the gyroscope's rate varies
  double residual = 0;  // how much of that the fit leaves

  double angle = 0;          // from the calibrated rotation
  double angle_sigma = 0;    // about that axis
  double weakest_sigma = 0;  // about the axis that the motion reveals least
  bool inverse_fits = false;
  bool mirror_fits = false;  // far better than any rotation
  bool gyro_is_far_faster = false;

  // The likely cause, if the data shows beyond doubt that something is wrong.
  [[nodiscard]] std::optional<std::string> Fault() const;
  // Whether that is worth a closer look.
  [[nodiscard]] bool Suspect() const;
  // Whether it shows beyond doubt that nothing is wrong.
  [[nodiscard]] bool Confirmed() const;
};

// Compares turns seen in the images with what the gyroscope measured.
class GyroComparison {
 public:
  // `imu` has two samples or more, and must outlive this.
  GyroComparison(std::span<const ImuSample> imu, const Calibration& calibration, int camera);

  // In the camera's frame, between two image stamps, if the calibration is right.
  [[nodiscard]] Eigen::Vector3d ExpectedRate(Nanoseconds begin, Nanoseconds end) const;

  // `turns` must not be empty.
  [[nodiscard]] GyroAgreement Compare(std::span<const ImageTurn> turns) const;

 private:
  [[nodiscard]] Eigen::Vector3d IntegralAt(Nanoseconds stamp) const;
  [[nodiscard]] Eigen::Vector3d MeanRate(Nanoseconds begin, Nanoseconds end, double lag) const;
  [[nodiscard]] GyroAgreement FitAt(std::span<const ImageTurn> turns, double lag) const;
  [[nodiscard]] GyroAgreement SearchLag(std::span<const ImageTurn> turns, double centre,
                                        double reach, double step) const;

  std::span<const ImuSample> imu_;
  std::vector<Eigen::Vector3d> integral_;  // of the rate, up to each sample
  int camera_;
  Eigen::Matrix3d calibrated_;  // imu_from_camera
  double time_offset_;
};

}  // namespace marvio
