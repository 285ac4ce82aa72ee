// The files of Basalt, OKVIS, ORB-SLAM3, OpenVINS and ROS.

#include <fmt/core.h>

#include <opencv2/core.hpp>

#include "marvio/config/config.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// One rig in each format. The left camera is turned a quarter about z, and sits at (0.1, 0.2, 0.3).
// The right one is 0.5 m along its x. The IMU's clock is 4 ms behind.
constexpr const char* kBasaltRig = R"({"value0": {
	"T_imu_cam": [
		{"px": 0.1, "py": 0.2, "pz": 0.3, "qx": 0, "qy": 0, "qz": 0.7071, "qw": 0.7071},
		{"px": 0.1, "py": 0.7, "pz": 0.3, "qx": 0, "qy": 0, "qz": 0.7071, "qw": 0.7071}],
	"intrinsics": [
		{"camera_type":"pinhole-radtan8","intrinsics":{"fx":230,"fy":231,"cx":320,"cy":240,
		 "k1":-0.1,"k2":0.02,"p1":0.001,"p2":0.002,"k3":0,"k4":0,"k5":0,"k6":0,"rpmax":0}},
		{"camera_type": "pinhole", "intrinsics": {"fx": 232, "fy": 233, "cx": 321, "cy": 241}}],
	"resolution": [[640, 480], [640, 480]],
	"calib_accel_bias": [0, 0, 0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06],
	"calib_gyro_bias": [0.1, 0, 0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09],
	"gyro_noise_std": [0.001, 0.001, 0.0005], "accel_noise_std": [0.002, 0.002, 0.002],
	"gyro_bias_std": [0.003, 0.003, 0.003], "accel_bias_std": [0.004, 0.004, 0.004],
	"cam_time_offset_ns": -4000000}})";
constexpr const char* kOkvisRig = R"(%YAML:1.0
cameras:
  - {T_SC: [0, -1, 0, 0.1, 1, 0, 0, 0.2, 0, 0, 1, 0.3, 0, 0, 0, 1],
     image_dimension: [640, 480], focal_length: [230, 231], principal_point: [320, 240],
     distortion_coefficients: [-0.1, 0.02, 0.001, 0.002], distortion_type: radialtangential}
  - {T_SC: [0, -1, 0, 0.1, 1, 0, 0, 0.7, 0, 0, 1, 0.3, 0, 0, 0, 1],
     image_dimension: [640, 480], focal_length: [232, 233], principal_point: [321, 241],
     distortion_coefficients: [0, 0, 0, 0], distortion_type: none, slam_use: okvis}
camera_parameters:
  image_delay: 0.004
  online_calibration: {do_extrinsics: false}
imu_parameters: {use: true, sigma_g_c: 0.001, sigma_a_c: 0.002, sigma_gw_c: 0.003, sigma_aw_c: 0.004, g: 9.8}
)";
constexpr const char* kOrbSlamLeft = R"(%YAML:1.0
Camera.type: "PinHole"
Camera1.fx: 230
Camera1.fy: 231
Camera1.cx: 320
Camera1.cy: 240
Camera1.k1: -0.1
Camera1.k2: 0.02
Camera1.p1: 0.001
Camera1.p2: 0.002
Camera.width: 640
Camera.height: 480
Camera.newWidth: 320
Camera.newHeight: 240
IMU.T_b_c1: !!opencv-matrix
  data: [0, -1, 0, 0.1, 1, 0, 0, 0.2, 0, 0, 1, 0.3, 0, 0, 0, 1]
