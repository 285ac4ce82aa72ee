#pragma once

#include <ceres/sized_cost_function.h>

#include <algorithm>

#include "marvio/factors/vision/projection.h"

namespace marvio {

// One observation of a landmark. Its blocks are the frame's pose, the landmark, and those of
// CameraBlock in their order. The lens must outlive it.
template <class Lens>
class ReprojectionFactor final : public ceres::SizedCostFunction<2, kPoseSize, kLandmarkSize,
                                                                 kPoseSize, 1, 1, 1, 1, kLensSize> {
 public:
  // Of `imaging` it keeps what is no parameter, and of `landmark` all but the value. The
  // shutter's inverse distance must be given.
  ReprojectionFactor(FrameTiming timing, Imaging<Lens> imaging, const LandmarkPoint& landmark,
                     PixelMeasurement measured)
      : timing_(std::move(timing)),
        imaging_(std::move(imaging)),
        chart_(landmark.chart),
        shutter_inverse_distance_(landmark.shutter_inverse_distance.value()),
        measured_(std::move(measured)) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    constexpr int kCamera = 2;  // its first block
    CameraParameters camera;
    std::copy_n(parameters + kCamera, camera.size(), camera.begin());
    const CameraPose pose(parameters[0], camera, timing_);
    Imaging<Lens> imaging = imaging_;
    imaging.readout = *camera[kCameraReadout];
    imaging.intrinsics = camera[kCameraIntrinsics];
    ProjectionJacobian local;
    Eigen::Map<Eigen::Vector2d>{residuals} =
        Reproject(pose, imaging, {chart_, parameters[1], shutter_inverse_distance_}, measured_,
                  jacobians != nullptr ? &local : nullptr);
    if (jacobians == nullptr) return true;

    const auto chained = local.by_camera_pose.lazyProduct(pose.jacobian).eval();
    WritePoseJacobian<2>(chained.template leftCols<6>(), parameters, jacobians, 0);
    WriteJacobian(local.by_landmark, jacobians, 1);
    WritePoseJacobian<2>(chained.template middleCols<6>(6), parameters, jacobians,
                         kCamera + kCameraExtrinsics);
    for (int clock = 0; clock < 3; ++clock) {
      WriteJacobian(chained.col(12 + clock), jacobians, kCamera + kCameraTimeOffset + clock);
    }
    WriteJacobian(local.by_imaging.col(0), jacobians, kCamera + kCameraReadout);
    WriteJacobian(local.by_imaging.rightCols<kLensSize>(), jacobians, kCamera + kCameraIntrinsics);
    return true;
  }

 private:
  FrameTiming timing_;
  Imaging<Lens> imaging_;
  LandmarkChart chart_;
  double shutter_inverse_distance_;
  PixelMeasurement measured_;
};

}  // namespace marvio
