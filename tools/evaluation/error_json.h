#pragma once

#include <nlohmann/json.hpp>
#include <numbers>

#include "marvio/tools/evaluation/trajectory_error.h"

namespace marvio {

// As `error` in summary.json.
inline nlohmann::ordered_json ErrorJson(const TrajectoryError& error) {
  nlohmann::ordered_json json = {{"ate_m", error.ate},
                                 {"rpe_m", error.rpe},
                                 {"rpe_frames", error.rpe_frames},
                                 {"pairs", error.pairs},
                                 {"rotation_deg", error.rotation * 180 / std::numbers::pi},
                                 {"scale_percent", 100 * error.scale},
                                 {"ate_yaw_m", error.ate_yaw},
                                 {"by_distance", nlohmann::ordered_json::array()}};
  for (const ErrorOverDistance& each : error.by_distance) {
    json["by_distance"].push_back({{"distance_m", each.distance}, {"rpe_m", each.error}});
  }
  return json;
}

}  // namespace marvio
