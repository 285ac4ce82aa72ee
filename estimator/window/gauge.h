#pragma once

#include "marvio/estimator/window/window.h"

// Nothing observes global position and yaw, so any choice of them, a gauge, is as good as another.
// These move states from one to another.

namespace marvio {

// Where position and yaw stand in a pose's tangent.
inline constexpr std::array<int, kGaugeSize> kGaugeRows = {kPosition, kPosition + 1, kPosition + 2,
                                                           kRotation + 2};

// Takes points of the window's world to the frame that a block of x, y, z and yaw places in it.
Eigen::Isometry3d PlacedFromWindow(const double* block);

// The same for the output's world, which the origin places.
Eigen::Isometry3d OutputFromWindow(const Window& window);

// A position fix corrects all the way since the first pose at once, and the output would step by
// that. This moves the output's world along instead, so that the second newest frame still has the
// position and heading that it had there `before` the solve.
void KeepOutputAt(const NavState& before, Window& window);

// What that has kept from a state in the output's world, in the tangent order.
Eigen::Vector<double, kStateSize> WithheldFrom(const NavState& output, const Window& window);

// The change of gauge that gives `from` the position and heading of `to`.
Eigen::Isometry3d Aligning(const NavState& from, const NavState& to);

NavState Transformed(const Eigen::Isometry3d& b_from_a, NavState state);
StateMatrix Transformed(const Eigen::Isometry3d& b_from_a, const StateMatrix& covariance);

// The orientation with the same roll and pitch that is the least turned from the world's axes.
Eigen::Quaterniond Levelled(const Eigen::Quaterniond& world_from_imu);

// A solve must hold the gauge. The hold acts on the step alone, and never reaches the prior.
//
// With the origin held, each correction of the past shifts the whole window away from its first
// estimates, and the Jacobians get wrong baselines. With a keyframe held, each first estimate
// stands rightly next to the one before, and the origin takes the shift.
Layout WithoutOrigin(const Layout& layout);
Information WithOriginHeld(const Information& information);
// Stiff rows on one keyframe's position and yaw, where they are now.
SquareRoot KeyframeHold(const Window& window);

// Moves the whole window so that its newest frame has the position and heading of `target`, in
// the output's world.
void MoveWindowTo(const NavState& target, Window& window);

}  // namespace marvio
