#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "marvio/tools/checks/stream_gaps.h"
#include "marvio/tools/evaluation/trajectory_error.h"
#include "marvio/tools/output/calibration_log.h"
#include "marvio/tools/output/global_writer.h"
#include "marvio/tools/run/replay.h"

namespace marvio {

enum class RunStatus : std::uint8_t {
  kRunning,
  kComplete,
  kInterrupted,
  kBadInput,
  kNeverInitialized,
  kDiverged,
  kFailed,
};

// What a run comes to, gathered frame by frame.
struct RunSummary {
  RunStatus status = RunStatus::kRunning;
  std::string message;  // why it is not complete

  int frames = 0;
  int keyframes = 0;
  int marginalizations = 0;
  int restarts = 0;
  std::array<int, kRestartReasonNames.size()> restarts_by_reason{};
  int warnings = 0;
  int skipped_images = 0;
  int provisional_poses = 0;  // given while the health was `initializing`
  int scale_losses = 0;       // returns to `initializing` after `tracking`
  bool scale_is_settled = false;
  std::vector<StreamGaps> gaps;
  std::array<int, kHealthNames.size()> frames_by_health{};
  Health last_health = Health::kInitializing;
  std::optional<double> first_pose;  // seconds after the first image
  std::vector<NavState> trajectory;
  std::optional<TrajectoryError> error;
  CalibrationLog calibration;
  std::optional<MapSummary> map;
  AidingStatus aiding;
  int geo_poses = 0;

  // Seconds for each frame after the one that gave the first pose. Until there is such a frame,
  // for each frame so far.
  std::vector<double> frame_times;
  std::vector<StageTimes> stage_times;
  double estimator_time = 0;  // seconds in Odometry, initialization included
  double slowest_frame = 0;   // likewise

  // Of the whole process.
  double wall_time = 0;
  double cpu_time = 0;
  double peak_memory_mb = 0;

  void Add(const ReplayedFrame& frame, const RunInput& input);
};

std::string FormatSummaryJson(const RunSummary& summary, const RunInput& input);

// A few lines for the terminal. With ground truth, the last is the evo command.
std::string FormatSummaryText(const RunSummary& summary, const RunInput& input,
                              const std::filesystem::path& folder);

}  // namespace marvio
