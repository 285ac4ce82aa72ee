#include "marvio/estimator/window/camera_poses.h"

namespace marvio {

CameraPoses::CameraPoses(const Window& window, At at)
    : oldest_(window.frames().front().id), first_index_(window.frames().back().id - oldest_ + 1) {
  const int cameras = window.calibration().camera_count();
  poses_.reserve(window.frames().size() * cameras);
  imaging_.reserve(poses_.capacity());
  for (const Frame& frame : window.frames()) {
    first_index_[frame.id - oldest_] = static_cast<int>(poses_.size());
    const Block pose = at == At::kValues ? frame.pose : frame.pose.AtLinearizationPoint();
    for (int camera = 0; camera < cameras; ++camera) {
      poses_.emplace_back(pose.data(), window.calibration().ParametersOf(camera), frame.timing);
      imaging_.push_back(ImagingOf(window, frame, camera));
    }
  }
}

Imaging<Camera> ImagingOf(const Window& window, const Frame& frame, int camera) {
  const CameraParameters parameters = window.calibration().ParametersOf(camera);
  return {&window.calibration().lens(camera), parameters[kCameraIntrinsics],
          *parameters[kCameraReadout], frame.timing.rates.AtCamera(parameters[kCameraExtrinsics]),
          window.noise().pixel};
}

}  // namespace marvio
