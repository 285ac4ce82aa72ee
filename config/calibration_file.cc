#include "marvio/config/calibration_file.h"

#include <cmath>
#include <map>
#include <utility>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/calibration/mask_file.h"
#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// A format's files are read either one by one or as a set.
struct CalibrationFormat {
  bool (*matches)(const YamlNode& root);
  CalibrationParts (*read_file)(const YamlNode& root) = nullptr;
  CalibrationParts (*read_set)(const std::vector<YamlNode>& files) = nullptr;
};

constexpr auto kCalibrationFormats = std::to_array<CalibrationFormat>({
    {.matches = IsAslFile, .read_set = ReadAslFiles},
    {.matches = IsKalibrFile, .read_file = ReadKalibrFile},
    {.matches = IsVinsFile, .read_file = ReadVinsFile},
    {.matches = IsOpenVinsFile, .read_file = ReadOpenVinsFile},
    {.matches = IsBasaltFile, .read_file = ReadBasaltFile},
    {.matches = IsOkvisFile, .read_file = ReadOkvisFile},
    {.matches = IsOrbSlamFile, .read_file = ReadOrbSlamFile},
    {.matches = IsCameraInfoFile, .read_set = ReadCameraInfoFiles},
});

// The first that matches, or null.
const CalibrationFormat* FormatOf(const YamlNode& root) {
  for (const CalibrationFormat& format : kCalibrationFormats) {
    if (format.matches(root)) return &format;
  }
  return nullptr;
}

void AddParts(const CalibrationParts& more, const YamlNode& source, CalibrationParts& parts) {
  if (!more.cameras.empty() && !parts.cameras.empty()) {
    source.Fail("another calibration file describes the cameras too; give only one of them");
  }
  if (more.imu_noise && parts.imu_noise) {
    source.Fail("another calibration file has the IMU's noise too; give only one of them");
  }
  if (more.cameras.size() > kMaxCameras) source.Fail("a third camera; marvio takes one or two");
  parts.FillFrom(more);
}

}  // namespace

void CalibrationParts::FillFrom(const CalibrationParts& other) {
  const bool takes_cameras = cameras.empty() && !other.cameras.empty();
  const bool takes_noise = !imu_noise && other.imu_noise;
  if (takes_cameras) {
    cameras = other.cameras;
    camera_file = other.camera_file;
    time_offset = other.time_offset;
    clock_drift = other.clock_drift;
    readout = other.readout;
  }
  if (takes_noise) {
    imu_noise = other.imu_noise;
    noise_is_per_sample = other.noise_is_per_sample;
    imu_intrinsics = other.imu_intrinsics;
    imu_topic = other.imu_topic;
  }
  if (takes_cameras || takes_noise) {
    notes.insert(notes.end(), other.notes.begin(), other.notes.end());
  }
}

void CalibrationParts::TakeValuesFrom(const Calibration& calibration) {
  cameras.resize(calibration.cameras.size());
  for (std::size_t i = 0; i < cameras.size(); ++i) cameras[i].camera = calibration.cameras[i];
  time_offset = calibration.time_offset;
  clock_drift = calibration.clock_drift;
  readout = calibration.readout;
  imu_intrinsics = calibration.imu_intrinsics;
  imu_noise = calibration.imu_noise;
  noise_is_per_sample = false;
}

void CalibrationParts::ConvertNoiseToDensity(double imu_rate) {
  if (!std::exchange(noise_is_per_sample, false)) return;
  // VINS averages the samples at the two ends of each step, and takes their noise for independent
  // of the next step's. That halves the variance of the white noise, but not of the random walk.
  imu_noise = NoiseAtRest(*imu_noise, std::sqrt(2 * imu_rate), std::sqrt(imu_rate));
}

Calibration CalibrationParts::ToCalibration(std::vector<std::string>* mask_notes) const {
  if (cameras.empty()) throw InputError("the calibration describes no camera");
  if (noise_is_per_sample) throw std::logic_error("call ConvertNoiseToDensity() first");
  Calibration calibration{{},      time_offset, imu_noise.value_or(ImuNoise()), imu_intrinsics,
                          readout, clock_drift};
  std::vector<std::string> unheard;
  for (const CalibratedCamera& each : cameras) {
    if (!each.fault.empty()) throw InputError("{}", each.fault);
    RigCamera& camera = calibration.cameras.emplace_back(each.camera);
    if (each.mask_file.empty()) continue;
    camera.mask = LoadMask(each, mask_notes != nullptr ? *mask_notes : unheard);
  }
  return calibration;
}

bool IsCalibrationFile(const YamlNode& root) { return FormatOf(root) != nullptr; }

CalibrationParts ReadCalibration(const std::vector<YamlNode>& files) {
  CalibrationParts parts;
  std::map<const CalibrationFormat*, std::vector<YamlNode>> sets;
  for (const YamlNode& file : files) {
    const CalibrationFormat* format = FormatOf(file);
    if (format == nullptr) {
      file.Fail(
          "not a calibration that marvio knows: it has no T_BS (EuRoC), cam0, imu0 or "
          "gyroscope_noise_density (Kalibr), acc_n (VINS), relative_config_imucam (OpenVINS), "
          "value0 (Basalt), list of cameras (OKVIS), Camera1.fx (ORB-SLAM3) or camera_matrix "
          "(ROS)");
    }
    if (format->read_file != nullptr) {
      AddParts(format->read_file(file), file, parts);
    } else {
      sets[format].push_back(file);
    }
  }
  for (const auto& [format, set] : sets) AddParts(format->read_set(set), set.back(), parts);
  for (const YamlNode& file : files) parts.FillFrom(ReadNoiseInCamchain(file));
  return parts;
}

CalibrationParts LoadCalibration(const std::vector<std::filesystem::path>& files) {
  std::vector<YamlNode> roots;
  roots.reserve(files.size());
  for (const std::filesystem::path& file : files) roots.push_back(ReadYamlFile(file));
  return ReadCalibration(roots);
}

}  // namespace marvio
