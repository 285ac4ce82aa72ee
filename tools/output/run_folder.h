#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "marvio/estimator/map/whole_file.h"
#include "marvio/tools/output/folder_lock.h"

namespace marvio {

// The files of a run, which docs/formats.md describes.
namespace run_file {
inline constexpr const char* kSummary = "summary.json";
inline constexpr const char* kConfig = "config.yaml";
inline constexpr const char* kCalibration = "calibration.yaml";
inline constexpr const char* kImuCalibration = "calibration_imu.yaml";
inline constexpr const char* kTrajectory = "trajectory.tum";
inline constexpr const char* kSmoothed = "smoothed.tum";
inline constexpr const char* kTruth = "groundtruth.tum";
inline constexpr const char* kImuRate = "imu_rate.tum";
inline constexpr const char* kStates = "states.csv";
inline constexpr const char* kFrames = "frames.csv";
inline constexpr const char* kPriors = "priors.csv";
inline constexpr const char* kCovariance = "covariance.csv";
inline constexpr const char* kLandmarks = "landmarks.ply";
inline constexpr const char* kPoseGraph = "pose_graph.g2o";
inline constexpr const char* kGlobal = "global.tum";
inline constexpr const char* kRefined = "refined.tum";
inline constexpr const char* kLoops = "loops.csv";
inline constexpr const char* kGeo = "geo.tum";
inline constexpr const char* kGeoTable = "geo.csv";
inline constexpr const char* kMap = "map.marvio";
inline constexpr const char* kColmap = "colmap";
inline constexpr const char* kTracks = "tracks";
inline constexpr const char* kSystems = "marginalization";
inline constexpr const char* kReport = "report.html";  // added by marvio report
}  // namespace run_file

// With its parents. False if it was there already; throws InputError if it cannot be made.
bool CreateFolder(const std::filesystem::path& folder);

// Makes `folder` ready for one run. If it holds any of the files above, `overwrite` removes those
// and nothing else; without it this throws InputError. So it does for a config, calibration or
// ground truth with no summary beside it, which is the user's own, and for a folder that
// another run is writing. Keep the lock until the run's last file is written. `spared` is not
// removed: it is the map that the run extends, and replaces only when it has a better one.
FolderLock ClaimRunFolder(const std::filesystem::path& folder, bool overwrite,
                          const std::filesystem::path& spared = {});

// Creates `stem`, or the first of `stem`-2, `stem`-3, ... that does not exist.
std::filesystem::path CreateNewFolder(const std::filesystem::path& stem);

}  // namespace marvio
