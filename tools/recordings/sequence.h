#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "marvio/estimator/aiding_input.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// What a recording's cameras give: images, or the features that another front end found in them.
enum class FrameKind : std::uint8_t { kImages, kFeatures };

// A frame as the index lists it.
struct FrameEntry {
  Nanoseconds stamp = 0;  // on cam0's clock
  // For each camera, which of its shots this is, counted from its first. A shot is one image or the
  // features of one. It is empty where the camera lacks this frame.
  std::array<std::optional<std::size_t>, kMaxCameras> shots;
};

struct RowRepairs {
  int duplicates = 0;                // rows that repeat an earlier one's stamp; dropped
  int swapped = 0;                   // rows that came before the row above them; sorted
  int imu_packet_size = 0;           // if the IMU was stamped in packets; restamped evenly
  std::vector<std::string> cut_off;  // "file:line" of each last row that was not whole; dropped
};

struct RecordedFixes {
  // A covariance of zero was not stated.
  std::vector<PositionFix> fixes;
  bool are_geodetic = false;  // their positions are latitude, longitude and height
};

// The index of a recording in any format: all of it but the content of its frames. The stamps of
// each list strictly increase.
struct Sequence {
  std::filesystem::path path;  // as Recording::path()
  std::string name;            // as Recording::name()
  int camera_count = 0;
  FrameKind kind = FrameKind::kImages;
  std::vector<ImuSample> imu;
  std::vector<FrameEntry> frames;
  std::vector<NavState> truth;  // the IMU's poses only; empty if there is none
  RecordedFixes gnss;
  std::vector<WheelSpeed> speeds;
  // Along the IMU's axes, if the recording says where they are.
  std::optional<Eigen::Vector3d> antenna;
  std::optional<Eigen::Vector3d> axle;

  // Where the IMU's samples and cam0's stamps came from, as a message should name those places.
  std::string imu_source;
  std::string frame_source;
  std::vector<std::filesystem::path> files;  // all that were read to make the index
  RowRepairs repairs;
  std::vector<std::string> notes;  // what the user should know about how they were read
};

}  // namespace marvio