IMU.NoiseGyro: 0.001
IMU.NoiseAcc: 0.002
IMU.GyroWalk: 0.003
IMU.AccWalk: 4.e-03
)";
constexpr const char* kOrbSlamRight = R"(Camera2.fx: 232
Camera2.fy: 233
Camera2.cx: 321
Camera2.cy: 241
Stereo.T_c1_c2: {data: [1, 0, 0, 0.5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}
)";
constexpr const char* kOrbSlamRawPair = R"(LEFT.width: 640
LEFT.height: 480
LEFT.D: {data: [-0.1, 0.02, 0.001, 0.002, 0]}
LEFT.K: {data: [230, 0, 320, 0, 231, 240, 0, 0, 1]}
LEFT.R: {data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}
LEFT.P: {data: [200, 0, 300, 0, 0, 200, 250, 0, 0, 0, 1, 0]}
RIGHT.width: 640
RIGHT.height: 480
RIGHT.D: {data: [0, 0, 0, 0, 0]}
RIGHT.K: {data: [232, 0, 321, 0, 233, 241, 0, 0, 1]}
RIGHT.R: {data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}
RIGHT.P: {data: [200, 0, 300, -100, 0, 200, 250, 0, 0, 0, 1, 0]}
)";
constexpr const char* kSavedCameraInfo = R"(image_width: 640
image_height: 480
camera_name: left
camera_matrix: {rows: 3, cols: 3, data: [230, 0, 320, 0, 231, 240, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 0.02, 0.001, 0.002, 0]}
rectification_matrix: {rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}
projection_matrix: {rows: 3, cols: 4, data: [200, 0, 300, 0, 0, 200, 250, 0, 0, 0, 1, 0]}
)";
constexpr const char* kEchoedCameraInfo = R"(header:
  frame_id: "right"
height: 480
width: 640
distortion_model: "plumb_bob"
D: []
K: [232.0, 0.0, 321.0, 0.0, 233.0, 241.0, 0.0, 0.0, 1.0]
R: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
P: [200.0, 0.0, 300.0, -100.0, 0.0, 200.0, 250.0, 0.0, 0.0, 0.0, 1.0, 0.0]
binning_x: 0
binning_y: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: False}
---
)";

CalibrationParts RigIn(const std::string& text) {
  return ReadCalibration({ParseYaml(text, "rig.yaml")});
}

std::string OlderOrbSlam(const std::string& text) {
  return Replaced(Replaced(text, "Camera1.", "Camera."), "IMU.T_b_c1", "Tbc");
}

Eigen::Isometry3d FirstFromSecond(const CalibrationParts& parts) {
  return parts.cameras.at(0).camera.imu_from_camera.inverse() *
         parts.cameras.at(1).camera.imu_from_camera;
}

void ExpectHalfAMetreAlongX(const CalibrationParts& parts) {
  EXPECT_TRUE(FirstFromSecond(parts).isApprox(Eigen::Isometry3d(Eigen::Translation3d(0.5, 0, 0))));
}

void ExpectTheStereoPair(const CalibrationParts& parts) {
  ASSERT_EQ(parts.cameras.size(), 2);
  const CameraIntrinsics& left = parts.cameras[0].camera.intrinsics;
  EXPECT_EQ(std::tuple(left.model, left.width, left.height),
            std::tuple(CameraModel::kPinhole, 640, 480));
  EXPECT_THAT(PackIntrinsics(left), ElementsAre(230, 231, 320, 240, -0.1, 0.02, 0.001, 0.002));
  EXPECT_THAT(PackIntrinsics(parts.cameras[1].camera.intrinsics),
              ElementsAre(232, 233, 321, 241, 0, 0, 0, 0));
  ExpectHalfAMetreAlongX(parts);
}

Eigen::Vector4d FiguresOf(const ImuNoise& noise) {
  return {noise.gyro_density, noise.accel_density, noise.gyro_random_walk, noise.accel_random_walk};
}

TEST(ForeignFormats, EachGivesTheSameRig) {
  const std::string orb_slam = std::string(kOrbSlamLeft) + kOrbSlamRight;
  const std::string older = Replaced(Replaced(OlderOrbSlam(orb_slam), "Stereo.T_c1_c2", "Tlr"),
                                     "1, 0, 0, 0, 0, 1]}", "1, 0]}");
  const std::string first_okvis = Replaced(
      Replaced(kOkvisRig, "camera_parameters:\n  image_delay", "imageDelay: 0.004\nx:\n  y"),
      "imu_parameters", "imu_params");
  Eigen::Matrix4d imu_from_left;
  imu_from_left << 0, -1, 0, 0.1, 1, 0, 0, 0.2, 0, 0, 1, 0.3, 0, 0, 0, 1;
  for (const std::string& text : {std::string(kBasaltRig), std::string(kOkvisRig), first_okvis,
                                  orb_slam, older, OlderOrbSlam(kOrbSlamLeft) + kOrbSlamRawPair}) {
    SCOPED_TRACE(text);
    const CalibrationParts parts = RigIn(text);
    ExpectTheStereoPair(parts);
    const Calibration rig = parts.ToCalibration();
    EXPECT_TRUE(rig.cameras[0].imu_from_camera.matrix().isApprox(imu_from_left));
    const bool is_orb_slam = text.contains("IMU.NoiseGyro");
    EXPECT_EQ(rig.time_offset, is_orb_slam ? 0 : -0.004);
    // The figures of the others are those that the estimator is to start from.
    const ImuNoise noise = is_orb_slam ? rig.imu_noise : ImuOptions().InMotion(rig.imu_noise);
    EXPECT_TRUE(FiguresOf(noise).isApprox(Eigen::Vector4d(0.001, 0.002, 0.003, 0.004)));
  }
}

