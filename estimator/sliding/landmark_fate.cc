#include "marvio/estimator/sliding/landmark_fate.h"

namespace marvio {
namespace {

// A kept landmark's Jacobians stay at its first estimate, so that estimate must be good.
constexpr double kPreciseDepth = 0.05;  // of the scene's inverse depth

FrameId NewestKeyframe(const Window& window) {
  return std::find_if(window.frames().rbegin(), window.frames().rend(),
                      [](const Frame& frame) { return frame.keyframe; })
      ->id;
}

// Tracks that all stop at once have met a blink or a blackout, and may well go on after it.
bool TracksGoOn(const Window& window, FrameId newest) {
  constexpr int kFewest = 15;
  return std::ranges::count_if(window.landmarks(), [newest](const auto& entry) {
           return entry.second.Counts() && entry.second.SeenSince(newest);
         }) >= kFewest;
}

const Eigen::Vector3d& LastDirection(const Window& window, LandmarkId id) {
  return window.landmarks().at(id).observations.back().direction;
}

// Moves candidates into `kept`, each time the one that is furthest in the image from all kept.
void KeepWellSpread(const Window& window, int budget, std::vector<LandmarkId>& candidates,
                    std::vector<LandmarkId>& kept) {
  std::vector<double> closeness(candidates.size(), -1);
  std::size_t compared = 0;
  while (std::ssize(kept) < budget && !candidates.empty()) {
    for (; compared < kept.size(); ++compared) {
      const Eigen::Vector3d& taken = LastDirection(window, kept[compared]);
      for (std::size_t i = 0; i < candidates.size(); ++i) {
        closeness[i] = std::max(closeness[i], taken.dot(LastDirection(window, candidates[i])));
      }
    }
    const auto best = std::min_element(closeness.begin(), closeness.end()) - closeness.begin();
    kept.push_back(candidates[best]);
    candidates.erase(candidates.begin() + best);
    closeness.erase(closeness.begin() + best);
  }
}

}  // namespace

LandmarkFates ChooseFates(const Window& window, const PriorOptions& options) {
  const FrameId oldest = window.frames().front().id;
  const FrameId newest = NewestKeyframe(window);
  // An ended track will say nothing new, and would be linearized again for every keyframe.
  const bool takes_ended = options.ended_tracks && TracksGoOn(window, newest);
  LandmarkFates fates;
  std::vector<LandmarkId> candidates;
  for (const auto& [id, landmark] : window.landmarks()) {
    const bool tracked = landmark.SeenSince(newest);
    if (landmark.in_prior) {
      (tracked ? fates.kept : fates.marginalized).push_back(id);
      continue;
    }
    const bool is_due = landmark.observations.front().frame == oldest || (takes_ended && !tracked);
    if (is_due && landmark.has_depth && landmark.Counts() &&
        !(tracked && options.landmarks == LandmarkPolicy::kDrop)) {
      const bool can_keep =
          options.landmarks == LandmarkPolicy::kKeep && tracked &&
          landmark.inverse_depth_sigma < kPreciseDepth * window.typical_inverse_depth();
      (can_keep ? candidates : fates.marginalized).push_back(id);
    }
  }
  KeepWellSpread(window, options.max_landmarks, candidates, fates.kept);
  fates.marginalized.insert(fates.marginalized.end(), candidates.begin(), candidates.end());
  return fates;
}

}  // namespace marvio
