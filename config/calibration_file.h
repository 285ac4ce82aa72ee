#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "marvio/config/yaml_node.h"
#include "marvio/estimator/calibration.h"

namespace marvio {

struct CalibratedCamera {
  RigCamera camera;
  std::filesystem::path mask_file;  // not read here; empty for none
};

// As much of a Calibration as some files gave. Most tools spread it over several.
struct CalibrationParts {
  std::vector<CalibratedCamera> cameras;
  std::filesystem::path camera_file;  // that gave the first
  double time_offset = 0;             // comes with the cameras
  std::optional<ImuNoise> imu_noise;
  bool noise_is_per_sample = false;  // as VINS gives it, until ConvertNoiseToDensity()
  std::vector<std::string> notes;    // what the user should know about how the files were read

  // Takes the cameras and the noise from `other` where these parts have none.
  void FillFrom(const CalibrationParts& other);

  void ConvertNoiseToDensity(double imu_rate);

  // Without noise figures it has ImuNoise's defaults. Throws InputError if there is no camera.
  [[nodiscard]] Calibration ToCalibration() const;
};

// Reads any mix of ASL (EuRoC's sensor.yaml, in the cameras' order), Kalibr, OpenVINS, VINS-Mono
// and VINS-Fusion files, told apart by their keys. Throws InputError.
CalibrationParts LoadCalibration(const std::vector<std::filesystem::path>& files);
CalibrationParts ReadCalibration(const std::vector<YamlNode>& files);

// A Kalibr camchain with the noise under imu0, which LoadCalibration() reads back to the same bits.
std::string FormatKalibr(const CalibrationParts& parts);
// The same of a whole calibration. `mask_files` has one entry for each camera, or none.
std::string FormatCalibration(const Calibration& calibration,
                              const std::vector<std::filesystem::path>& mask_files = {});

// EuRoC's sensor.yaml files, with the IMU as the body. Rates are in Hz.
std::string FormatAslCamera(const RigCamera& camera, double rate);
std::string FormatAslImu(const ImuNoise& noise, double rate);

}  // namespace marvio
