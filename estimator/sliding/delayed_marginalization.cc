#include "marvio/estimator/sliding/delayed_marginalization.h"

#include <set>

namespace marvio {
namespace {

constexpr double kScaleChange = 0.03;
constexpr double kTilt = 0.005;            // rad
constexpr double kGyroBiasChange = 0.003;  // rad/s
constexpr double kAccelBiasChange = 0.1;   // m/s^2
constexpr double kShortestPath = 0.1;      // m; a shorter one shows no scale

void Restore(const Landmark& part, Window& window) {
  const auto [entry, is_new] = window.landmarks.try_emplace(part.block.id().index, part);
  if (is_new) return;
  std::vector<Observation>& later = entry->second.observations;
  later.insert(later.begin(), part.observations.begin(), part.observations.end());
}

// A frame that MarginSecondNew() took does not come back, so what does must do without it.
void ForgetDroppedFrames(Window& window) {
  std::set<FrameId> frames;
  for (const Frame& frame : window.frames) frames.insert(frame.id);
  for (auto& [id, landmark] : window.landmarks) {
    std::erase_if(landmark.observations, [&](const Observation& observation) {
      return !frames.contains(observation.frame);
    });
  }
  const Layout present = window.prior->layout().Select([&](BlockId id) {
    return (id.kind != kPoseBlock && id.kind != kMotionBlock) || frames.contains(id.index);
  });
  if (present.dimension() < window.prior->layout().dimension()) {
    window.prior = std::make_shared<Prior>(window.prior->Marginal(present));
  }
}

bool ScaleHasMoved(const Window& window) {
  const Frame& start = window.frames.front();
  const auto last_pinned =
      std::find_if(window.frames.rbegin(), window.frames.rend(),
                   [](const Frame& frame) { return frame.pose.has_first_estimate(); });
  if (last_pinned == window.frames.rend()) return false;
  const double now = (last_pinned->State().position - start.State().position).norm();
  const double first =
      (last_pinned->FirstEstimate().position - start.FirstEstimate().position).norm();
  return std::abs(now - first) > kScaleChange * std::max(now, kShortestPath);
}

}  // namespace

void Reopen(Window& window, const std::deque<MarginalizationRecord>& departures) {
  if (departures.empty()) return;
  for (auto departure = departures.rbegin(); departure != departures.rend(); ++departure) {
    window.frames.front().imu = departure->imu;
    window.frames.push_front(departure->frame);
    window.constraints.insert(window.constraints.begin(), departure->constraints.begin(),
                              departure->constraints.end());
    for (const Landmark& landmark : departure->kept) Restore(landmark, window);
    for (const Landmark& landmark : departure->marginalized) Restore(landmark, window);
  }
  window.prior = departures.front().prior;
  window.absorbed = departures.front().absorbed;
  ForgetDroppedFrames(window);

  // The start prior pins nothing: its blocks were pinned by the marginalizations just undone.
  const bool prior_pins = departures.front().frame.pose.has_first_estimate();
  const auto is_held = [&](const Block& block) {
    return window.prior->layout().Find(block.id()) != nullptr;
  };
  const auto release = [&](Block& block) {
    if (!prior_pins || !is_held(block)) block.FreeLinearizationPoint();
  };
  for (const BlockId id : window.StateIds()) release(window.BlockOf(id));
  for (auto& [id, landmark] : window.landmarks) {
    release(landmark.block);
    landmark.in_prior = is_held(landmark.block);
  }
}

bool HasMovedSince(const Window& window, const std::deque<MarginalizationRecord>& departures) {
  if (departures.empty()) return false;
  const Frame& oldest = window.frames.front();
  const NavState now = oldest.State();
  const NavState then = departures.front().frame.State();
  const Eigen::Vector3d turn =
      Log(now.world_from_imu * oldest.FirstEstimate().world_from_imu.conjugate());
  return ScaleHasMoved(window) || turn.head<2>().norm() > kTilt ||
         (now.gyro_bias - then.gyro_bias).norm() > kGyroBiasChange ||
         (now.accel_bias - then.accel_bias).norm() > kAccelBiasChange;
}

}  // namespace marvio
