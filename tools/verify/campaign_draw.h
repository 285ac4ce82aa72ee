#pragma once

#include <array>
#include <string>

#include "marvio/tools/verify/campaign_faults.h"

namespace marvio {

// One run of the campaign: a rig, a motion, and what is wrong with them. docs/simulator.md lists
// the ranges.
struct CampaignDraw {
  // Both faults, for one run.
  [[nodiscard]] FrameFilter Filter() const;
  // The seed, the rig, the motion and the faults, on one line.
  [[nodiscard]] std::string Summary() const;

  Calibration believed;  // all that the odometry is told
  SimulationOptions truth;
  std::array<DrawnFault, 2> faults;  // of different kinds
};

// The options under test have no part in it, so that any two sets of them meet the same runs.
CampaignDraw DrawCampaignRun(std::uint64_t seed, double duration);

}  // namespace marvio
