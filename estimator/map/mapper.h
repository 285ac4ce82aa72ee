#pragma once

#include <memory>
#include <optional>

#include "marvio/estimator/map/localizer.h"
#include "marvio/estimator/map/map_builder.h"
#include "marvio/estimator/map/run_log.h"
#include "marvio/estimator/options.h"

namespace marvio {

// All of the map's work, with no thread: records in, updates out. The same records always give the
// same updates. It is a value, and a copy shares nothing that changes.
//
// The newest keyframe is sought in the map at once, which corrects its pose. It is offered to the
// map later, when it leaves the window, since by then its pose and its landmarks are well known.
class Mapper {
 public:
  // `map` is empty, or an earlier run's.
  Mapper(const Calibration& calibration, const OdometryOptions& options, Map map);

  MapUpdate Add(const KeyframeRecord& record);

  // Ends the run, with the keyframes that are still in the window.
  void Finish(const OdometryNews& news);

  // After Finish(); see MapSnapshot::Refine().
  std::vector<NavState> Refine(const std::function<bool(int, int)>& progress);

  [[nodiscard]] const Map& map() const { return map_; }

 private:
  void Take(const OdometryNews& news);
  void Retire(RunKeyframe keyframe);

  OdometryOptions options_;
  Map map_;
  WindowFollower window_;
  Localizer localizer_;
  MapBuilder builder_;
  std::optional<CalibrationStates> calibration_;  // the latest
  Health health_ = Health::kInitializing;         // likewise
  RunLog log_;                                    // stays empty without map.refine
};

}  // namespace marvio
