#include "marvio/estimator/sliding/delayed_marginalization.h"

#include <ranges>

namespace marvio {
namespace {

constexpr double kScaleChange = 0.03;
constexpr double kTilt = 0.005;            // rad
constexpr double kGyroBiasChange = 0.003;  // rad/s
constexpr double kAccelBiasChange = 0.1;   // m/s^2
constexpr double kShortestPath = 0.1;      // m; a shorter one shows no scale

bool ScaleHasMoved(const Window& window) {
  const Frame& start = window.frames().front();
  const auto last_fixed =
      std::find_if(window.frames().rbegin(), window.frames().rend(),
                   [](const Frame& frame) { return frame.pose.has_first_estimate(); });
  if (last_fixed == window.frames().rend()) return false;
  const double now = (last_fixed->State().position - start.State().position).norm();
  const double first =
      (last_fixed->FirstEstimate().position - start.FirstEstimate().position).norm();
  return std::abs(now - first) > kScaleChange * std::max(now, kShortestPath);
}

}  // namespace

void Reopen(Window& window, const std::deque<MarginalizationRecord>& history) {
  if (history.empty()) return;
  for (const auto& record : history | std::views::reverse) window.Restore(record);

  // The start prior fixes no linearization point: the marginalizations just undone did that.
  const bool prior_fixes = history.front().frame.pose.has_first_estimate();
  const auto release = [&](Block& block) {
    if (!prior_fixes || window.prior()->layout().Find(block.id()) == nullptr) {
      block.FreeLinearizationPoint();
    }
  };
  for (const BlockId id : window.StateIds()) release(window.BlockOf(id));
  window.EditLandmarks([&](Landmark& landmark) { release(landmark.block); });
}

bool HasMovedSince(const Window& window, const std::deque<MarginalizationRecord>& history) {
  if (history.empty()) return false;
  const Frame& oldest = window.frames().front();
  const NavState now = oldest.State();
  const NavState then = history.front().frame.State();
  const Eigen::Vector3d turn =
      Log(now.world_from_imu * oldest.FirstEstimate().world_from_imu.conjugate());
  return ScaleHasMoved(window) || turn.head<2>().norm() > kTilt ||
         (now.gyro_bias - then.gyro_bias).norm() > kGyroBiasChange ||
         (now.accel_bias - then.accel_bias).norm() > kAccelBiasChange;
}

}  // namespace marvio
