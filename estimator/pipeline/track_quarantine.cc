#include "marvio/estimator/pipeline/track_quarantine.h"

#include "marvio/estimator/pipeline/feature_motion.h"

namespace marvio {
namespace {

// Long enough for most tracks to end, but a front end may give their ids to new ones.
constexpr Nanoseconds kStay = ToNanoseconds(20);
constexpr int kFewestAdmitted = 12;

}  // namespace

void TrackQuarantine::Add(std::span<const TrackId> rejected, Nanoseconds now) {
  for (const TrackId track : rejected) rejected_at_[track] = now;
}

std::vector<Observation> TrackQuarantine::Admit(std::span<const Observation> observations,
                                                Nanoseconds now) {
  std::erase_if(rejected_at_, [now](const auto& entry) { return now - entry.second > kStay; });
  std::vector<Observation> admitted(observations.begin(), observations.end());
  std::erase_if(admitted,
                [&](const Observation& seen) { return rejected_at_.contains(seen.track); });
  // With so few, a track that is partly right is better than none.
  if (CountTracks(admitted) < kFewestAdmitted) return {observations.begin(), observations.end()};
  return admitted;
}

}  // namespace marvio
