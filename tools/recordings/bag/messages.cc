#include "marvio/tools/recordings/bag/messages.h"

#include <utility>

#include "marvio/tools/recordings/nav_sat_fix.h"

namespace marvio {
namespace {

// CDR begins with four bytes, of which the second gives the order of a number's bytes.
ByteReader FieldsOfMessage(std::string_view bytes, Serialization serialization) {
  if (serialization == Serialization::kRos1) return ByteReader(bytes);
  const std::string_view prefix = ByteReader(bytes).Take(4);
  if (prefix[0] != 0 || (prefix[1] != 0 && prefix[1] != 1)) throw BagDamage("it is not plain CDR");
  return ByteReader(bytes.substr(4), prefix[1] == 1 ? std::endian::little : std::endian::big, true);
}

}  // namespace

std::string ShortTypeName(std::string_view type) {
  std::string name(type);
  if (const std::size_t at = name.find("/msg/"); at != std::string::npos) name.erase(at, 4);
  return name;
}

MessageType MessageTypeNamed(std::string_view short_name) {
  using enum MessageType;
  constexpr std::pair<std::string_view, MessageType> kTypes[] = {
      {"sensor_msgs/Imu", kImu},
      {"sensor_msgs/Image", kImage},
      {"sensor_msgs/CompressedImage", kCompressedImage},
      {"sensor_msgs/CameraInfo", kCameraInfo},
      {"geometry_msgs/PoseStamped", kPose},
      {"geometry_msgs/PoseWithCovarianceStamped", kPose},
      {"geometry_msgs/TransformStamped", kPoseOfChild},
      {"nav_msgs/Odometry", kOdometry},
      {"sensor_msgs/NavSatFix", kNavSatFix}};
  for (const auto& [name, type] : kTypes) {
    if (name == short_name) return type;
  }
  return kOther;
}

MessageReader::MessageReader(std::string_view bytes, Serialization serialization)
    : fields_(FieldsOfMessage(bytes, serialization)) {
  if (serialization == Serialization::kRos1) fields_.Read<std::uint32_t>();  // a sequence number
  const Nanoseconds seconds = fields_.Read<std::uint32_t>();
  stamp_ = seconds * 1'000'000'000 + fields_.Read<std::uint32_t>();
  // ROS 2's seconds have a sign, so a time just before zero comes here too.
  if (seconds >= 4'000'000'000) throw BagDamage("its stamp is negative, or after the year 2096");
  ReadText();  // the frame
}

// CDR counts a zero at the end.
std::string_view MessageReader::ReadText() {
  const std::string_view text = fields_.TakeCounted();
  return text.substr(0, text.find('\0'));
}

int MessageReader::ReadSize() {
  const auto size = fields_.Read<std::uint32_t>();
  if (size > 1 << 20) throw BagDamage("it gives a size that no image has");
  return static_cast<int>(size);
}

template <std::size_t kCount>
std::array<double, kCount> MessageReader::ReadNumbers() {
  std::array<double, kCount> numbers{};
  for (double& number : numbers) number = fields_.Read<double>();
  return numbers;
}

// A vector and its covariance, whose first element is -1 if there is no such sensor.
Eigen::Vector3d MessageReader::ReadMeasurement() {
  const auto [x, y, z] = ReadNumbers<3>();
  const bool is_absent = ReadNumbers<9>()[0] == -1;
  // Some drivers write that -1 for a covariance that they do not know, beside good values.
  if (is_absent && !std::isfinite(x + y + z)) return Eigen::Vector3d::Zero();
  return {x, y, z};
}

ImuSample MessageReader::ReadImu() {
  ReadNumbers<4 + 9>();  // the orientation
  const ImuSample sample{stamp_, ReadMeasurement(), ReadMeasurement()};
  if (!(sample.gyro.norm() <= 1e6 && sample.accel.norm() <= 1e6)) {
    throw BagDamage("it holds NaN, or a value that no IMU measures");
  }
  return sample;
}

NavState MessageReader::ReadPose(MessageType type) {
  if (type != MessageType::kPose) ReadText();
  const auto [x, y, z, qx, qy, qz, qw] = ReadNumbers<7>();
  return {.stamp = stamp_, .position = {x, y, z}, .world_from_imu = {qw, qx, qy, qz}};
}

Eigen::Vector3d MessageReader::ReadVelocity() {
  ReadNumbers<36>();  // the pose's covariance
  return Eigen::Vector3d(ReadNumbers<3>().data());
}

std::optional<PositionFix> MessageReader::ReadFix() {
  const auto status = fields_.Read<std::int8_t>();
  fields_.Read<std::uint16_t>();  // the kinds of satellite
  const Eigen::Vector3d place(ReadNumbers<3>().data());
  return FixOfMessage(stamp_, status, place, ReadNumbers<9>().data());
}

CameraInfo MessageReader::ReadCameraInfo() {
  CameraInfo info;
  info.height = ReadSize();
  info.width = ReadSize();
  info.distortion_model = ReadText();
  for (int i = ReadSize(); i > 0; --i) info.d.push_back(fields_.Read<double>());
  info.k = ReadNumbers<9>();
  info.r = ReadNumbers<9>();
  info.p = ReadNumbers<12>();
  for (int* size : {&info.binning_x, &info.binning_y, &info.roi.x, &info.roi.y, &info.roi.height,
                    &info.roi.width}) {
    *size = ReadSize();
  }
  return info;
}

ImageFormat MessageReader::ReadImageFormat(MessageType type) {
  ImageFormat format;
  if (type == MessageType::kCompressedImage) {
    format.encoding = ReadText();
    return format;
  }
  format.size.height = ReadSize();
  format.size.width = ReadSize();
  format.encoding = ReadText();
  format.is_big_endian = fields_.Read<std::uint8_t>() != 0;
  format.step = ReadSize();
  return format;
}

}  // namespace marvio
