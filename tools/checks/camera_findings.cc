#include "marvio/tools/checks/camera_findings.h"

#include <algorithm>

namespace marvio {

CameraFindings ExamineCamera(const TurnLog& log, const ImuRecord& imu, const RigCamera& camera,
                             int index) {
  constexpr std::size_t kStretchesOfTheLensFit = 300;
  CameraFindings findings{index};
  findings.gyro = CompareWithGyro(log.turns(), imu, camera.imu_from_camera.linear());
  const GyroAlignment gyro(imu, findings.gyro, camera.imu_from_camera);
  findings.lens = FitLens(log.stretches(), gyro, camera.intrinsics, kStretchesOfTheLensFit);
  findings.fits_as_calibrated =
      FitsAsCalibrated(log.stretches(), gyro, kStretchesOfTheLensFit, findings.lens, imu, camera);
  findings.mostly_fixed = 2 * std::ranges::count_if(log.stretches(), &Stretch::mostly_stays) >
                          std::ssize(log.stretches());
  if (index == 0) {
    AccelComparison accel(camera.intrinsics);
    accel.Add(log.stretches(), gyro);
    findings.accel = accel.Result();
  }
  return findings;
}

}  // namespace marvio
