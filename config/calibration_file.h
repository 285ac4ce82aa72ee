#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "marvio/config/yaml/yaml_node.h"
#include "marvio/estimator/calibration.h"

namespace marvio {

enum class MaskColor : std::uint8_t { kNotGiven, kBlack, kWhite };

struct CalibratedCamera {
  RigCamera camera;
  std::filesystem::path mask_file;  // read by ToCalibration(); empty for none
  MaskColor mask_hides = MaskColor::kNotGiven;
  std::string topic{};  // in ROS; empty if no file names it
  std::string fault{};  // why ToCalibration() refuses this camera; a run may do without it
};

// As much of a Calibration as some files gave. Most tools spread it over several.
struct CalibrationParts {
  std::vector<CalibratedCamera> cameras;
  std::filesystem::path camera_file;  // that gave the first
  // These three come with the cameras.
  double time_offset = 0;
  double clock_drift = 0;
  std::optional<double> readout;
  std::optional<ImuNoise> imu_noise;
  bool noise_is_per_sample = false;  // as VINS gives it, until ConvertNoiseToDensity()
  ImuIntrinsics imu_intrinsics;      // come with the noise
  std::string imu_topic;             // comes with the noise; may be empty
  std::vector<std::string> notes;    // what the user should know about how the files were read

  // Takes the cameras and the noise from `other` where these parts have none.
  void FillFrom(const CalibrationParts& other);

  // Takes all that `calibration` holds, and keeps the names of the masks and topics.
  void TakeValuesFrom(const Calibration& calibration);

  // `imu_rate` is in Hz. Figures that are densities already stay as they are.
  void ConvertNoiseToDensity(double imu_rate);

  // Reads the masks, and adds to `mask_notes` what the user should know about them. Without noise
  // figures the result has ImuNoise's defaults. Throws InputError if there is no camera, if one has
  // a fault, or if its mask cannot be read.
  [[nodiscard]] Calibration ToCalibration(std::vector<std::string>* mask_notes = nullptr) const;
};

inline constexpr std::array kNoiseNames = {"gyro_noise", "accel_noise", "gyro_walk", "accel_walk",
                                           "pixel_noise"};

// What a run knows beyond its calibration's values. It is written for the reader, and not read
// back.
struct LearnedCalibration {
  std::vector<CalibrationParameter> parameters;
  std::optional<std::array<double, kNoiseNames.size()>>
      noise;  // ImuNoise's figures, then a feature's
};

// Reads any mix of ASL (EuRoC's sensor.yaml), Kalibr, OpenVINS, VINS-Mono, VINS-Fusion, Basalt,
// ORB-SLAM3, OKVIS and ROS camera_info files, told apart by their keys. Where each camera has a
// file of its own, give those in the cameras' order. Throws InputError.
CalibrationParts LoadCalibration(const std::vector<std::filesystem::path>& files);
CalibrationParts ReadCalibration(const std::vector<YamlNode>& files);

// LoadCalibration() reads each of the following back to the same bits.

// Kalibr's keys for the cameras, and for the noise under imu0, as in a config's `calibration:`.
std::string FormatKalibr(const CalibrationParts& parts);
// The two files that Kalibr itself reads. The camchain holds the noise too, where Kalibr does not
// look, so that it is a whole calibration for marvio. `rate` is in Hz.
std::string FormatCamchain(const CalibrationParts& parts, const LearnedCalibration& learned = {});
std::string FormatKalibrImu(const CalibrationParts& parts, double rate,
                            const LearnedCalibration& learned = {});
// The camchain of a whole calibration. `mask_files` has one entry for each camera, or none.
std::string FormatCalibration(const Calibration& calibration,
                              const std::vector<std::filesystem::path>& mask_files = {});

// EuRoC's sensor.yaml files, with the IMU as the body. Rates are in Hz.
std::string FormatAslCamera(const RigCamera& camera, double rate);
std::string FormatAslImu(const ImuNoise& noise, double rate);

}  // namespace marvio
