#include "marvio/estimator/solver/path_stretch.h"

namespace marvio {

PathStretch::PathStretch(const Window& window) {
  for (const Frame& frame : window.frames()) states_[frame.id] = frame.State();
  for (const auto& [id, landmark] : window.landmarks()) {
    if (!landmark.Counts() || landmark.in_prior || landmark.block.has_first_estimate()) continue;
    landmarks_.emplace_hint(landmarks_.end(), id, Place{landmark.chart, landmark.block});
  }
}

// By least squares. A path that is too short for any parallax counts as not stretched.
double PathStretch::FactorOf(const Window& window) const {
  constexpr double kSmallestParallax = 0.01;  // rad
  constexpr double kLargestFactor = 4;
  const Frame& first = window.frames().front();
  double before = std::pow(kSmallestParallax / window.typical_inverse_depth(), 2);
  double shared = before;
  for (const Frame& frame : window.frames()) {
    const Eigen::Vector3d way = states_.at(frame.id).position - states_.at(first.id).position;
    before += way.squaredNorm();
    shared += way.dot(PositionOf(frame.pose.data()) - PositionOf(first.pose.data()));
  }
  return std::clamp(shared / before, 1 / kLargestFactor, kLargestFactor);
}

void PathStretch::CarryLandmarks(Window& window) const {
  const double factor = FactorOf(window);
  window.EditLandmarks([&](Landmark& landmark) {
    const auto place = landmarks_.find(landmark.block.id().index);
    if (place == landmarks_.end()) return;
    const FrameId first = landmark.observations.front().frame;
    const NavState& before = states_.at(first);
    const double* pose = window.FrameOf(first).pose.data();
    const Eigen::Matrix3d turn =
        (RotationOf(pose) * before.world_from_imu.conjugate()).toRotationMatrix();
    const auto& [chart, block] = place->second;
    landmark.chart = {PositionOf(pose) + factor * turn * (chart.origin - before.position),
                      turn * chart.axes};
    landmark.block = block;
    landmark.block.data()[2] /= factor;
  });
}

void PathStretch::Undo(Window& window) const {
  window.EditLandmarks([&](Landmark& landmark) {
    const auto place = landmarks_.find(landmark.block.id().index);
    if (place != landmarks_.end()) landmark.chart = place->second.chart;
  });
}

}  // namespace marvio