TEST(ForeignFormats, ANoBreakSpaceMayFollowAKey) {
  for (const char* text : {kBasaltRig, kOkvisRig, kSavedCameraInfo}) {
    EXPECT_EQ(FormatKalibr(RigIn(Replaced(text, ": ", ":\u00a0"))), FormatKalibr(RigIn(text)));
  }
}

TEST(ForeignFormats, BasaltsImuCorrectionIsListedByColumns) {
  const CalibrationParts parts = RigIn(kBasaltRig);
  EXPECT_TRUE(parts.imu_intrinsics.accel.isApprox(
      Eigen::Matrix3d{{1.01, 0, 0}, {0.02, 1.04, 0}, {0.03, 0.05, 1.06}}));
  EXPECT_TRUE(parts.imu_intrinsics.gyro.isApprox(
      Eigen::Matrix3d{{1.01, 0.04, 0.07}, {0.02, 1.05, 0.08}, {0.03, 0.06, 1.09}}));
  EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("calib_gyro_bias: the bias is not applied")));
}

TEST(ForeignFormats, EachOfBasaltsLensesIsRead) {
  using enum CameraModel;
  using Lens = std::array<double, 4>;
  for (const auto& [type, values, model, expected] : {
           std::tuple("ds", R"("xi": -0.2, "alpha": 0.6)", kDoubleSphere, Lens{-0.2, 0.6}),
           {"eucm", R"("alpha": 0.6, "beta": 1.1)", kExtendedUnified, {0.6, 1.1}},
           {"ucm", R"("alpha": 0.6)", kExtendedUnified, {0.6, 1}},
           {"fov", R"("w": 0.9)", kFieldOfView, {0.9}},
           {"fov", R"("w": 0)", kPinhole, {}},
           {"kb4",
            R"("k1": 0.1, "k2": 0.2, "k3": 0.3, "k4": 0.4)",
            kEquidistant,
            {0.1, 0.2, 0.3, 0.4}},
       }) {
    const std::string text = Replaced(kBasaltRig, R"("pinhole", "intrinsics": {)",
                                      fmt::format(R"("{}", "intrinsics": {{{}, )", type, values));
    const CameraIntrinsics lens = RigIn(text).cameras.at(1).camera.intrinsics;
    const auto packed = PackIntrinsics(lens);
    EXPECT_EQ(lens.model, model) << type;
    EXPECT_EQ((Lens{packed[4], packed[5], packed[6], packed[7]}), expected) << type;
  }
}

TEST(ForeignFormats, AnOkvisCameraThatIsNotUsedIsLeftOut) {
  const CalibrationParts parts = RigIn(Replaced(kOkvisRig, "slam_use: okvis", "slam_use: none"));
  EXPECT_EQ(parts.cameras.size(), 1);
  EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("rig.yaml:8: slam_use")));
}

TEST(ForeignFormats, OrbSlamsBaselineMakesAPairOnlyOfRectifiedCameras) {
  const std::string rectified = Replaced(kOrbSlamLeft, "PinHole", "Rectified");
  for (const std::string& text :
       {rectified + "Stereo.b: 0.5", OlderOrbSlam(rectified) + "Camera.bf: 115"}) {
    const CalibrationParts parts = RigIn(text);
    ExpectHalfAMetreAlongX(parts);
    EXPECT_THAT(PackIntrinsics(parts.ToCalibration().cameras.at(1).intrinsics),
                ElementsAre(230, 231, 320, 240, 0, 0, 0, 0));
  }
  EXPECT_EQ(RigIn(rectified + "Stereo.b: 0.5\nRGBD.DepthMapFactor: 1000").cameras.size(), 1);
  const CalibrationParts distorted = RigIn(std::string(kOrbSlamLeft) + "Stereo.b: 0.5");
  EXPECT_THAT(Refusal([&] { return distorted.ToCalibration(); }),
              HasSubstr("only a rectified pair"));
}

