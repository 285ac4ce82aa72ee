// Writes the values that the calibration formats have in common.

#include <fmt/core.h>

#include <algorithm>

#include "marvio/config/calibration/calibration_formats.h"

namespace marvio {
namespace {

struct KalibrLensForm {
  const char* camera_model;
  std::vector<double> leading_intrinsics;  // that come before fx fy cx cy
  const char* distortion_model;
  int coefficient_count;
};

// Kalibr itself has neither k3 nor the rational model, which goes by its name in ROS.
KalibrLensForm KalibrFormOf(const CameraIntrinsics& lens) {
  const bool is_rational = !AreAllZero(std::span(lens.distortion).subspan<5>());
  const char* const radtan = is_rational ? "rational_polynomial" : "radtan";
  const int count = is_rational ? 8 : lens.distortion[4] != 0 ? 5 : 4;
  switch (lens.model) {
    case CameraModel::kPinhole:
      break;
    case CameraModel::kEquidistant:
      return {"pinhole", {}, "equidistant", 4};
    case CameraModel::kUnified:
      return {"omni", {lens.xi}, radtan, count};
    case CameraModel::kDoubleSphere:
      return {"ds", {lens.xi, lens.alpha}, "none", 0};
    case CameraModel::kExtendedUnified:
      return {"eucm", {lens.alpha, lens.beta}, "none", 0};
    case CameraModel::kFieldOfView:
      return {"pinhole", {}, "fov", 1};
  }
  return {"pinhole", {}, radtan, count};
}

}  // namespace

// Python's YAML reader, which Kalibr uses, takes 1e-05 for a string, and 1.0e-05 for a number.
std::string FormatReal(double number) {
  std::string text = fmt::format("{}", number);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string FormatList(const std::vector<double>& numbers) {
  std::string list;
  for (const double number : numbers) list += (list.empty() ? "" : ", ") + FormatReal(number);
  return fmt::format("[{}]", list);
}

std::string FormatMatrix(const char* key, const Eigen::MatrixXd& matrix,
                         const std::string& indent) {
  std::string yaml = fmt::format("{}{}:\n", indent, key);
  for (const auto& row : matrix.rowwise()) {
    yaml += fmt::format("{}- {}\n", indent, FormatList({row.begin(), row.end()}));
  }
  return yaml;
}

std::string FormatLens(const CameraIntrinsics& lens, const char* indent,
                       const char* distortion_key) {
  auto [model, intrinsics, distortion_model, count] = KalibrFormOf(lens);
  intrinsics.insert(intrinsics.end(), {lens.fx, lens.fy, lens.cx, lens.cy});
  const std::vector<double> distortion(lens.distortion.begin(), lens.distortion.begin() + count);
  return fmt::format(
      "{0}camera_model: {1}\n{0}intrinsics: {2}\n{0}distortion_model: {3}\n{0}{4}: {5}\n"
      "{0}resolution: [{6}, {7}]\n",
      indent, model, FormatList(intrinsics), distortion_model, distortion_key,
      FormatList(distortion), lens.width, lens.height);
}

std::string FormatNoiseDensities(const ImuNoise& noise, const char* indent) {
  return fmt::format(
      "{0}gyroscope_noise_density: {1}\n{0}accelerometer_noise_density: {2}\n"
      "{0}gyroscope_random_walk: {3}\n{0}accelerometer_random_walk: {4}\n",
      indent, FormatReal(noise.gyro_density), FormatReal(noise.accel_density),
      FormatReal(noise.gyro_random_walk), FormatReal(noise.accel_random_walk));
}

}  // namespace marvio
