#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "marvio/config/calibration_file.h"
#include "marvio/estimator/options.h"

namespace marvio {

enum class CameraUse : std::uint8_t { kAuto, kMono, kStereo };

struct SequenceOptions {
  double start = 0;
  double duration = 0;
  bool check = true;
  std::string topics;
  std::string groundtruth;
  std::string map;
  std::string geo_origin;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("start", start, 0.0, 1e6, "s", "Time to skip after the first image (--start).");
    visit.Number("duration", duration, 0.0, 1e6, "s", "Time to process; 0 for all (--duration).");
    visit.Flag("check", check, "Stop when the data contradicts its units or its calibration.");
    visit.Text("topics", topics, "names, separated by commas",
               "A bag's topics to read, with the cameras in their order (--topics).");
    visit.Text("groundtruth", groundtruth, "a file in TUM's or EuRoC's form",
               "The IMU's true poses, in place of the recording's own (--groundtruth).");
    visit.Text("map", map, "a map.marvio", "An earlier run's map, to find this one in (--map).");
    visit.Text("geo_origin", geo_origin, "latitude, longitude and height",
               "The origin of geo.tum, and of fixes in metres; the first fix in WGS 84 if empty.");
  }
};

struct OutputOptions {
  bool covariance = false;
  bool imu_rate = false;
  bool landmarks = false;
  bool tracks = false;
  bool colmap = false;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Flag("covariance", covariance, "Write covariance.csv: each state's 15x15 covariance.");
    visit.Flag("imu_rate", imu_rate, "Write imu_rate.tum: a pose for each IMU sample.");
    visit.Flag("landmarks", landmarks, "Write landmarks.ply: the point cloud.");
    visit.Flag("tracks", tracks, "Write tracks/: each image with its features drawn on it.");
    visit.Flag("colmap", colmap, "Write colmap/: the map as a COLMAP model. It turns the map on.");
  }
};

// What a config file can say. Applications of the library need `odometry`; the rest is for
// playing a recorded sequence.
struct Config {
  CameraUse cameras = CameraUse::kAuto;
  OdometryOptions odometry;
  SequenceOptions sequence;
  OutputOptions output;
  CalibrationParts calibration;    // from a `calibration:` section or a VINS file
  std::vector<std::string> notes;  // what the user should know about how the file was read

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Choice("cameras", cameras, {"auto", "mono", "stereo"},
                 "Which cameras to use; auto is stereo where two are present and calibrated.");
    odometry.Describe(visit);
    visit.Group("sequence", sequence);
    visit.Group("output", output);
  }
};

// The defaults, changed by marvio's YAML or by a VINS-Mono or VINS-Fusion config. Throws
// InputError.
Config LoadConfig(const std::filesystem::path& file);
Config ReadConfig(const YamlNode& root);

// YAML that LoadConfig() reads back to the same bits.
std::string FormatConfig(const Config& config, bool with_help);

}  // namespace marvio
