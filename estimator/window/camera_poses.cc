#include "marvio/estimator/window/camera_poses.h"

namespace marvio {
namespace {

Imaging<Camera> ImagingWith(const CameraParameters& parameters, const Window& window,
                            const Frame& frame, int camera) {
  return {&window.calibration().lens(camera), parameters[kCameraIntrinsics],
          *parameters[kCameraReadout], frame.timing.rates.AtCamera(parameters[kCameraExtrinsics]),
          window.noise().pixel};
}

}  // namespace

CameraPoses::CameraPoses(const Window& window, At at)
    : oldest_(window.frames().front().id), first_index_(window.frames().back().id - oldest_ + 1) {
  const int cameras = window.calibration().camera_count();
  poses_.reserve(window.frames().size() * cameras);
  imaging_.reserve(poses_.capacity());
  std::array<CameraParameters, kMaxCameras> parameters{};
  for (int camera = 0; camera < cameras; ++camera) {
    parameters[camera] = window.calibration().ParametersOf(camera);
  }
  for (const Frame& frame : window.frames()) {
    first_index_[frame.id - oldest_] = static_cast<int>(poses_.size());
    const Block pose = at == At::kValues ? frame.pose : frame.pose.AtLinearizationPoint();
    for (int camera = 0; camera < cameras; ++camera) {
      poses_.emplace_back(pose.data(), parameters[camera], frame.timing);
      imaging_.push_back(ImagingWith(parameters[camera], window, frame, camera));
    }
  }
}

Imaging<Camera> ImagingOf(const Window& window, const Frame& frame, int camera) {
  return ImagingWith(window.calibration().ParametersOf(camera), window, frame, camera);
}

}  // namespace marvio
