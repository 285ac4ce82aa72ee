#pragma once

#include <vector>

#include "marvio/estimator/window/window.h"

namespace marvio {

// Every camera of every frame of a window, computed once for all landmarks. It refers to the
// window's calibration, which must outlive it.
class CameraPoses {
 public:
  enum class At : std::uint8_t { kValues, kLinearizationPoints };

  explicit CameraPoses(const Window& window, At at = At::kValues);

  // Frame by frame, and within a frame camera by camera.
  [[nodiscard]] const std::vector<CameraPose>& all() const { return poses_; }
  [[nodiscard]] int IndexOf(const Observation& observation) const {
    return first_index_[observation.frame - oldest_] + observation.camera;
  }
  const CameraPose& operator[](const Observation& observation) const {
    return poses_[IndexOf(observation)];
  }

  // The reprojection error in sigmas. `jacobian` may be null.
  Eigen::Vector2d Error(const LandmarkPoint& landmark, const Observation& observation,
                        ProjectionJacobian* jacobian = nullptr) const {
    const int index = IndexOf(observation);
    return Reproject(poses_[index], imaging_[index], landmark, observation.measured, jacobian);
  }

 private:
  FrameId oldest_;
  std::vector<int> first_index_;
  std::vector<CameraPose> poses_;
  std::vector<Imaging<Camera>> imaging_;
};

// How `camera` formed its image of `frame`, by the window's present estimates.
Imaging<Camera> ImagingOf(const Window& window, const Frame& frame, int camera);

}  // namespace marvio
