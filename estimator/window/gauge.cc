#include "marvio/estimator/window/gauge.h"

namespace marvio {

Eigen::Isometry3d OutputFromWindow(const Window& window) {
  const double* origin = window.origin.data();
  return Eigen::AngleAxisd(-origin[3], Eigen::Vector3d::UnitZ()) *
         Eigen::Translation3d(-PositionOf(origin));
}

Eigen::Isometry3d Aligning(const NavState& from, const NavState& to) {
  return Eigen::Translation3d(to.position) * YawBetween(from.world_from_imu, to.world_from_imu) *
         Eigen::Translation3d(-from.position);
}

NavState Transformed(const Eigen::Isometry3d& b_from_a, NavState state) {
  state.position = b_from_a * state.position;
  state.world_from_imu = Eigen::Quaterniond(b_from_a.linear()) * state.world_from_imu;
  state.velocity = b_from_a.linear() * state.velocity;
  return state;
}

Eigen::Quaterniond Levelled(const Eigen::Quaterniond& world_from_imu) {
  return TurnToZ(world_from_imu.conjugate() * Eigen::Vector3d::UnitZ());
}

void MoveWindowTo(const NavState& target, Window& window) {
  const Eigen::Isometry3d move = Aligning(window.frames.back().State(), target);
  for (Frame& frame : window.frames) {
    frame.SetState(Transformed(move, frame.State()));
    // First estimates would stay behind in the old world.
    frame.pose.FreeLinearizationPoint();
    frame.motion.FreeLinearizationPoint();
  }
  for (auto& [id, landmark] : window.landmarks) {
    landmark.chart = {move * landmark.chart.origin, move.linear() * landmark.chart.axes};
  }
}

}  // namespace marvio
