// The least that an application does: describe the rig, pass on IMU samples and images as they
// come, and take the results. Here the sensors are made up: a camera lies still on a table and
// looks at a tiled ceiling.

#include <iostream>
#include <opencv2/core.hpp>
#include <optional>

#include "marvio/estimator/odometry.h"

namespace {

constexpr int kWidth = 640;
constexpr int kHeight = 480;

// marvio::LoadCalibration() reads this from Kalibr, EuRoC, OpenVINS or VINS files.
marvio::Calibration DescribeRig() {
  marvio::RigCamera camera;
  camera.intrinsics = {
      .width = kWidth, .height = kHeight, .fx = 450, .fy = 450, .cx = 319.5, .cy = 239.5};
  camera.imu_from_camera = Eigen::Translation3d(0.05, 0, 0);
  marvio::Calibration calibration;
  calibration.cameras = {camera};
  return calibration;
}

cv::Mat TiledCeiling() {
  constexpr int kTile = 20;
  cv::Mat image(kHeight, kWidth, CV_8UC1);
  cv::RNG random(1);
  for (int y = 0; y < kHeight; y += kTile) {
    for (int x = 0; x < kWidth; x += kTile) image({x, y, kTile, kTile}) = random.uniform(30, 220);
  }
  return image;
}

}  // namespace

int main() {
  marvio::Odometry odometry(DescribeRig(), marvio::OdometryOptions());
  const cv::Mat image = TiledCeiling();

  std::optional<marvio::Estimate> latest;
  for (int sample = 0; sample < 600; ++sample) {  // 3 s of a 200 Hz IMU and a 20 Hz camera
    const marvio::Nanoseconds stamp = marvio::ToNanoseconds(sample / 200.0);
    odometry.AddImu({.stamp = stamp, .gyro = {0, 0, 0}, .accel = {0, 0, 9.81}});
    if (sample % 10 == 5) odometry.AddImages(stamp, {image});
    for (const marvio::FrameResult& result : odometry.TakeResults()) latest = result.estimate;
  }

  if (!latest) {
    std::cerr << "no pose\n";
    return 1;
  }
  const Eigen::Vector3d sigma =
      latest->covariance.diagonal().segment<3>(marvio::kPosition).cwiseSqrt();
  std::cout << "position " << latest->state.position.transpose() << " m\n"
            << "sigma    " << sigma.transpose() << " m\n";
  return latest->state.position.norm() < 0.01 ? 0 : 1;
}
