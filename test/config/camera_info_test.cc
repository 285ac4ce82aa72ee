#include "marvio/config/calibration/camera_info.h"

#include <limits>

#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

CameraInfo LeftInfo() {
  return {.width = 640,
          .height = 480,
          .distortion_model = "plumb_bob",
          .d = {-0.1, 0.02, 0.001, 0.002, 0.003},
          .k = {400, 0, 320, 0, 401, 240, 0, 0, 1},
          .r = {1, 0, 0, 0, 1, 0, 0, 0, 1},
          .p = {380, 0, 310, 0, 0, 380, 230, 0, 0, 0, 1, 0}};
}

CameraInfo RightInfo() {
  CameraInfo info = LeftInfo();
  info.p[3] = -380 * 0.12;
  return info;
}

CalibrationParts RigOfInfos(const std::vector<CameraInfo>& infos, bool rectified = false) {
  return CalibrationFromCameraInfo(infos, rectified, "drive.bag");
}

CameraIntrinsics LensOfInfo(const CameraInfo& info, bool rectified = false) {
  return RigOfInfos({info}, rectified).cameras.at(0).camera.intrinsics;
}

TEST(CameraInfo, RawImagesHaveKAndDAndAnUnknownPose) {
  const CalibrationParts parts = RigOfInfos({LeftInfo()});
  const RigCamera& camera = parts.cameras.at(0).camera;
  EXPECT_THAT(PackIntrinsics(camera.intrinsics),
              ElementsAre(400, 401, 320, 240, -0.1, 0.02, 0.001, 0.002));
  EXPECT_EQ(camera.intrinsics.distortion[4], 0.003);
  EXPECT_TRUE(camera.imu_from_camera.matrix().isIdentity(0));
  EXPECT_THAT(parts.notes, ElementsAre(AllOf(HasSubstr("drive.bag"), HasSubstr("while running"))));
  EXPECT_FALSE(parts.imu_noise);
}

TEST(CameraInfo, RectifiedImagesHaveOnlyP) {
  CameraInfo right = RightInfo();
  right.r = {0, -1, 0, 1, 0, 0, 0, 0, 1};
  const RigCamera second = RigOfInfos({LeftInfo(), right}, true).cameras.at(1).camera;
  EXPECT_THAT(PackIntrinsics(second.intrinsics), ElementsAre(380, 380, 310, 230, 0, 0, 0, 0));
  EXPECT_TRUE(second.imu_from_camera.isApprox(Eigen::Isometry3d(Eigen::Translation3d(0.12, 0, 0))));
}

TEST(CameraInfo, EachDistortionModelIsRead) {
  CameraInfo info = LeftInfo();
  info.distortion_model = "rational_polynomial";
  info.d = {0.1, 0.2, 0.003, 0.004, 0.5, 0.6, 0.7, 0.8, 0, 0, 0, 0, 0, 0};
  EXPECT_THAT(LensOfInfo(info).distortion, ElementsAre(0.1, 0.2, 0.003, 0.004, 0.5, 0.6, 0.7, 0.8));
  info.d = {0.01, 0.002, 0.0003, 0.00004, 0};
  for (const char* name : {"equidistant", "fisheye"}) {
    info.distortion_model = name;
    EXPECT_EQ(LensOfInfo(info).model, CameraModel::kEquidistant);
    EXPECT_EQ(LensOfInfo(info).distortion[3], 0.00004);
  }
  info.d.clear();
  for (const char* name : {"", "plumb_bob"}) {
    info.distortion_model = name;
    EXPECT_THAT(PackIntrinsics(LensOfInfo(info)), ElementsAre(400, 401, 320, 240, 0, 0, 0, 0));
  }
}

TEST(CameraInfo, TheRoiIsCutBeforeBinning) {
  CameraInfo info = LeftInfo();
  info.roi = {100, 40, 400, 360};
  info.binning_x = 2;
  info.binning_y = 4;
  const CameraIntrinsics lens = LensOfInfo(info);
  EXPECT_EQ(std::tuple(lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy),
            std::tuple(200, 90, 200, 100.25, 109.75, 49.625));
}

TEST(CameraInfo, BothRawCamerasSeeAPointWhereRAndPPutIt) {
  std::vector infos = {LeftInfo(), RightInfo()};
  const Eigen::Vector3d point(0.3, -0.2, 2);  // in the rectified left camera
  std::vector<Eigen::Vector3d> in_raw;
  for (const int i : {0, 1}) {
    const Eigen::Matrix3d rotation(Eigen::AngleAxisd(0.1, Eigen::Vector3d(i, 2, 1).normalized()));
    Eigen::Map<Eigen::Matrix3d>(infos[i].r.data()) = rotation.transpose();
    in_raw.emplace_back(rotation.transpose() * (point - Eigen::Vector3d(0.12 * i, 0, 0)));
  }
  const CalibrationParts parts = RigOfInfos(infos);
  EXPECT_TRUE(parts.cameras.at(0).camera.imu_from_camera.matrix().isIdentity(0));
  EXPECT_TRUE((parts.cameras.at(1).camera.imu_from_camera * in_raw[1]).isApprox(in_raw[0]));
}

TEST(CameraInfo, ASecondCameraWithoutABaselineOrALensIsLeftOut) {
  for (const auto& [second, cause] :
       {std::pair(LeftInfo(), "no baseline"), {CameraInfo(), "not calibrated"}}) {
    const CalibrationParts parts = RigOfInfos({LeftInfo(), second});
    EXPECT_EQ(parts.cameras.size(), 1);
    EXPECT_THAT(parts.notes, Contains(AllOf(HasSubstr("drive.bag: cam1"), HasSubstr(cause))));
  }
}

TEST(CameraInfo, FaultsAreNamedWithTheirSource) {
  const auto expect_refusal = [](const char* cause, auto spoil) {
    std::vector infos = {LeftInfo(), RightInfo()};
    for (CameraInfo& info : infos) spoil(info);
    EXPECT_THAT(Refusal([&] { RigOfInfos(infos); }),
                AllOf(HasSubstr("drive.bag"), HasSubstr(cause)));
  };
  expect_refusal("not calibrated", [](CameraInfo& info) { info.k = {}; });
  expect_refusal("transposed", [](CameraInfo& info) { std::swap(info.k[2], info.k[6]); });
  expect_refusal("'ftheta'", [](CameraInfo& info) { info.distortion_model = "ftheta"; });
  expect_refusal("thin prism", [](CameraInfo& info) { info.d.resize(12, 0.1); });
  expect_refusal("ROI", [](CameraInfo& info) { info.roi = {300, 0, 400, 480}; });
  expect_refusal("R: not a rotation", [](CameraInfo& info) { info.r[0] = 2; });
  expect_refusal("in mm", [](CameraInfo& info) { info.p[3] *= 1000; });
  expect_refusal("not finite",
                 [](CameraInfo& info) { info.p[3] = std::numeric_limits<double>::quiet_NaN(); });
}

}  // namespace
}  // namespace marvio
