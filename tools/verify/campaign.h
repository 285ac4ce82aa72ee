#pragma once

#include <span>

#include "marvio/tools/verify/campaign_run.h"
#include "marvio/tools/verify/finding.h"

// Does the odometry ride through trouble? Simulated runs with random rigs, motions and faults.

namespace marvio {

struct CampaignOptions {
  int runs = 500;
  std::uint64_t seed = 1;  // of the first run; the others count on from it
  double duration = 20;    // s
  int threads = 0;         // change no result; 0 is all cores
};

// Passes if under 1% of the runs are lost, none is overconfident and none throws. So that caution
// alone cannot pass, most frames must be tracking, and sigmas must not dwarf the errors.
Finding JudgeCampaign(std::span<const CampaignRun> runs);

Finding VerifyCampaign(const OdometryOptions& options, const CampaignOptions& campaign);

}  // namespace marvio
