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

Eigen::Isometry3d PlacedFromWindow(const double* block) {
  return Eigen::AngleAxisd(-block[3], Eigen::Vector3d::UnitZ()) *
         Eigen::Translation3d(-PositionOf(block));
}

Eigen::Isometry3d OutputFromWindow(const Window& window) {
  const Eigen::Isometry3d origin_from_window = PlacedFromWindow(window.origin().data());
  return window.output_shift() ? *window.output_shift() * origin_from_window : origin_from_window;
}

void KeepOutputAt(const NavState& before, Window& window) {
  const NavState solved = window.frames().end()[-2].State();
  window.set_output_shift(
      Aligning(Transformed(PlacedFromWindow(window.origin().data()), solved), before));
}

Eigen::Vector<double, kStateSize> WithheldFrom(const NavState& output, const Window& window) {
  Eigen::Vector<double, kStateSize> withheld = decltype(withheld)::Zero();
  if (!window.output_shift()) return withheld;
  const NavState best = Transformed(window.output_shift()->inverse(), output);
  withheld.head<9>() << best.position - output.position,
      Log(best.world_from_imu * output.world_from_imu.conjugate()), best.velocity - output.velocity;
  return withheld;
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

StateMatrix Transformed(const Eigen::Isometry3d& b_from_a, const StateMatrix& covariance) {
  StateMatrix turn = StateMatrix::Identity();
  for (const int row : {kPosition, kRotation, kVelocity}) {
    turn.block<3, 3>(row, row) = b_from_a.linear();
  }
  return turn * covariance * turn.transpose();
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
