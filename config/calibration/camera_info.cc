#include "marvio/config/calibration/camera_info.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "marvio/config/calibration/calibration_checks.h"

namespace marvio {
namespace {

using RowMajor3d = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
using RowMajor3x4d = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;

// Zero if the camera is not calibrated.
Eigen::Matrix3d CameraMatrixOf(const CameraInfo& info, bool is_rectified) {
  // The driver of a lens without distortion may leave P unset.
  const bool only_has_k = info.p[0] == 0 && AreAllZero(info.d);
  if (!is_rectified || only_has_k) return RowMajor3d(info.k.data());
  return RowMajor3x4d(info.p.data()).leftCols<3>();
}

// The ROI is given in unbinned pixels, so it comes first.
void CropAndBin(const CameraInfo& info, const InputPlace& place, CameraIntrinsics& lens) {
  const auto& roi = info.roi;
  if (roi.width != 0 || roi.height != 0) {
    if (std::min(roi.x, roi.y) < 0 || std::min(roi.width, roi.height) < 1 ||
        roi.width > info.width - roi.x || roi.height > info.height - roi.y) {
      place.Fail(fmt::format("the ROI of {}x{} at ({}, {}) is not within the image of {}x{}",
                             roi.width, roi.height, roi.x, roi.y, info.width, info.height));
    }
    lens.width = roi.width;
    lens.height = roi.height;
    lens.cx -= roi.x;
    lens.cy -= roi.y;
  }
  const auto bin = [&](int binning, int& size, double& focal, double& centre) {
    if (binning < 0) place.Fail("the binning must not be negative");
    if (binning <= 1) return;
    size /= binning;
    focal /= binning;
    // A binned pixel lies in the middle of those that it sums.
    centre = (centre + 0.5) / binning - 0.5;
  };
  bin(info.binning_x, lens.width, lens.fx, lens.cx);
  bin(info.binning_y, lens.height, lens.fy, lens.cy);
}

CameraIntrinsics LensOf(const CameraInfo& info, bool is_rectified, const InputPlace& place,
                        std::vector<std::string>& notes) {
  const Eigen::Matrix3d matrix = CameraMatrixOf(info, is_rectified);
  if (matrix(2, 0) != 0 || matrix(2, 1) != 0) {
    place.Fail("the camera matrix's last row is not [0, 0, 1]; is it transposed?");
  }
  constexpr double kNegligibleSkew = 0.1;  // px, at 45 degrees off the axis
  if (std::abs(matrix(0, 1)) > kNegligibleSkew) {
    notes.push_back(place.Message(fmt::format("the skew of {:.3g} is not applied", matrix(0, 1))));
  }
  CameraIntrinsics lens{.width = info.width,
                        .height = info.height,
                        .fx = matrix(0, 0),
                        .fy = matrix(1, 1),
                        .cx = matrix(0, 2),
                        .cy = matrix(1, 2)};
  if (!is_rectified) {
    // Drivers leave out either the model's name or its coefficients where there is no distortion.
    const std::vector<double> coefficients = info.d.empty() ? std::vector(4, 0.0) : info.d;
    const bool is_unnamed = info.distortion_model.empty() && AreAllZero(info.d);
    SetDistortion(is_unnamed ? "none" : info.distortion_model, coefficients, place, place, lens);
  }
  CheckIntrinsics(lens, place);
  CropAndBin(info, place, lens);
  CheckIntrinsics(lens, place);
  return lens;
}

// The camera's pose in the frame that P projects from, which both cameras of a pair share.
Eigen::Isometry3d PoseInRectifiedPair(const CameraInfo& info, bool is_rectified,
                                      const InputPlace& place) {
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  if (!is_rectified && !AreAllZero(info.r)) {
    pose.linear() = MendRotation(RowMajor3d(info.r.data()), {place.name + "R: "});
  }
  // P's last column is the camera matrix times the pair's origin in the rectified camera.
  const RowMajor3x4d projection(info.p.data());
  if (!projection.col(3).isZero(0)) {
    pose.translation() = CheckedTranslation(-projection.leftCols<3>().inverse() * projection.col(3),
                                            {place.name + "P: "});
  }
  return pose;
}

}  // namespace

CalibrationParts CalibrationFromCameraInfo(std::span<const CameraInfo> cameras,
                                           bool images_are_rectified, const std::string& source) {
  CalibrationParts parts;
  if (cameras.empty()) return parts;
  parts.camera_file = source;
  const auto place = [&](int camera) {
    return InputPlace{cameras.size() == 1 ? source + ": "
                                          : fmt::format("{}: cam{}: ", source, camera)};
  };
  const auto is_calibrated = [&](int camera) {
    return CameraMatrixOf(cameras[camera], images_are_rectified)(0, 0) != 0;
  };
  const auto add_camera = [&](int camera, const Eigen::Isometry3d& pose) {
    RigCamera& added = parts.cameras.emplace_back().camera;
    added.intrinsics = LensOf(cameras[camera], images_are_rectified, place(camera), parts.notes);
    added.imu_from_camera = pose;
  };
  const std::string uncalibrated =
      fmt::format("the camera is not calibrated ({} is zero)", images_are_rectified ? 'P' : 'K');

  if (!is_calibrated(0)) place(0).Fail(uncalibrated + "; calibrate it, and give --calibration");
  add_camera(0, Eigen::Isometry3d::Identity());
  parts.notes.push_back(place(0).Message(kUnknownPoseNote));
  if (cameras.size() == 1) return parts;
  if (cameras.size() > kMaxCameras) parts.notes.push_back(place(2).Message(kThirdCameraNote));
  if (!is_calibrated(1)) {
    parts.notes.push_back(place(1).Message(uncalibrated + ", so it is not used"));
    return parts;
  }
  const Eigen::Isometry3d first_from_second =
      PoseInRectifiedPair(cameras[0], images_are_rectified, place(0)).inverse() *
      PoseInRectifiedPair(cameras[1], images_are_rectified, place(1));
  if (first_from_second.translation().isZero()) {
    parts.notes.push_back(
        place(1).Message("P gives no baseline, so this camera is not used; for stereo, calibrate "
                         "the two as a pair"));
  } else {
    add_camera(1, first_from_second);
  }
  return parts;
}

}  // namespace marvio
