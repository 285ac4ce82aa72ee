// Reads the values that the calibration formats have in common.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/estimator/options.h"

namespace marvio {
namespace {

constexpr double kMaxTimeOffset = 1.2;  // s; a run may find, and save, a little over a second
constexpr double kMaxClockDrift = 0.01;
constexpr double kMaxReadout = 0.2;  // s

bool IsListOfRows(const YamlNode& node) {
  return node.kind == YamlNode::Kind::kList && !node.children.empty() &&
         node.children[0].kind == YamlNode::Kind::kList;
}

void ReadProjection(const YamlNode& camera, CameraIntrinsics& lens) {
  const YamlNode& model = camera.At("camera_model");
  const std::string name = Lowercase(model.Text());
  std::vector<double> numbers;
  if (name == "pinhole") {
    numbers = camera.At("intrinsics").Numbers(4);
  } else if (name == "omni") {
    numbers = camera.At("intrinsics").Numbers(5);
    lens.model = CameraModel::kUnified;
    lens.xi = numbers[0];
  } else if (name == "ds") {
    numbers = camera.At("intrinsics").Numbers(6);
    lens.model = CameraModel::kDoubleSphere;
    lens.xi = numbers[0];
    lens.alpha = numbers[1];
  } else if (name == "eucm") {
    numbers = camera.At("intrinsics").Numbers(6);
    lens.model = CameraModel::kExtendedUnified;
    lens.alpha = numbers[0];
    lens.beta = numbers[1];
  } else {
    model.Fail(Quoted(model.scalar) + " is not supported; use pinhole, omni, ds or eucm");
  }
  const auto pinhole = numbers.end() - 4;
  lens.fx = pinhole[0];
  lens.fy = pinhole[1];
  lens.cx = pinhole[2];
  lens.cy = pinhole[3];
}

}  // namespace

CalibrationParts EmptyPartsOf(const YamlNode& root) {
  CalibrationParts parts;
  parts.camera_file = *root.file;
  parts.notes = root.notes;
  return parts;
}

YamlNode ReadNamedFile(const YamlNode& node) {
  if (std::error_code error; !std::filesystem::is_regular_file(node.Path(), error)) {
    node.Fail(Quoted(node.scalar) + " is not a file in this config's folder");
  }
  return ReadYamlFile(node.Path());
}

std::vector<double> ReadEntries(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::kMap) {
    YamlNode data = node.At("data");
    data.key = node.key;
    return data.Numbers();
  }
  if (!IsListOfRows(node)) return node.Numbers();
  std::vector<double> numbers;
  for (const YamlNode& row : node.children) numbers.append_range(row.Numbers());
  return numbers;
}

void ReadRowMajor(const YamlNode& node, int rows, std::span<double> entries) {
  if (IsListOfRows(node)) {
    if (std::ssize(node.children) != rows) {
      node.Fail(fmt::format("expected {} rows, found {}", rows, node.children.size()));
    }
    for (const YamlNode& row : node.children) std::ignore = row.Numbers(entries.size() / rows);
  }
  const std::vector<double> numbers = ReadEntries(node);
  if (numbers.size() != entries.size()) {
    node.Fail(fmt::format("expected {} numbers, found {}", entries.size(), numbers.size()));
  }
  std::ranges::copy(numbers, entries.begin());
}

Eigen::MatrixXd ReadMatrix(const YamlNode& node, int rows, int cols) {
  Eigen::MatrixXd transposed(cols, rows);
  ReadRowMajor(node, rows, std::span(transposed.data(), transposed.size()));
  return transposed.transpose();
}

Eigen::Matrix3d ReadRotation(const YamlNode& node) {
  return MendRotation(ReadMatrix(node, 3, 3), PlaceOf(node));
}

Eigen::Vector3d ReadTranslation(const YamlNode& node) {
  return CheckedTranslation(ReadMatrix(node, 3, 1), PlaceOf(node));
}

Eigen::Isometry3d ReadTransform(const YamlNode& node, int rows) {
  Eigen::Matrix4d matrix = Eigen::Matrix4d::Identity();
  matrix.topRows(rows) = ReadMatrix(node, rows, 4);
  if ((matrix.row(3) - Eigen::RowVector4d::UnitW()).norm() > 1e-9) {
    node.Fail("the last row is not [0, 0, 0, 1]; is the matrix transposed?");
  }
  Eigen::Isometry3d transform = Eigen::Isometry3d::Identity();
  transform.linear() = MendRotation(matrix.topLeftCorner<3, 3>(), PlaceOf(node));
  transform.translation() = CheckedTranslation(matrix.topRightCorner<3, 1>(), PlaceOf(node));
  return transform;
}

