#pragma once

#include <optional>

#include "marvio/factors/vision/landmark_chart.h"
#include "marvio/factors/vision/rolling_shutter.h"

// The reprojection error, written once for ReprojectionFactor and for the condensed formulation.

namespace marvio {

// Where a feature was found in an image.
struct PixelMeasurement {
  Eigen::Vector2d pixel = Eigen::Vector2d::Zero();
  Eigen::Matrix2d weight = Eigen::Matrix2d::Identity();  // as in FeatureObservation
  double row = 0;                                        // from -1/2 at the top to 1/2
};

// How one camera forms one image. A Lens has the member
//
//   bool ProjectWith(const double* intrinsics, const Vector3d& direction, Vector2d& pixel,
//                    Matrix<double, 2, 3>* by_direction, Matrix<double, 2, kLensSize>* by_lens)
//
// as Camera does. It is a template parameter because this folder knows no camera model.
template <class Lens>
struct Imaging {
  const Lens* lens = nullptr;
  const double* intrinsics = nullptr;
  double readout = 0;
  BodyRates rates;         // of the camera
  double pixel_noise = 1;  // the standard deviation of a measurement of unit weight
};

// The landmark as a reprojection needs it.
struct LandmarkPoint {
  const LandmarkChart& chart;
  const double* value;
  // From the camera, for RowMotion. If empty, it is that of `value`.
  std::optional<double> shutter_inverse_distance{};
};

struct ProjectionJacobian {
  Eigen::Matrix<double, 2, 6> by_camera_pose;
  Eigen::Matrix<double, 2, kImagingSize> by_imaging;  // readout, then intrinsics
  Eigen::Matrix<double, 2, kLandmarkSize> by_landmark;
};

// The error of a landmark that the lens cannot see. It is constant, and far beyond that of any
// landmark in the image, so that moving out of the image does not pay.
inline constexpr double kUnseenError = 1e4;

// The predicted pixel less the measured one, in standard deviations. `jacobian` may be null.
//
// The error is taken in the image, where the noise is. An error between directions would shrink
// as the focal length grew, and the estimate would drift that way.
template <class Lens>
Eigen::Vector2d Reproject(const CameraPose& pose, const Imaging<Lens>& imaging,
                          const LandmarkPoint& landmark, const PixelMeasurement& measured,
                          ProjectionJacobian* jacobian) {
  const Eigen::Vector3d ray = landmark.chart.Ray(landmark.value, pose.position);
  const Eigen::Vector3d at_middle = pose.camera_from_world * ray;
  const RowMotion motion(imaging.rates,
                         landmark.shutter_inverse_distance.value_or(landmark.value[2] / ray.norm()),
                         imaging.readout * measured.row);
  Eigen::Vector2d pixel;
  Eigen::Matrix<double, 2, 3> by_direction;
  Eigen::Matrix<double, 2, kLensSize> by_lens;
  if (!imaging.lens->ProjectWith(imaging.intrinsics, motion.Apply(at_middle), pixel,
                                 jacobian ? &by_direction : nullptr,
                                 jacobian ? &by_lens : nullptr)) {
    if (jacobian != nullptr) {
      jacobian->by_camera_pose.setZero();
      jacobian->by_imaging.setZero();
      jacobian->by_landmark.setZero();
    }
    return {kUnseenError, 0};
  }
  const Eigen::Matrix2d whitener = measured.weight * (1 / imaging.pixel_noise);
  if (jacobian != nullptr) {
    by_direction = whitener * by_direction;
    const Eigen::Matrix<double, 2, 3> by_ray =
        (by_direction * motion.ByRay(at_middle)).eval() * pose.camera_from_world;
    jacobian->by_camera_pose.leftCols<3>() = -landmark.value[2] * by_ray;
    jacobian->by_camera_pose.rightCols<3>().noalias() = by_ray * Skew(ray);
    jacobian->by_imaging.col(0).noalias() =
        by_direction * (measured.row * motion.BySeconds(at_middle));
    jacobian->by_imaging.rightCols<kLensSize>().noalias() = whitener.lazyProduct(by_lens);
    jacobian->by_landmark.noalias() = by_ray * landmark.chart.RayJacobian(pose.position);
  }
  return whitener * (pixel - measured.pixel);
}

}  // namespace marvio