TEST(ForeignFormats, OrbSlamMayHaveAFisheyeAndNoPose) {
  std::string text = Replaced(kOrbSlamLeft, "PinHole", "KannalaBrandt8");
  text = Replaced(Replaced(Replaced(text, ".p1", ".k3"), ".p2", ".k4"), "IMU.T_b_c1", "x");
  const CalibrationParts parts = RigIn(text);
  const RigCamera& camera = parts.cameras.at(0).camera;
  EXPECT_EQ(camera.intrinsics.model, CameraModel::kEquidistant);
  EXPECT_THAT(camera.intrinsics.distortion, ElementsAre(-0.1, 0.02, 0.001, 0.002, 0, 0, 0, 0));
  EXPECT_TRUE(camera.imu_from_camera.matrix().isIdentity(0));
  EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("found while running")));
}

TEST(ForeignFormats, CameraInfoIsReadAsSavedAndAsEchoed) {
  std::string ros2 = kEchoedCameraInfo;
  for (const char* key : {"Dd", "Kk", "Rr", "Pp"}) {
    ros2 = Replaced(ros2, fmt::format("\n{}:", key[0]), fmt::format("\n{}:", key[1]));
  }
  for (const std::string& right : {std::string(kEchoedCameraInfo), ros2}) {
    const CalibrationParts parts =
        ReadCalibration({ParseYaml(kSavedCameraInfo, "left.yaml"), ParseYaml(right, "right.yaml")});
    ExpectTheStereoPair(parts);
    EXPECT_TRUE(parts.cameras[0].camera.imu_from_camera.matrix().isIdentity(0));
    EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("found while running")));
  }
  const auto lens_in = [](const std::string& text) {
    return RigIn(text).cameras.at(0).camera.intrinsics;
  };
  EXPECT_THAT(PackIntrinsics(lens_in(std::string(kSavedCameraInfo) + "rectified: true")),
              ElementsAre(200, 200, 300, 250, 0, 0, 0, 0));
  EXPECT_EQ(
      lens_in(Replaced(kSavedCameraInfo, "distortion_model: plumb_bob", "fisheye_model: 1")).model,
      CameraModel::kEquidistant);
}

class OpenVinsFolder : public testing::Test {
 protected:
  OpenVinsFolder() {
    folder_.Write("imu.yaml", FormatKalibrImu(RigIn(kOrbSlamLeft), 200));
    folder_.Write("chain.yaml", FormatKalibr(RigIn(kOkvisRig)));
    // Mostly white, so that only the config tells that white hides.
    const std::string rows = std::string(640 * 360, '\xff') + std::string(640 * 120, '\0');
    folder_.Write("masks/both.pgm", "P5 640 480 255\n" + rows);
  }

  Config Load(const std::string& from = "%", const std::string& to = "%") const {
    return LoadConfig(folder_.Write("estimator_config.yaml", Replaced(R"(%YAML:1.0 # comment
max_cameras: 2
calib_cam_intrinsics: false # comment
gravity_mag: 9.79
num_pts: 200
use_mask: true
mask0: "masks/both.pgm"
mask1: "masks/both.pgm"
relative_config_imu: "imu.yaml"
relative_config_imucam: "chain.yaml"
)",
                                                                      from, to)));
  }

  ScratchFolder folder_;
};

TEST_F(OpenVinsFolder, GivesItsChainsItsMasksAndItsOptions) {
  const Config config = Load();
  ExpectTheStereoPair(config.calibration);
  const Calibration rig = config.calibration.ToCalibration();
  EXPECT_EQ(rig.time_offset, -0.004);
  EXPECT_EQ(rig.imu_noise.accel_density, 0.002);
  EXPECT_EQ(cv::countNonZero(rig.cameras[1].mask), 640 * 120);
  EXPECT_EQ(config.cameras, CameraUse::kStereo);
  EXPECT_EQ(config.odometry.imu.gravity, 9.79);
  EXPECT_EQ(config.odometry.tracker.max_features, 100);
  EXPECT_FALSE(config.odometry.online_calibration.intrinsics);
  EXPECT_THAT(config.notes, ElementsAre(HasSubstr("gravity_mag, num_pts, calib_cam_intrinsics")));
  EXPECT_EQ(FormatKalibr(LoadCalibration({folder_ / "estimator_config.yaml"})),
            FormatKalibr(config.calibration));
}

