#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "marvio/config/calibration_file.h"
#include "marvio/tools/recordings/tables.h"

namespace marvio {

struct FrameFiles {
  Nanoseconds stamp = 0;
  std::array<std::string, kMaxCameras> images;  // paths; empty where a camera lacks this frame
};

// A recording in EuRoC's layout, all but its pixels. Everything is sorted by time.
struct Sequence {
  std::filesystem::path folder;  // the one that holds cam0 and imu0
  int camera_count = 0;
  std::vector<ImuSample> imu;
  std::vector<FrameFiles> frames;
  std::vector<NavState> truth;                // the IMU's poses only; empty if there is none
  std::vector<std::filesystem::path> tables;  // the files that these came from
  RowRepairs repairs;
  std::vector<std::string> notes;  // what the user should know about how the files were read
};

// The folder that holds cam0, given that folder or the one above its mav0. All functions here
// throw InputError.
std::filesystem::path FindSensorFolder(const std::filesystem::path& sequence);

// The name of the recording, which is not "mav0".
std::string SequenceName(const std::filesystem::path& sensor_folder);

int CountCameraFolders(const std::filesystem::path& sensor_folder);

// Reads nothing of cam1 if `camera_count` is 1.
Sequence LoadSequence(const std::filesystem::path& sensor_folder, int camera_count);

// Completes `calibration` from the files that lie beside the data. It reads none that it does not
// need, so a broken one can be replaced from the command line.
void AddCalibrationBesideData(const std::filesystem::path& sensor_folder, int camera_count,
                              CalibrationParts& calibration);

}  // namespace marvio
