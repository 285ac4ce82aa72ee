#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "marvio/tools/evaluation/trajectory_error.h"
#include "marvio/tools/output/calibration_columns.h"
#include "marvio/tools/output/calibration_log.h"
#include "marvio/tools/output/geo_writer.h"
#include "marvio/tools/output/line_file.h"
#include "marvio/tools/output/pose_graph_file.h"
#include "marvio/tools/output/track_painter.h"
#include "marvio/tools/run/replay.h"

namespace marvio {

// Writes everything in a run's folder but the summary. Throws std::runtime_error if it cannot.
class RunWriter {
 public:
  // `input` must outlive the writer.
  RunWriter(std::filesystem::path folder, const RunInput& input);

  void AddFrame(const ReplayedFrame& frame);
  void AddImuRatePose(const NavState& state);  // only with output.imu_rate

  // Writes what is still in the window, and what needs the whole run. `compared` is the
  // trajectory paired with the ground truth.
  void Finish(const Odometry& odometry, std::span<const StatePair> compared);

  [[nodiscard]] bool has_exported_systems() const { return has_exported_systems_; }

 private:
  void ExportSystems(const PriorRecord& prior);

  std::filesystem::path folder_;
  const RunInput& input_;
  LineFile trajectory_;
  LineFile smoothed_;
  LineFile states_;
  LineFile frames_;
  LineFile priors_;
  std::optional<LineFile> covariance_;
  std::optional<LineFile> imu_rate_;
  std::optional<PoseGraphFile> pose_graph_;
  std::optional<GeoWriter> geo_;
  std::vector<MapPoint> points_;
  TrackPainter painter_;
  CalibrationColumns calibration_columns_;
  CalibrationLog calibration_log_;
  bool has_exported_systems_ = false;
};

}  // namespace marvio
