#include "marvio/tools/verify/aligned_states.h"

#include "marvio/estimator/window/gauge.h"

namespace marvio {

std::vector<BlockId> FrameBlocks(const Window& window) {
  std::vector<BlockId> ids;
  for (const Frame& frame : window.frames()) {
    ids.insert(ids.end(), {frame.pose.id(), frame.motion.id()});
  }
  return ids;
}

Eigen::VectorXd AlignedDifference(const Window& window, const Window& reference) {
  const NavState oldest = window.frames().front().State();
  const NavState target = reference.FrameOf(window.frames().front().id).State();
  const Eigen::Isometry3d reference_from_window = Aligning(oldest, target);
  Eigen::VectorXd difference(kStateSize * window.frames().size());
  for (int row = 0; const Frame& frame : window.frames()) {
    const Frame aligned(frame.id, Transformed(reference_from_window, frame.State()));
    const Frame& other = reference.FrameOf(frame.id);
    other.pose.DifferenceTo(aligned.pose.data(), &difference[row + kPosition]);
    other.motion.DifferenceTo(aligned.motion.data(), &difference[row + kVelocity]);
    row += kStateSize;
  }
  return difference;
}

Eigen::MatrixXd AlignedCovariance(const Eigen::MatrixXd& covariance, const Window& window,
                                  const Window& source) {
  const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  const Eigen::Vector3d pivot = source.FrameOf(window.frames().front().id).FirstEstimate().position;
  // What each state owes to the oldest frame's shift and yaw.
  Eigen::MatrixXd carried = Eigen::MatrixXd::Zero(covariance.rows(), covariance.cols());
  for (int row = 0; const Frame& frame : window.frames()) {
    const NavState state = source.FrameOf(frame.id).FirstEstimate();
    carried.block<3, 3>(row + kPosition, kPosition).setIdentity();
    carried.block<9, 1>(row, kRotation + 2) << up.cross(state.position - pivot), up,
        up.cross(state.velocity);
    row += kStateSize;
  }
  for (const int row : kGaugeRows) carried.row(row).setZero();
  const Eigen::MatrixXd half = covariance - carried * covariance;
  return half - half * carried.transpose();
}

}  // namespace marvio
