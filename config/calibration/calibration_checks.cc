#include "marvio/config/calibration/calibration_checks.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

constexpr int kMaxImageSide = 8192;
constexpr double kMaxLeverArm = 10;  // m

constexpr auto kRadialTangentialNames = std::to_array<std::string_view>(
    {"radtan", "radial-tangential", "radialtangential", "plumb_bob", "rational_polynomial",
     "radtan8", "radialtangential8", "plumb_bob8"});
constexpr auto kEquidistantNames =
    std::to_array<std::string_view>({"equidistant", "fisheye", "kannala_brandt"});

// OpenCV's lists go on with the thin prism and the tilt.
std::size_t CountRadialTangential(std::span<const double> coefficients, const InputPlace& place) {
  const std::size_t count = coefficients.size();
  if (!std::ranges::contains(std::array{4UZ, 5UZ, 8UZ, 12UZ, 14UZ}, count)) {
    place.Fail(fmt::format("expected 4, 5 or 8 distortion coefficients, found {}", count));
  }
  // A decimal comma makes two whole numbers of one, and may leave a count that is allowed.
  const auto is_split = [](double whole, double decimals) {
    return whole == std::round(whole) && decimals == std::round(decimals) && decimals > 1;
  };
  if (const auto split = std::ranges::adjacent_find(coefficients, is_split);
      split != coefficients.end()) {
    place.Fail(fmt::format(
        "{} is no distortion coefficient; write decimals with a point, not a comma", split[1]));
  }
  if (count > 8 && !AreAllZero(coefficients.subspan(8))) {
    place.Fail("OpenCV's thin prism and tilt are not supported; calibrate without them");
  }
  return std::min(count, 8UZ);
}

// The model is the same for w and -w. Kalibr takes it for a pinhole below this w.
void SetFieldOfView(CameraIntrinsics& lens) {
  constexpr double kLeastSquaredAngle = 1e-5;
  double& w = lens.distortion[0];
  w = w * w < kLeastSquaredAngle ? 0 : std::abs(w);
  if (w > 0) lens.model = CameraModel::kFieldOfView;
}

}  // namespace

std::string InputPlace::Message(std::string_view text) const { return name + std::string(text); }

void InputPlace::Fail(std::string_view cause) const { throw InputError("{}", Message(cause)); }

InputPlace PlaceOf(const YamlNode& node) { return {node.Message("")}; }

bool AreAllZero(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return number == 0; });
}

Eigen::Matrix3d MendRotation(Eigen::Matrix3d matrix, const InputPlace& place) {
  const auto defect = [&] {
    return (matrix.transpose() * matrix - Eigen::Matrix3d::Identity()).norm();
  };
  // This passes a rotation that was typed with two decimals.
  if (!(defect() < 0.025)) {
    place.Fail("not a rotation: its columns are not perpendicular and of unit length");
  }
  if (matrix.determinant() < 0) place.Fail("not a rotation but a reflection: one axis is flipped");
  // Newton's iteration for the nearest rotation. It leaves alone one that marvio wrote.
  while (defect() > 1e-14) matrix = 1.5 * matrix - 0.5 * matrix * matrix.transpose() * matrix;
  return matrix;
}

Eigen::Vector3d CheckedTranslation(const Eigen::Vector3d& translation, const InputPlace& place) {
  if (!translation.allFinite()) place.Fail("the translation is not finite");
  if (translation.norm() > kMaxLeverArm) {
    place.Fail(fmt::format("a translation of {:.4g} m is over the limit of {} m; is it in mm?",
                           translation.norm(), kMaxLeverArm));
  }
  return translation;
}

void CheckSensorAxes(const Eigen::Matrix3d& axes, const InputPlace& place,
                     std::string_view flawless) {
  if (!((axes.transpose() * axes - Eigen::Matrix3d::Identity()).norm() < 1)) {
    place.Fail(fmt::format(
        "not a sensor's axes, which are nearly perpendicular and of nearly unit scale; an IMU "
        "without errors has {} here",
        flawless));
  }
  if (axes.determinant() < 0) place.Fail("a reflection: one axis is flipped");
}

void SetDistortion(std::string_view name, std::span<const double> coefficients,
                   const InputPlace& name_place, const InputPlace& coefficients_place,
                   CameraIntrinsics& lens) {
  const std::string model = Lowercase(name);
  const bool is_pinhole = lens.model == CameraModel::kPinhole;
  std::size_t count = 0;
  if (std::ranges::contains(kRadialTangentialNames, model) &&
      (is_pinhole || lens.model == CameraModel::kUnified)) {
    count = CountRadialTangential(coefficients, coefficients_place);
  } else if (std::ranges::contains(kEquidistantNames, model) && is_pinhole) {
    lens.model = CameraModel::kEquidistant;
    count = 4;
  } else if (model == "fov" && is_pinhole) {
    count = 1;
  } else if (model != "none") {
    name_place.Fail(Quoted(name) +
                    " is not supported; use none, radtan or rational_polynomial (pinhole, omni), "
                    "or equidistant or fov (pinhole)");
  }
  if (coefficients.size() < count || !AreAllZero(coefficients.subspan(count))) {
    coefficients_place.Fail(fmt::format("{} has {} distortion coefficients, not {}", model, count,
                                        coefficients.size()));
  }
  std::ranges::copy(coefficients.first(count), lens.distortion.begin());
  if (model == "fov") SetFieldOfView(lens);
}

void CheckIntrinsics(const CameraIntrinsics& intrinsics, const InputPlace& place) {
  const int width = intrinsics.width;
  const int height = intrinsics.height;
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxImageSide) {
    place.Fail(fmt::format("an image of {}x{} is outside the limit of 1 to {} pixels a side", width,
                           height, kMaxImageSide));
  }
  if (intrinsics.cx < 0 || intrinsics.cx > width || intrinsics.cy < 0 || intrinsics.cy > height) {
    place.Fail(fmt::format("the principal point ({}, {}) is outside the image of {}x{}",
                           intrinsics.cx, intrinsics.cy, width, height));
  }
  try {
    MakeCamera(intrinsics);
  } catch (const std::invalid_argument& error) {
    place.Fail(error.what());
  }
}

}  // namespace marvio