double ReadTimeOffset(const YamlNode& node, double units_in_a_second) {
  const double offset = node.Number() / units_in_a_second;
  if (std::abs(offset) > kMaxTimeOffset) {
    node.Fail(fmt::format("{} s is over the limit of {} s{}", offset, kMaxTimeOffset,
                          units_in_a_second == 1 ? "; is it in ms?" : ""));
  }
  return offset;
}

double ReadClockDrift(const YamlNode& node) {
  if (std::abs(node.Number()) >= kMaxClockDrift) {
    node.Fail(fmt::format("must be under {} s in each second; is it in ppm?", kMaxClockDrift));
  }
  return node.Number();
}

double ReadReadout(const YamlNode& node, int steps) {
  const double readout = steps * node.Number();
  if (std::abs(readout) >= kMaxReadout) {
    node.Fail(fmt::format(
        "a readout time of {:.4g} s is not under the limit of {} s; give this in seconds", readout,
        kMaxReadout));
  }
  return readout;
}

double ReadNoiseFigure(const YamlNode& node) {
  if (node.Number() < 1e-12 || node.Number() > 100) {
    node.Fail(Quoted(node.scalar) + " is no noise figure; it must be from 1e-12 to 100");
  }
  return node.Number();
}

ImuNoise NoiseAtRest(const ImuNoise& tuned, double white_divisor, double walk_divisor) {
  const ImuNoise factors = ImuOptions().InMotion({1, 1, 1, 1});
  return {tuned.gyro_density / (white_divisor * factors.gyro_density),
          tuned.accel_density / (white_divisor * factors.accel_density),
          tuned.gyro_random_walk / (walk_divisor * factors.gyro_random_walk),
          tuned.accel_random_walk / (walk_divisor * factors.accel_random_walk)};
}

void ReadMaskKeys(const YamlNode& description, CalibratedCamera& camera) {
  if (const YamlNode* mask = description.Find("mask")) camera.mask_file = mask->Path();
  const YamlNode* hides = description.Find("mask_hides");
  if (hides == nullptr) return;
  const std::string color = Lowercase(hides->Text());
  if (color != "black" && color != "white") hides->Fail("must be black or white");
  camera.mask_hides = color == "black" ? MaskColor::kBlack : MaskColor::kWhite;
}

// A topic is only passed on, so unlike Find() this refuses nothing.
std::string ReadTopic(const YamlNode& map, std::string_view key) {
  for (const YamlNode& child : map.children) {
    if (child.key == key) return child.scalar;
  }
  return "";
}

ImuNoise ReadNoiseDensities(const YamlNode& imu) {
  return {ReadNoiseFigure(imu.At("gyroscope_noise_density")),
          ReadNoiseFigure(imu.At("accelerometer_noise_density")),
          ReadNoiseFigure(imu.At("gyroscope_random_walk")),
          ReadNoiseFigure(imu.At("accelerometer_random_walk"))};
}

void ReadResolution(const YamlNode& node, CameraIntrinsics& lens) {
  if (node.Numbers().size() != 2) node.Fail("expected [width, height]");
  lens.width = node.children[0].Integer();
  lens.height = node.children[1].Integer();
}

void ReadDistortion(const YamlNode& model, const YamlNode& coefficients, CameraIntrinsics& lens) {
  SetDistortion(model.Text(), coefficients.Numbers(), PlaceOf(model), PlaceOf(coefficients), lens);
}

CalibratedCamera ReadLens(const YamlNode& camera, const char* distortion_key) {
  CalibratedCamera result;
  CameraIntrinsics& lens = result.camera.intrinsics;
  ReadResolution(camera.At("resolution"), lens);
  ReadProjection(camera, lens);
  ReadDistortion(camera.At("distortion_model"), camera.At(distortion_key), lens);
  CheckIntrinsics(lens, PlaceOf(camera));
  ReadMaskKeys(camera, result);
  result.topic = ReadTopic(camera, "rostopic");
  return result;
}

void ReadShutter(const YamlNode& camera, CalibrationParts& parts) {
  const int rows = parts.cameras.back().camera.intrinsics.height;
  for (const auto& [key, steps] : {std::pair("readout_time", 1), {"line_delay", rows - 1}}) {
    const YamlNode* node = camera.Find(key);
    if (node == nullptr) continue;
    const double readout = ReadReadout(*node, steps);
    if (!parts.readout) parts.readout = readout;
    if (std::abs(readout - *parts.readout) > 1e-3) {
      parts.notes.push_back(node->Message(fmt::format(
          "differs from the rig's first readout time, {:.4g} s, which is used", *parts.readout)));
    }
  }
}

}  // namespace marvio
