#pragma once

#include <Eigen/Geometry>
#include <span>
#include <vector>

#include "marvio/config/calibration/calibration_checks.h"
#include "marvio/config/calibration_file.h"
#include "marvio/config/yaml/yaml_node.h"

// The reader of each calibration format, and the values that the formats have in common.

namespace marvio {

// Of any format below.
bool IsCalibrationFile(const YamlNode& root);

bool IsAslFile(const YamlNode& root);
// All of a rig's files at once, because the IMU's says where it sits in the cameras' body frame.
CalibrationParts ReadAslFiles(const std::vector<YamlNode>& files);

bool IsKalibrFile(const YamlNode& root);
CalibrationParts ReadKalibrFile(const YamlNode& root);
// The noise that FormatCamchain() puts under cam0, if there is any. An IMU's own file overrules it.
CalibrationParts ReadNoiseInCamchain(const YamlNode& root);

bool IsVinsFile(const YamlNode& root);
CalibrationParts ReadVinsFile(const YamlNode& root);

// OpenVINS's estimator_config.yaml. The files that it names are Kalibr's.
bool IsOpenVinsFile(const YamlNode& root);
CalibrationParts ReadOpenVinsFile(const YamlNode& root);

bool IsBasaltFile(const YamlNode& root);
CalibrationParts ReadBasaltFile(const YamlNode& root);

bool IsOkvisFile(const YamlNode& root);
CalibrationParts ReadOkvisFile(const YamlNode& root);
const YamlNode& OkvisImuSection(const YamlNode& root);

bool IsOrbSlamFile(const YamlNode& root);
CalibrationParts ReadOrbSlamFile(const YamlNode& root);

bool IsCameraInfoFile(const YamlNode& root);
// All of a rig's files at once, because it takes both to place the second camera.
CalibrationParts ReadCameraInfoFiles(const std::vector<YamlNode>& files);

// Parts that have only the file's name and the parser's notes.
CalibrationParts EmptyPartsOf(const YamlNode& root);
// The file whose name is the value of `node`.
YamlNode ReadNamedFile(const YamlNode& node);

// From a list of rows, a flat list, or OpenCV's map of rows, cols and data.
Eigen::MatrixXd ReadMatrix(const YamlNode& node, int rows, int cols);
// The same, into as many numbers as the matrix has.
void ReadRowMajor(const YamlNode& node, int rows, std::span<double> entries);
// The numbers of a matrix of any size, row by row.
std::vector<double> ReadEntries(const YamlNode& node);

// These mend the rounding of a printed rotation and refuse anything further from one.
Eigen::Matrix3d ReadRotation(const YamlNode& node);
Eigen::Isometry3d ReadTransform(const YamlNode& node, int rows = 4);  // 3 without [0, 0, 0, 1]
Eigen::Vector3d ReadTranslation(const YamlNode& node);

// In seconds.
double ReadTimeOffset(const YamlNode& node, double units_in_a_second = 1);
double ReadClockDrift(const YamlNode& node);
// In seconds. `node` gives the time of one of so many equal `steps`.
double ReadReadout(const YamlNode& node, int steps = 1);
double ReadNoiseFigure(const YamlNode& node);
// The figures of VINS, Basalt and OKVIS are tuned for flight, and a Calibration's are for rest.
// This takes the default factors out, so that the estimator, with them, starts from the figures as
// they were tuned. The white noise and the random walk are further divided as given.
ImuNoise NoiseAtRest(const ImuNoise& tuned, double white_divisor = 1, double walk_divisor = 1);

// Takes `mask` and `mask_hides` from a camera's description, in any format.
void ReadMaskKeys(const YamlNode& description, CalibratedCamera& camera);
// Empty if `map` names no topic under that key.
std::string ReadTopic(const YamlNode& map, std::string_view key);

// From [width, height].
void ReadResolution(const YamlNode& node, CameraIntrinsics& lens);
// From a model's name and a list of its coefficients; see SetDistortion().
void ReadDistortion(const YamlNode& model, const YamlNode& coefficients, CameraIntrinsics& lens);

// ASL and Kalibr share their keys for the noise and the lens.
ImuNoise ReadNoiseDensities(const YamlNode& imu);
CalibratedCamera ReadLens(const YamlNode& camera, const char* distortion_key);
// Takes `readout_time` or Kalibr's `line_delay` from the description of the last camera in `parts`.
void ReadShutter(const YamlNode& camera, CalibrationParts& parts);
ImuIntrinsics ReadImuIntrinsics(const YamlNode& imu, std::vector<std::string>& notes);

// YAML that reads back to the same bits.
std::string FormatReal(double number);
std::string FormatList(const std::vector<double>& numbers);
std::string FormatMatrix(const char* key, const Eigen::MatrixXd& matrix, const std::string& indent);
std::string FormatLens(const CameraIntrinsics& lens, const char* indent,
                       const char* distortion_key);
std::string FormatNoiseDensities(const ImuNoise& noise, const char* indent);
// Empty for an IMU without errors.
std::string FormatImuIntrinsics(const ImuIntrinsics& intrinsics, const std::string& indent);

}  // namespace marvio
