#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

// The newest frame that has a first estimate, which is usually the last keyframe. After a rest it
// is the oldest. A change of scale would drag that away from its first estimate, and the Jacobians
// would take the kink in the path for an acceleration.
const Frame& FrameToHold(const Window& window) {
  const std::deque<Frame>& frames = window.frames();
  const auto last_keyframe = frames.rbegin() + (frames.size() > 1 ? 1 : 0);
  const auto fixed = std::find_if(last_keyframe, frames.rend(), [](const Frame& frame) {
    return frame.pose.has_first_estimate();
  });
  return fixed != frames.rend() ? *fixed : *last_keyframe;
}

}  // namespace

Eigen::Isometry3d OutputFromWindow(const Window& window) {
  const double* origin = window.origin().data();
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

Layout WithoutOrigin(const Layout& layout) {
  return layout.Select([](BlockId id) { return id != kOriginId; });
}

Information WithOriginHeld(const Information& information) {
  Information held(WithoutOrigin(information.layout));
  held.Add(information);
  return held;
}

SquareRoot KeyframeHold(const Window& window) {
  constexpr double kStiffness = 1e5;  // 1/m and 1/rad
  SquareRoot rows{Layout({FrameToHold(window).pose.id()}, window.Lookup()),
                  Eigen::MatrixXd::Zero(kGaugeSize, kPoseTangentSize),
                  Eigen::VectorXd::Zero(kGaugeSize)};
  for (int i = 0; i < kGaugeSize; ++i) rows.jacobian(i, kGaugeRows[i]) = kStiffness;
  return rows;
}

void MoveWindowTo(const NavState& target, Window& window) {
  const Eigen::Isometry3d move = Aligning(window.frames().back().State(), target);
  for (std::size_t i = 0; i < window.frames().size(); ++i) {
    window.SetState(i, Transformed(move, window.frames()[i].State()));
  }
  // First estimates would stay behind in the old world.
  for (const BlockId id : window.StateIds()) window.BlockOf(id).FreeLinearizationPoint();
  window.EditLandmarks([&](Landmark& landmark) {
    landmark.chart = {move * landmark.chart.origin, move.linear() * landmark.chart.axes};
  });
  std::fill_n(window.BlockOf(kOriginId).data(), kGaugeSize, 0);
}

}  // namespace marvio
