#pragma once

#include <filesystem>

#include "marvio/config/calibration_file.h"
#include "marvio/tools/recordings/file_source.h"

// The calibration files that lie with a recording's data, under the names that docs/own-rig.md
// lists.

namespace marvio {

std::filesystem::path CameraFolderIn(const std::filesystem::path& data_folder, int camera);

// The absolute path of `data_folder`, or of the folder above it if its name is mav0.
std::filesystem::path RootOfSequence(const std::filesystem::path& data_folder);

// Has the contract of Recording::CompleteCalibration().
void AddNearbyCalibration(const FileSource& files, const std::filesystem::path& data_folder,
                          int camera_count, CalibrationParts& calibration);

}  // namespace marvio
