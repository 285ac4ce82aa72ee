#include "marvio/tools/output/run_folder.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// The summary marks a folder as a run's, so it is the last to go.
constexpr std::array kRunFiles = {
    run_file::kConfig,  run_file::kCalibration, run_file::kTrajectory, run_file::kSmoothed,
    run_file::kTruth,   run_file::kImuRate,     run_file::kStates,     run_file::kFrames,
    run_file::kPriors,  run_file::kCovariance,  run_file::kLandmarks,  run_file::kTracks,
    run_file::kSystems, run_file::kPoseGraph,   run_file::kReport,     run_file::kImuCalibration,
    run_file::kGlobal,  run_file::kRefined,     run_file::kLoops,      run_file::kMap,
    run_file::kColmap,  run_file::kGeo,         run_file::kGeoTable,   run_file::kSummary};

// Users give these names to their own inputs too.
void RefuseUsersFiles(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / run_file::kSummary)) return;
  for (const char* name : {run_file::kConfig, run_file::kCalibration, run_file::kTruth}) {
    if (!std::filesystem::exists(folder / name)) continue;
    throw InputError("{}: holds a {} that no run wrote; choose another --output", folder.string(),
                     name);
  }
}

// A folder of the same name may be the user's, so only what a run writes there goes.
void RemoveResult(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(path)) {
      const bool is_numbered =
          std::isdigit(static_cast<unsigned char>(*file.filename().c_str())) != 0;
      const bool is_of_model =
          path.filename() == run_file::kColmap &&
          std::ranges::contains(std::array{"cameras.txt", "images.txt", "points3D.txt"},
                                file.filename());
      if (is_of_model ||
          (is_numbered && (file.extension() == ".png" || file.extension() == ".mtx" ||
                           file.string().ends_with("_blocks.csv")))) {
        std::filesystem::remove(file);
      }
    }
    if (!std::filesystem::is_empty(path)) return;
  }
  std::filesystem::remove(path);
}

}  // namespace

bool CreateFolder(const std::filesystem::path& folder) {
  std::error_code error;
  const bool created = std::filesystem::create_directories(folder, error);
  if (error) throw InputError("{}: cannot make this folder: {}", folder.string(), error.message());
  return created;
}

FolderLock ClaimRunFolder(const std::filesystem::path& folder, bool overwrite,
                          const std::filesystem::path& spared) {
  CreateFolder(folder);
  FolderLock lock(folder);
  RefuseUsersFiles(folder);
  for (const char* name : kRunFiles) {
    if (!std::filesystem::exists(folder / name)) continue;
    if (!overwrite) {
      throw InputError("{}: already holds {}; choose another --output or give --overwrite",
                       folder.string(), name);
    }
    if (std::error_code error; !equivalent(folder / name, spared, error)) {
      RemoveResult(folder / name);
    }
  }
  return lock;
}

std::filesystem::path CreateNewFolder(const std::filesystem::path& stem) {
  std::filesystem::path folder = stem;
  for (int number = 2; !CreateFolder(folder); ++number) {
    folder = fmt::format("{}-{}", stem.string(), number);
  }
  return folder;
}

}  // namespace marvio
