#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <vector>

#include "marvio/estimator/odometry.h"
#include "marvio/tools/output/line_file.h"

namespace marvio {

// What the map has come to, for the run's summary.
struct MapSummary {
  int keyframes = 0;
  int landmarks = 0;
  int loops = 0;
  std::vector<NavState> global;
  std::vector<NavState> refined;
};

// Writes global.tum and loops.csv. The map lags the odometry, so each pose is held until it is
// known which of the map's updates applies to it. The files then do not depend on that lag.
class GlobalWriter {
 public:
  // `summary` must outlive the writer. Each function throws std::runtime_error if it cannot write.
  GlobalWriter(const std::filesystem::path& folder, MapSummary& summary);

  void AddFrame(const FrameResult& result);
  // Call it only when the frames of all results that Odometry has given are added.
  void AddUpdates(const std::vector<MapUpdate>& updates);
  // After the last update.
  void Finish();

 private:
  struct HeldPose {
    Nanoseconds image_stamp;
    NavState state;
  };

  void WriteOldest();
  void WriteLoop(Nanoseconds image_stamp, const Loop& loop);

  MapSummary& summary_;
  LineFile global_;
  LineFile loops_;
  std::deque<HeldPose> held_;
  std::optional<Eigen::Isometry3d> map_from_odometry_;
};

}  // namespace marvio
