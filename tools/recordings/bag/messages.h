#pragma once

#include <cstdint>
#include <opencv2/core/types.hpp>
#include <optional>
#include <string_view>

#include "marvio/config/calibration/camera_info.h"
#include "marvio/estimator/aiding_input.h"
#include "marvio/tools/recordings/bag/bag_file.h"
#include "marvio/tools/recordings/bag/byte_reader.h"

// The ROS messages that marvio reads. Their fields have been the same in all releases of ROS 1 and
// ROS 2, so the definitions that a bag may carry are not needed.

namespace marvio {

enum class MessageType : std::uint8_t {
  kOther,
  kImu,
  kImage,
  kCompressedImage,
  kCameraInfo,
  kPose,         // PoseStamped and PoseWithCovarianceStamped
  kPoseOfChild,  // TransformStamped, which first names the frame that moves
  kOdometry,     // the same, and then a velocity
  kNavSatFix,
};

// "sensor_msgs/Imu", also for ROS 2's "sensor_msgs/msg/Imu".
std::string ShortTypeName(std::string_view type);
MessageType MessageTypeNamed(std::string_view short_name);

// What an Image or CompressedImage says before its data.
struct ImageFormat {
  std::string_view encoding;  // of a CompressedImage: its `format`
  cv::Size size;              // the rest is known only of an Image
  std::size_t step = 0;       // bytes from one row to the next
  bool is_big_endian = false;
};

// Reads the header that all these messages begin with, and then the rest as the caller's type. The
// bytes must outlive the reader and what it returns. Each function throws BagDamage.
class MessageReader {
 public:
  MessageReader(std::string_view bytes, Serialization serialization);

  [[nodiscard]] Nanoseconds stamp() const { return stamp_; }

  // A sensor that is absent reads zero.
  ImuSample ReadImu();
  NavState ReadPose(MessageType type);
  Eigen::Vector3d ReadVelocity();  // of an Odometry, after its pose
  // Its position is latitude, longitude and height. Empty if the receiver had none.
  std::optional<PositionFix> ReadFix();
  CameraInfo ReadCameraInfo();
  ImageFormat ReadImageFormat(MessageType type);
  std::string_view ReadImageData() { return fields_.TakeCounted(); }  // after its format

 private:
  std::string_view ReadText();
  int ReadSize();
  template <std::size_t kCount>
  std::array<double, kCount> ReadNumbers();
  Eigen::Vector3d ReadMeasurement();

  ByteReader fields_;
  Nanoseconds stamp_ = 0;
};

}  // namespace marvio
