#pragma once

#include <optional>
#include <string>
#include <vector>

#include "marvio/tools/evaluation/position_check.h"
#include "marvio/tools/verify/campaign_draw.h"

namespace marvio {

// While `tracking`, the position may be no more of its sigmas off.
inline constexpr double kMostTrackingSigmas = 6;

// What the odometry made of one draw. Times are true seconds since the first frame.
struct CampaignRun {
  struct Restart {
    double seconds = 0;
    RestartReason reason = RestartReason::kNoFeatures;
  };

  struct TracePoint {
    double seconds = 0;
    Health health = Health::kInitializing;
    int landmarks = 0;
    double true_speed = 0;
    std::optional<PositionCheck::Error> error;  // empty without a pose
    double speed = 0;
  };

  [[nodiscard]] bool IsLost() const { return !restarts.empty() || !first_pose; }
  [[nodiscard]] bool IsOverconfident() const { return worst.in_sigmas > kMostTrackingSigmas; }

  CampaignDraw draw;
  std::vector<Restart> restarts;
  std::optional<double> first_pose;
  double tracking_share = 0;  // of all frames, those without a result included
  std::optional<double> ate;  // m
  PositionCheck::Error worst;
  std::string exception;          // what the odometry threw, which ended the run
  std::vector<TracePoint> trace;  // one for each half second
};

CampaignRun MeasureCampaignRun(const CampaignDraw& draw, const OdometryOptions& options);

}  // namespace marvio