TEST_F(OpenVinsFolder, MayUseOneCameraOrNoMask) {
  EXPECT_EQ(Load("max_cameras: 2", "max_cameras: 1").cameras, CameraUse::kMono);
  EXPECT_TRUE(
      Load("use_mask: true", "use_mask: False").calibration.cameras.at(0).mask_file.empty());
}

TEST_F(OpenVinsFolder, NamesWhatIsMissing) {
  EXPECT_THAT(Refusal([&] { Load("imu.yaml", "gone.yaml"); }),
              HasSubstr(":9: relative_config_imu: 'gone.yaml' is not a file"));
  EXPECT_THAT(Refusal([&] { Load("chain.yaml", "imu.yaml"); }), HasSubstr("no cam0"));
  EXPECT_THAT(Refusal([&] { Load("mask1", "x"); }), HasSubstr("'mask1' is missing"));
  EXPECT_THAT(Refusal([&] { Load("true", "maybe"); }), HasSubstr("neither true nor false"));
}

TEST(ForeignFormats, OnlyAnEstimatorsFileIsAConfig) {
  const auto config_in = [](const char* text) { return ReadConfig(ParseYaml(text, "rig.yaml")); };
  const Config okvis = config_in(kOkvisRig);
  EXPECT_EQ(okvis.odometry.imu.gravity, 9.8);
  EXPECT_FALSE(okvis.odometry.online_calibration.extrinsics);
  ExpectTheStereoPair(okvis.calibration);
  EXPECT_EQ(config_in(kOrbSlamLeft).cameras, CameraUse::kMono);
  EXPECT_THAT(config_in(kOrbSlamLeft).notes, Contains(HasSubstr("only the calibration")));
  for (const char* text : {kBasaltRig, kSavedCameraInfo}) {
    EXPECT_THAT(Refusal([&] { config_in(text); }), HasSubstr("give it with --calibration"));
  }
}

TEST(ForeignFormats, FaultsAreNamedWithTheirPlace) {
  for (const auto& [file, from, to, place, cause] : {
           std::tuple(kBasaltRig, R"("qw": 0.7071})", R"("qw": 1})", ":3:", "quaternion's length"),
           {kBasaltRig, R"("py": 0.7)", R"("py": 700)", ":4:", "in mm"},
           {kBasaltRig, R"("pinhole",)", R"("bal",)", ":8:", "'bal' is not supported"},
           {kBasaltRig, "[[640, 480], ", "[", ":9: resolution", "each camera"},
           {kBasaltRig, "0, 0, 0, 0.01", "0, 0, 0, 1.01", ":10:", "has zeros here"},
           {kBasaltRig, "-4000000", "-0.004", ":14:", "nanoseconds"},
           {kBasaltRig, R"("T_imu_cam")", R"("config.vio_debug")", ":1:", "--cam-calib"},
           {kBasaltRig, "0.7,", "0,7,", ":4:", "a point, not a comma"},
           {kOkvisRig, "[-0.1,", "[-0,15,", ":5:", "a point, not a comma"},
           {kOkvisRig, "use: true", "use: false", ":12:", "without an IMU"},
           {kOkvisRig, "delay: 0.004", "delay: 4", ":10:", "in ms"},
           {kOkvisRig, "radialtangential", "radialtangential, slam_use: none",
            ":5:", "first camera"},
           {kOrbSlamLeft, "PinHole", "Mei", ":2:", "'Mei' is not supported"},
           {kOrbSlamLeft, "Camera1.k1", "# ", "rig.yaml", "'Camera1.k1' is missing"},
           {kOrbSlamLeft, "IMU.NoiseAcc", "# ", "rig.yaml", "'IMU.NoiseAcc' is missing"},
           {kSavedCameraInfo, "[230, 0,", "[230,", ":4: camera_matrix", "expected 9 numbers"},
           {kSavedCameraInfo, "[230,", "[0,", "rig.yaml", "not calibrated"},
       }) {
    const std::string text = Replaced(file, from, to);
    EXPECT_THAT(Refusal([&] { RigIn(text); }), AllOf(HasSubstr(place), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace marvio
