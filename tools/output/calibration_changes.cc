#include "marvio/tools/output/calibration_changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace marvio {
namespace {

constexpr double kFarSigmas = 3;
constexpr double kFarNoiseRatio = 3;
constexpr double kFastestRollingShutter = 0.002;  // s
constexpr double kDegreesInRadian = 180 / std::numbers::pi;

// The parameters that make up one thing in a user's words. Those not estimated are zero.
struct ParameterGroup {
  Eigen::ArrayXd value, sigma, given, given_sigma;

  [[nodiscard]] Eigen::VectorXd Change() const { return value - given; }
  [[nodiscard]] bool MovedFar() const {
    return ((value - given).abs() > kFarSigmas * given_sigma).any();
  }
};

ParameterGroup FindGroup(const LearnedCalibration& learned, const std::string& prefix,
                         std::initializer_list<const char*> names) {
  const Eigen::ArrayXd zero = Eigen::ArrayXd::Zero(std::ssize(names));
  ParameterGroup group{zero, zero, zero, zero};
  for (int i = 0; i < zero.size(); ++i) {
    const auto found = std::ranges::find(learned.parameters, prefix + names.begin()[i],
                                         &CalibrationParameter::name);
    if (found == learned.parameters.end()) continue;
    group.value[i] = found->value;
    group.sigma[i] = found->sigma;
    group.given[i] = found->given;
    group.given_sigma[i] = found->given_sigma;
  }
  return group;
}

// What both lenses share is said once.
void DescribeLenses(const LearnedCalibration& learned, std::vector<std::string>& phrases) {
  const bool is_stereo = FindGroup(learned, "cam1_", {"fx"}).given[0] != 0;
  const auto add = [&](std::initializer_list<const char*> names, const auto& describe) {
    const auto phrase_of = [&](const char* camera) {
      const ParameterGroup group = FindGroup(learned, camera, names);
      return group.MovedFar() ? describe(group) : std::string();
    };
    const std::string first = phrase_of("cam0_");
    const std::string second = phrase_of("cam1_");
    const bool differ = is_stereo && first != second;
    if (!first.empty()) phrases.push_back(differ ? "cam0's " + first : first);
    if (!second.empty() && differ) phrases.push_back("cam1's " + second);
  };
  add({"fx", "fy"}, [](const ParameterGroup& focal) {
    return fmt::format("focal length {:+.1f}%", 100 * focal.Change().sum() / focal.given.sum());
  });
  add({"cx", "cy"}, [](const ParameterGroup& centre) {
    return fmt::format("image centre {:.0f} px off", centre.Change().norm());
  });
  add({"d1", "d2", "d3", "d4"},
      [](const ParameterGroup&) { return std::string("lens distortion"); });
}

// The second camera counts relative to the first, which is known far better than either's pose.
void DescribeMounts(const LearnedCalibration& learned, const OnlineCalibrationOptions& options,
                    std::vector<std::string>& phrases) {
  const ParameterGroup position = FindGroup(learned, "cam0_", {"x", "y", "z"});
  const ParameterGroup turn = FindGroup(learned, "cam0_", {"rx", "ry", "rz"});
  if (turn.MovedFar()) {
    phrases.push_back(
        fmt::format("camera rotation {:.1f} degrees off", kDegreesInRadian * turn.Change().norm()));
  }
  if (position.MovedFar()) {
    phrases.push_back(fmt::format("camera position {:.0f} mm off", 1e3 * position.Change().norm()));
  }
  const ParameterGroup second = FindGroup(learned, "cam1_", {"x", "y", "z"});
  const double given = (second.given - position.given).matrix().norm();
  if (second.given_sigma.isZero(0) || given == 0) return;
  const double growth = (second.value - position.value).matrix().norm() - given;
  if (std::abs(growth) >
      kFarSigmas * std::hypot(options.stereo_position_sigma, options.baseline_sigma * given)) {
    phrases.push_back(fmt::format("stereo baseline {:+.1f}%", 100 * growth / given));
  }
  const Eigen::VectorXd twist =
      FindGroup(learned, "cam1_", {"rx", "ry", "rz"}).Change() - turn.Change();
  if (twist.cwiseAbs().maxCoeff() > kFarSigmas * options.stereo_rotation_sigma) {
    phrases.push_back(
        fmt::format("stereo rotation {:.1f} degrees off", kDegreesInRadian * twist.norm()));
  }
}

void DescribeTiming(const LearnedCalibration& learned, std::vector<std::string>& phrases) {
  if (const ParameterGroup offset = FindGroup(learned, "", {"time_offset"}); offset.MovedFar()) {
    phrases.push_back(fmt::format("time offset {:+.1f} ms", 1e3 * offset.Change()[0]));
  }
  if (const ParameterGroup drift = FindGroup(learned, "", {"clock_drift"}); drift.MovedFar()) {
    phrases.push_back(fmt::format("clock drift {:+.0f} ppm", 1e6 * drift.Change()[0]));
  }
  const ParameterGroup readout = FindGroup(learned, "", {"readout"});
  const bool is_rolling =
      std::abs(readout.value[0]) > std::max(kFastestRollingShutter, kFarSigmas * readout.sigma[0]);
  const bool was_rolling = std::abs(readout.given[0]) > kFastestRollingShutter;
  if (readout.MovedFar() || (is_rolling && !was_rolling)) {
    phrases.push_back(fmt::format("rolling shutter {:.0f} ms", 1e3 * readout.value[0]));
    if (was_rolling) phrases.back() += fmt::format(" (given {:.0f})", 1e3 * readout.given[0]);
  }
}

void DescribeImuAxes(const LearnedCalibration& learned, const char* prefix, const char* sensor,
                     std::vector<std::string>& phrases) {
  if (const ParameterGroup scale = FindGroup(learned, prefix, {"xx", "yy", "zz"});
      scale.MovedFar()) {
    int axis = 0;
    scale.Change().cwiseAbs().maxCoeff(&axis);
    // The parameter undoes the error, so it falls for a sensor that reads too much.
    phrases.push_back(
        fmt::format("{} scale {:+.1f}%", sensor, -100 * scale.Change()[axis] / scale.value[axis]));
  }
  const ParameterGroup lean = FindGroup(learned, prefix, {"xy", "xz", "yx", "yz", "zx", "zy"});
  if (lean.MovedFar()) {
    phrases.push_back(fmt::format("{} axes {:.1f} degrees off", sensor,
                                  kDegreesInRadian * lean.Change().cwiseAbs().maxCoeff()));
  }
}

// The estimator starts from a multiple of the file's figures, and staying there is no news.
void DescribeNoise(const std::array<double, kNoiseNames.size()>& noise, const ImuNoise& given,
                   const OdometryOptions& options, std::vector<std::string>& phrases) {
  const auto is_far = [](double a, double b) { return std::max(a / b, b / a) > kFarNoiseRatio; };
  const auto [gyro, accel, gyro_walk, accel_walk, pixel] = noise;
  const ImuNoise start = options.imu.InMotion(given);
  const auto add = [&](const char* what, double figure, double ImuNoise::* member) {
    if (!is_far(figure, start.*member) || !is_far(figure, given.*member)) return;
    const double ratio = figure / given.*member;
    phrases.push_back(ratio > 1 ? fmt::format("{} {:.0f} times the file's", what, ratio)
                                : fmt::format("{} 1/{:.0f} of the file's", what, 1 / ratio));
  };
  add("gyroscope noise", gyro, &ImuNoise::gyro_density);
  add("accelerometer noise", accel, &ImuNoise::accel_density);
  add("gyroscope random walk", gyro_walk, &ImuNoise::gyro_random_walk);
  add("accelerometer random walk", accel_walk, &ImuNoise::accel_random_walk);
  if (is_far(pixel, options.vision.pixel_noise)) {
    phrases.push_back(fmt::format("feature noise {:.2f} px", pixel));
  }
}

}  // namespace

std::vector<std::string> DescribeChanges(const LearnedCalibration& learned,
                                         const ImuNoise& given_noise,
                                         const OdometryOptions& options) {
  std::vector<std::string> phrases;
  DescribeLenses(learned, phrases);
  DescribeMounts(learned, options.online_calibration, phrases);
  DescribeTiming(learned, phrases);
  DescribeImuAxes(learned, "gyro_", "gyroscope", phrases);
  DescribeImuAxes(learned, "accel_", "accelerometer", phrases);
  if (learned.noise) DescribeNoise(*learned.noise, given_noise, options, phrases);
  return phrases;
}

}  // namespace marvio
