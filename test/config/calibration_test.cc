#include <opencv2/core.hpp>
#include <random>
#include <sstream>

#include "marvio/config/config.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// One rig in each format. The camera is turned a quarter about z, and sits at (0.1, 0.2, 0.3).
constexpr const char* kKalibrCamera = R"(cam0:
  camera_model: pinhole
  intrinsics: [230, 231, 320, 240]
  distortion_model: radtan
  distortion_coeffs: [-0.1, 0.02, 0.001, 0.002]
  resolution: [640, 480]
  T_cam_imu: [[0, 1, 0, -0.2], [-1, 0, 0, 0.1], [0, 0, 1, -0.3], [0, 0, 0, 1]]
  timeshift_cam_imu: -0.004
)";
constexpr const char* kKalibrNoise = R"(  gyroscope_noise_density: 1.0e-3
  accelerometer_noise_density: 2.0e-3
  gyroscope_random_walk: 3.0e-3
  accelerometer_random_walk: 4.0e-3
)";
constexpr const char* kAslCamera = R"(sensor_type: camera
T_BS: {rows: 4, cols: 4, data: [0, -1, 0, 0.1, 1, 0, 0, 0.2, 0, 0, 1, 0.3, 0, 0, 0, 1]}
resolution: [640, 480]
camera_model: pinhole
intrinsics: [230, 231, 320, 240]
distortion_model: radial-tangential
distortion_coefficients: [-0.1, 0.02, 0.001, 0.002]
)";
constexpr const char* kVinsMono = R"(%YAML:1.0
imu_topic: "/imu"
model_type: PINHOLE
image_width: 640
image_height: 480
distortion_parameters: {k1: -0.1, k2: 0.02, p1: 0.001, p2: 0.002}
projection_parameters: {fx: 230, fy: 231, cx: 320, cy: 240}
estimate_extrinsic: 0
extrinsicRotation: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [0., -1., 0., 1., 0., 0., 0., 0., 1.]
extrinsicTranslation: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [0.1, 0.2, 0.3]
max_cnt: 120
freq: 10
keyframe_parallax: 10.0
acc_n: 0.2
gyr_n: 0.02
acc_w: 0.004
gyr_w: 0.0004
g_norm: 9.805
estimate_td: 1
td: -0.004
rolling_shutter: 0
)";

CalibrationParts ParseCalibration(const std::vector<std::string>& texts) {
  std::vector<YamlNode> files;
  files.reserve(texts.size());
  for (const std::string& text : texts) files.push_back(ParseYaml(text, "rig.yaml"));
  return ReadCalibration(files);
}

std::vector<double> NumbersOf(const CalibrationParts& parts) {
  std::vector<double> numbers;
  for (const CalibratedCamera& each : parts.cameras) {
    const CameraIntrinsics& lens = each.camera.intrinsics;
    numbers.insert(numbers.end(),
                   {1.0 * static_cast<int>(lens.model), 1.0 * lens.width, 1.0 * lens.height,
                    lens.fx, lens.fy, lens.cx, lens.cy, lens.xi, lens.alpha, lens.beta});
    numbers.insert(numbers.end(), lens.distortion.begin(), lens.distortion.end());
    const double* pose = each.camera.imu_from_camera.data();
    numbers.insert(numbers.end(), pose, pose + 16);
  }
  return numbers;
}

std::vector<double> NumbersOf(const ImuNoise& noise) {
  return {noise.gyro_density, noise.accel_density, noise.gyro_random_walk, noise.accel_random_walk};
}

auto IsNear(const std::vector<double>& numbers) {
  return testing::Pointwise(testing::DoubleNear(1e-9), numbers);
}

TEST(Calibration, EveryFormatGivesTheSameCamera) {
  CalibrationParts expected;
  RigCamera& camera = expected.cameras.emplace_back().camera;
  camera.intrinsics = {CameraModel::kPinhole,     640, 480, 230, 231, 320, 240,
                       {-0.1, 0.02, 0.001, 0.002}};
  camera.imu_from_camera.matrix() << 0, -1, 0, 0.1, 1, 0, 0, 0.2, 0, 0, 1, 0.3, 0, 0, 0, 1;
  const std::string openvins =
      "%YAML:1.0\n" + Replaced(kKalibrCamera,
                               "T_cam_imu: [[0, 1, 0, -0.2], [-1, 0, 0, 0.1], [0, 0, 1, -0.3]",
                               "T_imu_cam: [[0, -1, 0, 0.1], [1, 0, 0, 0.2], [0, 0, 1, 0.3]");
  for (const std::string text : {kKalibrCamera, openvins.c_str(), kVinsMono, kAslCamera}) {
    const CalibrationParts parts = ParseCalibration({text});
    EXPECT_THAT(NumbersOf(parts), IsNear(NumbersOf(expected))) << text;
    EXPECT_EQ(parts.time_offset, text == kAslCamera ? 0 : -0.004);
  }
}

TEST(Calibration, NoiseIsFlatOrUnderImu0) {
  for (const std::string heading : {"", "imu0:\n"}) {
    const CalibrationParts parts = ParseCalibration({heading + kKalibrNoise, kKalibrCamera});
    EXPECT_THAT(NumbersOf(parts.ToCalibration().imu_noise), ElementsAre(1e-3, 2e-3, 3e-3, 4e-3));
  }
}

TEST(Calibration, AnAslImuMaySitAnywhereInTheBody) {
  const std::string imu =
      kKalibrNoise + std::string("  T_BS: [1,0,0,1, 0,1,0,0, 0,0,1,0, 0,0,0,1]");
  const Calibration rig = ParseCalibration({kAslCamera, imu}).ToCalibration();
  EXPECT_TRUE(
      rig.cameras[0].imu_from_camera.translation().isApprox(Eigen::Vector3d(-0.9, 0.2, 0.3)));
}

TEST(Calibration, ASecondCameraMayHangOnTheFirst) {
  const std::string second =
      Replaced(Replaced(kKalibrCamera, "cam0", "cam1"),
               "T_cam_imu: [[0, 1, 0, -0.2], [-1, 0, 0, 0.1], [0, 0, 1, -0.3]",
               "T_cn_cnm1: [[1, 0, 0, -0.5], [0, 1, 0, 0], [0, 0, 1, 0]");
  const Calibration rig = ParseCalibration({kKalibrCamera + second}).ToCalibration();
  EXPECT_TRUE(
      rig.cameras[1].imu_from_camera.translation().isApprox(Eigen::Vector3d(0.1, 0.7, 0.3)));
}

TEST(Calibration, VinsFusionNamesItsCameraFiles) {
  ScratchFolder folder;
  const std::string size = "%YAML:1.0\n---\nimage_width: 640\nimage_height: 480\n";
  folder.Write("a.yaml", size + R"(model_type: MEI
mirror_parameters: {xi: 0.9}
distortion_parameters: {k1: -0.1, k2: 0.02, p1: 0, p2: 0}
projection_parameters: {gamma1: 700, gamma2: 701, u0: 320, v0: 240})");
  folder.Write("b.yaml", size + R"(model_type: KANNALA_BRANDT
projection_parameters: {k2: 0.01, k3: 0.002, k4: 0.0003, k5: 0, mu: 300, mv: 301, u0: 321, v0: 241})");
  const Config config = LoadConfig(folder.Write("vins.yaml", R"(num_of_cam: 2
cam0_calib: a.yaml
cam1_calib: b.yaml
body_T_cam0: {data: [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]}
body_T_cam1: {data: [1,0,0,0.1, 0,1,0,0, 0,0,1,0, 0,0,0,1]}
acc_n: 0.1
gyr_n: 0.01
acc_w: 0.001
gyr_w: 0.0001)"));
  EXPECT_EQ(config.cameras, CameraUse::kStereo);
  const CameraIntrinsics& mei = config.calibration.cameras[0].camera.intrinsics;
  EXPECT_EQ(std::tuple(mei.model, mei.xi, mei.fy), std::tuple(CameraModel::kUnified, 0.9, 701));
  const RigCamera& fisheye = config.calibration.cameras[1].camera;
  EXPECT_EQ(fisheye.intrinsics.model, CameraModel::kEquidistant);
  EXPECT_THAT(fisheye.intrinsics.distortion, ElementsAre(0.01, 0.002, 0.0003, 0, 0, 0, 0, 0));
  EXPECT_EQ(fisheye.imu_from_camera.translation().x(), 0.1);
  EXPECT_THAT(Refusal([&] { LoadCalibration({folder / "a.yaml"}); }), HasSubstr("cam0_calib"));
}

TEST(Calibration, AVinsConfigMapsItsOptionsAndListsTheRest) {
  Config config = ReadConfig(ParseYaml(kVinsMono, "vins.yaml"));
  const OdometryOptions& options = config.odometry;
  EXPECT_EQ(options.tracker.max_features, 120);
  EXPECT_NEAR(options.keyframes.parallax, 5, 0.02);  // the lens is half as long as VINS assumes
  EXPECT_EQ(options.imu.gravity, 9.805);
  EXPECT_FALSE(options.online_calibration.extrinsics);
  EXPECT_TRUE(options.online_calibration.time_offset);
  EXPECT_THAT(config.notes, ElementsAre("vins.yaml: these keys have no effect: imu_topic, freq"));
  config.calibration.ConvertNoiseToDensity(400);
  EXPECT_THAT(NumbersOf(options.imu.InMotion(*config.calibration.imu_noise)),
              IsNear({1e-3 / std::sqrt(2), 1e-2 / std::sqrt(2), 2e-5, 2e-4}));
}

TEST(Calibration, VinsNoiseGivesTheVarianceThatVinsAssumes) {
  for (const int rate : {100, 200, 1000}) {
    // Over one second, VINS adds half of each step's two end samples, and one step of the bias.
    const double dt = 1.0 / rate;
    const auto white = [&](double sigma) {
      return std::sqrt(rate * 2 * std::pow(sigma * dt / 2, 2));
    };
    const auto walk = [&](double sigma) { return std::sqrt(rate * std::pow(sigma * dt, 2)); };
    CalibrationParts parts = ParseCalibration({kVinsMono});
    parts.ConvertNoiseToDensity(rate);
    EXPECT_THAT(NumbersOf(ImuOptions().InMotion(parts.ToCalibration().imu_noise)),
                IsNear({white(0.02), white(0.2), walk(0.0004), walk(0.004)}));
  }
}

TEST(Calibration, OfARepeatedVinsKeyTheFirstCounts) {
  const CalibrationParts parts = ParseCalibration({kVinsMono + std::string("td:0.5")});
  EXPECT_EQ(parts.time_offset, -0.004);
  EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("rig.yaml:30: td: given twice")));
}

// cam1 sits 0.5 m along cam0's x axis. `first_rows` are the first two of its T_cn_cnm1.
CalibrationParts PlacedTwice(const std::string& first_rows) {
  const std::string second = Replaced(Replaced(kKalibrCamera, "cam0", "cam1"), "-0.2]", "-0.7]");
  return ParseCalibration(
      {fmt::format("{}{}  T_cn_cnm1: [{}, 0,0,1,0, 0,0,0,1]", kKalibrCamera, second, first_rows)});
}

TEST(Calibration, TwoPosesOfTheSecondCameraMustAgree) {
  EXPECT_THAT(PlacedTwice("1,0,0,-0.5, 0,1,0,0").notes, ElementsAre());
  const CalibrationParts rounded = PlacedTwice("1,0.002,0,-0.502, -0.002,1,0,0");
  EXPECT_THAT(rounded.notes, ElementsAre(HasSubstr("0.11 degrees and 2.0 mm")));
  EXPECT_NEAR(rounded.ToCalibration().cameras[1].imu_from_camera.translation().y(), 0.7, 1e-12);
  for (const char* rows :
       {"1,0,0,-0.53, 0,1,0,0", "1,0,0,0.5, 0,1,0,0", "1,0.01,0,-0.5, -0.01,1,0,0"}) {
    CalibrationParts parts = PlacedTwice(rows);
    EXPECT_THAT(Refusal([&] { return parts.ToCalibration(); }),
                AllOf(HasSubstr("rig.yaml:17: T_cn_cnm1: differs"), HasSubstr("remove whichever")));
    parts.cameras.pop_back();
    EXPECT_EQ(parts.ToCalibration().cameras.size(), 1);
  }
}

TEST(Calibration, AnImuFilesTimeOffsetHasNoEffect) {
  const std::string imu = "%YAML:1.0\nimu0:\n" + std::string(kKalibrNoise);
  const CalibrationParts parts = ParseCalibration({kKalibrCamera, imu + "  time_offset: 0.02"});
  EXPECT_EQ(parts.time_offset, -0.004);
  EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("time_offset: has no effect")));
  const std::string moved = imu + "  T_i_b: [1,0,0,0.1, 0,1,0,0, 0,0,1,0, 0,0,0,1]";
  EXPECT_THAT(Refusal([&] { ParseCalibration({moved}); }), HasSubstr("remove this key if"));
}

std::vector<std::string> KeysOf(const YamlNode& map) {
  std::vector<std::string> keys;
  keys.reserve(map.children.size());
  for (const YamlNode& child : map.children) keys.push_back(child.key);
  return keys;
}

// The keys are those that kalibr_common/ConfigReader.py asks for.
TEST(Calibration, WritesTheFilesThatKalibrReads) {
  CalibrationParts rig = PlacedTwice("1,0,0,-0.5, 0,1,0,0");
  rig.FillFrom(ParseCalibration({kKalibrNoise + std::string("  rostopic: /my/imu")}));
  rig.cameras[1].topic = "/my/right";
  const std::string chain = FormatCamchain(rig);
  const YamlNode root = ParseYaml(chain, "camchain.yaml");
  ASSERT_THAT(KeysOf(root), ElementsAre("cam0", "cam1"));
  for (const YamlNode& camera : root.children) {
    EXPECT_THAT(KeysOf(camera),
                testing::IsSupersetOf({"camera_model", "intrinsics", "distortion_model",
                                       "distortion_coeffs", "resolution", "rostopic", "T_cam_imu",
                                       "timeshift_cam_imu", "cam_overlaps"}));
  }
  EXPECT_THAT(chain, HasSubstr("[230.0, 231.0, 320.0, 240.0]"));  // it refuses integers
  EXPECT_EQ(root.At("cam0").At("rostopic").Text(), "/cam0/image_raw");
  EXPECT_EQ(root.At("cam1").At("rostopic").Text(), "/my/right");
  EXPECT_THAT(root.At("cam1").At("T_cn_cnm1").children[0].Numbers(), IsNear({1, 0, 0, -0.5}));
  const std::string imu = FormatKalibrImu(rig, 200);
  EXPECT_EQ(ParseYaml(imu, "imu.yaml").At("update_rate").Number(), 200);
  EXPECT_EQ(ParseYaml(imu, "imu.yaml").At("rostopic").Text(), "/my/imu");

  for (const auto& files : {std::vector{chain}, {chain, imu}, {FormatKalibr(rig)}}) {
    const CalibrationParts read = ParseCalibration(files);
    EXPECT_EQ(NumbersOf(read), NumbersOf(rig));
    EXPECT_EQ(NumbersOf(read.ToCalibration().imu_noise), NumbersOf(*rig.imu_noise));
    EXPECT_THAT(read.notes, ElementsAre());
  }
  EXPECT_EQ(ParseCalibration({chain, Replaced(imu, "0.002", "0.5")}).imu_noise->accel_density, 0.5);
}

// The sensors read as each program's own model says, and the loaded intrinsics must undo that.
TEST(Calibration, ImuIntrinsicsUndoWhatKalibrAndOpenVinsDescribe) {
  const auto yaml = [](const Eigen::Matrix3d& matrix) {
    return (std::ostringstream() << matrix.format({17, 0, ", ", ", ", "[", "]", "[", "]"})).str();
  };
  const Eigen::Matrix3d gyro{{1.02, 0, 0}, {0.01, 0.97, 0}, {-0.02, 0.03, 1.01}};
  const Eigen::Matrix3d accel{{0.99, 0, 0}, {-0.03, 1.04, 0}, {0.01, 0.02, 0.98}};
  const Eigen::Matrix3d felt = 1e-3 * Eigen::Matrix3d{{1, 2, 3}, {4, 5, 6}, {7, 8, 0}};
  const Eigen::Matrix3d turn(Eigen::AngleAxisd(0.05, Eigen::Vector3d(1, 2, 2) / 3));
  const Eigen::Vector3d rate(0.3, -1, 2);
  const Eigen::Vector3d force(9, -2, 3);
  const auto expect_undone = [&](const std::string& keys, const Eigen::Vector3d& raw_rate,
                                 const Eigen::Vector3d& raw_force, std::size_t notes = 0) {
    for (const std::string heading : {"", "imu0:\n", "  sensor_type: imu\n"}) {
      const CalibrationParts parts =
          ParseCalibration({kKalibrCamera, fmt::format("{}{}{}", heading, kKalibrNoise, keys)});
      const ImuIntrinsics imu = parts.ToCalibration().imu_intrinsics;
      EXPECT_LT((imu.accel * raw_force - force).norm(), 1e-12) << keys;
      EXPECT_LT((imu.gyro * (raw_rate - imu.gyro_by_accel * force) - rate).norm(), 1e-12) << keys;
      EXPECT_EQ(parts.notes.size(), notes);
    }
  };
  const std::string kalibr =
      fmt::format("  gyroscopes: {{M: {}, A: {}, C_gyro_i: {}}}\n  accelerometers: {{M: {}}}\n",
                  yaml(gyro), yaml(felt), yaml(turn), yaml(accel));
  const std::string openvins =
      fmt::format("  Tw: {}\n  Tg: {}\n  R_IMUtoGYRO: {}\n  Ta: {}\n  R_IMUtoACC: {}\n", yaml(gyro),
                  yaml(felt), yaml(turn), yaml(accel), yaml(turn * turn));
  expect_undone(kalibr, gyro * turn * rate + felt * turn * force, accel * force);
  expect_undone(openvins, gyro * turn * rate + felt * force, accel * turn * turn * force);
  expect_undone(kalibr + openvins, gyro * turn * rate + felt * force, accel * turn * turn * force,
                1);
}

TEST(Calibration, EveryFormatGivesAReadoutTime) {
  const auto readout = [](const std::string& text) {
    CalibrationParts parts = ParseCalibration({text});
    parts.ConvertNoiseToDensity(200);
    return parts.ToCalibration().readout;
  };
  const std::string vins = kVinsMono + std::string("rolling_shutter_tr: 0.03");
  const std::string rolling = Replaced(vins, "rolling_shutter: 0", "rolling_shutter: 1");
  EXPECT_EQ(readout(rolling), 0.03);
  EXPECT_EQ(readout(kAslCamera + std::string("readout_time: 0.03")), 0.03);
  EXPECT_EQ(readout(kKalibrCamera + std::string("  readout_time: 0")), 0);
  EXPECT_EQ(readout(kKalibrCamera + std::string("  line_delay: 5.0e-5")), 479 * 5e-5);
  for (const std::string& text :
       {vins, Replaced(rolling, "_tr: 0.03", "_tr: 0"), std::string(kKalibrCamera)}) {
    EXPECT_EQ(readout(text), std::nullopt) << text;
  }
  EXPECT_THAT(ParseCalibration({kAslCamera + std::string("readout_time: 0.03"),
                                kAslCamera + std::string("readout_time: 0.02")})
                  .notes,
              ElementsAre(HasSubstr("0.03 s, which is used")));
}

// The first camera is at exactly the identity, and any second one 0.5 m along its x axis.
void ExpectUnknownPose(CalibrationParts parts, std::size_t cameras) {
  parts.ConvertNoiseToDensity(200);
  const Calibration rig = parts.ToCalibration();
  ASSERT_EQ(rig.cameras.size(), cameras);
  EXPECT_EQ(rig.cameras[0].imu_from_camera.matrix(), Eigen::Matrix4d::Identity());
  EXPECT_THAT(parts.notes, ElementsAre(HasSubstr("found while running")));
  if (cameras == 1) return;
  EXPECT_TRUE(
      rig.cameras[1].imu_from_camera.isApprox(Eigen::Isometry3d(Eigen::Translation3d(0.5, 0, 0))));
}

TEST(Calibration, ACamchainMayLackThePoseOnTheImu) {
  const std::string first = Replaced(kKalibrCamera, "T_cam_imu", "#");
  const std::string second = Replaced(first, "cam0", "cam1");
  const std::string chain = "  T_cn_cnm1: [1,0,0,-0.5, 0,1,0,0, 0,0,1,0, 0,0,0,1]\n";
  ExpectUnknownPose(ParseCalibration({first}), 1);
  ExpectUnknownPose(ParseCalibration({first + second + chain}), 2);
  EXPECT_THAT(Refusal([&] { return ParseCalibration({first + second}).ToCalibration(); }),
              HasSubstr("give T_cn_cnm1"));

  const std::string identity = "  T_cam_imu: [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]\n";
  const Calibration placeholders =
      ParseCalibration({first + identity + second + identity + chain}).ToCalibration();
  EXPECT_EQ(placeholders.cameras[1].imu_from_camera.translation().x(), 0.5);
  const Calibration by_second =
      ParseCalibration({first + Replaced(kKalibrCamera, "cam0", "cam1") + chain}).ToCalibration();
  EXPECT_TRUE(
      by_second.cameras[0].imu_from_camera.translation().isApprox(Eigen::Vector3d(0.1, -0.3, 0.3)));
}

TEST(Calibration, VinsMayLeaveThePoseToBeFound) {
  const std::string mono = Replaced(kVinsMono, "estimate_extrinsic: 0", "estimate_extrinsic: 2");
  ExpectUnknownPose(ParseCalibration({mono}), 1);
  ExpectUnknownPose(ParseCalibration({Replaced(mono, "extrinsicRotation", "unused")}), 1);
  EXPECT_TRUE(ReadConfig(ParseYaml(mono, "vins.yaml")).odometry.online_calibration.extrinsics);

  ScratchFolder folder;
  folder.Write("a.yaml", kVinsMono);
  const std::string stereo = mono + "num_of_cam: 2\ncam0_calib: a.yaml\ncam1_calib: a.yaml\n";
  EXPECT_THAT(
      Refusal([&] { ExpectUnknownPose(LoadCalibration({folder.Write("b.yaml", stereo)}), 2); }),
      HasSubstr("the pair's own transform"));
  const std::string poses =
      "body_T_cam0: [0,-1,0,0, 1,0,0,0, 0,0,1,0, 0,0,0,1]\n"
      "body_T_cam1: [0,-1,0,0, 1,0,0,0.5, 0,0,1,0, 0,0,0,1]\n";
  ExpectUnknownPose(LoadCalibration({folder.Write("c.yaml", stereo + poses)}), 2);
}

TEST(Calibration, NamesWhatItDoesNotApply) {
  const std::string imu =
      kKalibrNoise +
      std::string("  accelerometers: {M: [1,0,0, 0,1,0, 0,0,1], ry_i: [0.01, 0, 0]}");
  EXPECT_THAT(ParseCalibration({imu}).notes,
              ElementsAre(HasSubstr("rig.yaml:5: ry_i: not applied")));
  EXPECT_THAT(ParseCalibration({kVinsMono + std::string("fisheye: 1")}).notes,
              ElementsAre(HasSubstr("mask is not applied")));
}

TEST(Calibration, NamesLineAndCauseOfAFault) {
  for (const auto& [file, from, to, place, cause] : {
           std::tuple(kKalibrCamera, "[0, 1, 0,", "[0, 1, 0.2,", ":7: T_cam_imu", "not a rotation"),
           {kKalibrCamera, "[0, 0, 1,", "[0, 0, -1,", ":7: T_cam_imu", "reflection"},
           {kKalibrCamera, "[0, 0, 0, 1]", "[0.1, 0, 0, 1]", ":7:", "transposed"},
           {kKalibrCamera, "-0.3]", "-300]", ":7:", "in mm"},
           {kKalibrCamera, "-0.3]", ".nan]", ":7:", "not a finite number"},
           {kKalibrCamera, "timeshift_", "Time-shift_", ":8:", "write it as 'timeshift_cam_imu'"},
           {kKalibrCamera, "-0.004", "-4", ":8:", "in ms"},
           {kKalibrCamera, "timeshift_cam_imu", "line_delay", ":8:", "in seconds"},
           {kKalibrCamera, "timeshift_cam_imu: -0.004", "clock_drift: 30", ":8:", "in ppm"},
           {kKalibrNoise, "4.0e-3", "4.0e-3\n  Tw: [0,0,0, 0,0,0, 0,0,0]", ":5: Tw",
            "the identity"},
           {kKalibrNoise, "4.0e-3", "4.0e-3\n  Ta: [1,0,0, 0,1,0, 0,0,-1]", ":5: Ta", "reflection"},
           {kKalibrNoise, "4.0e-3", "4.0e-3\n  Tg: [1,0,0, 0,1,0, 0,0,1]", ":5: Tg", "zeros"},
           {kKalibrCamera, "pinhole", "ocam", ":2:", "'ocam' is not supported"},
           {kKalibrCamera, "radtan", "division", ":4:", "'division' is not supported"},
           {kKalibrCamera, "radtan", "fov", ":5:", "fov has 1 distortion coefficients, not 4"},
           {kKalibrCamera, "0.002]", "0.002, 0, 0.1]", ":5:", "4, 5 or 8"},
           {kKalibrCamera, "230, ", "", ":3: intrinsics", "expected 4 numbers, found 3"},
           {kKalibrCamera, "[640, 480]", "[64000, 480]", ":1:", "limit of 1 to 8192"},
           {kKalibrCamera, "[640, 480]", "[160, 120]", ":1:", "principal point"},
           {kAslCamera, "[230,", "[fx: 230,", ":5: intrinsics", "single value"},
           {kKalibrNoise, "2.0e-3", "0", ":2:", "no noise figure"},
           {kVinsMono, "rolling_shutter: 0", "rolling_shutter: 1\nrolling_shutter_tr: 33",
            ":30:", "in seconds"},
           {kVinsMono, "freq: 10", "imu: 0", ":20:", "without an IMU"},
       }) {
    const std::string text = Replaced(file, from, to);
    EXPECT_THAT(Refusal([&] { ParseCalibration({text}); }),
                AllOf(HasSubstr(place), HasSubstr(cause)));
  }
  EXPECT_THAT(Refusal([] { ParseCalibration({kKalibrCamera, kVinsMono}); }), HasSubstr("only one"));
}

TEST(Calibration, AnyRigReadsBackToTheSameBits) {
  std::mt19937 random(3);
  const auto draw = [&] { return std::uniform_real_distribution(0.1, 0.5)(random); };
  for (int trial = 0; trial < 40; ++trial) {
    Config config;
    CalibrationParts& rig = config.calibration = ParseCalibration({kKalibrCamera, kKalibrNoise});
    rig.time_offset = 1e-5 * draw();
    rig.clock_drift = 1e-4 * draw();
    if (trial % 5 != 0) rig.readout = 0.1 * draw();
    ImuIntrinsics& imu = rig.imu_intrinsics;
    for (Eigen::Matrix3d* matrix : {&imu.gyro, &imu.accel, &imu.gyro_by_accel}) {
      *matrix += 0.1 * Eigen::Matrix3d::NullaryExpr(draw);
    }
    rig.cameras[0].mask_file = "/it's a: \"mask\" #1.png";
    rig.cameras[0].mask_hides = static_cast<MaskColor>(trial % 3);
    RigCamera& camera = rig.cameras[0].camera;
    camera.imu_from_camera = Eigen::Translation3d(draw(), draw(), draw()) *
                             Eigen::Quaterniond(draw(), -draw(), draw(), draw()).normalized();
    CameraIntrinsics& lens = camera.intrinsics;
    lens.model = static_cast<CameraModel>(trial % 6);
    lens.fx += draw();
    using enum CameraModel;
    if (lens.model == kPinhole) lens.distortion[4 + trial / 6 % 4] = 0.01 * draw();
    if (lens.model == kUnified || lens.model == kDoubleSphere) lens.xi = draw();
    if (lens.model == kExtendedUnified) lens.beta = draw();
    if (lens.model == kDoubleSphere || lens.model == kExtendedUnified) {
      lens.alpha = draw();
      lens.distortion = {};
    }
    if (lens.model == kFieldOfView) lens.distortion = {draw()};

    const Config read = ReadConfig(ParseYaml(FormatConfig(config, false), "config.yaml"));
    ASSERT_EQ(NumbersOf(read.calibration), NumbersOf(rig));
    ASSERT_EQ(read.calibration.cameras[0].mask_file, rig.cameras[0].mask_file);
    ASSERT_EQ(read.calibration.cameras[0].mask_hides, rig.cameras[0].mask_hides);
    ASSERT_EQ(FormatKalibr(read.calibration), FormatKalibr(rig));

    const LearnedCalibration learned{{{"cam0_fx", 1, 2}, {"gyro_xx", 1, 2}}, {{1, 2, 3, 4, 5}}};
    const std::string chain = FormatCamchain(rig, learned);
    ASSERT_THAT(KeysOf(ParseYaml(chain, "camchain.yaml")), ElementsAre("cam0"));
    for (const auto& files : {std::vector{chain}, {chain, FormatKalibrImu(rig, 200, learned)}}) {
      const CalibrationParts again = ParseCalibration(files);
      const ImuIntrinsics& axes = again.imu_intrinsics;
      ASSERT_EQ(std::tie(again.readout, again.clock_drift, again.imu_noise),
                std::tie(rig.readout, rig.clock_drift, rig.imu_noise));
      ASSERT_EQ(std::tie(axes.gyro, axes.accel, axes.gyro_by_accel),
                std::tie(imu.gyro, imu.accel, imu.gyro_by_accel));
    }
  }
}

class PublishedCalibrations : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(shared_ / "calibrations")) GTEST_SKIP() << "no " << shared_;
  }

  [[nodiscard]] CalibrationParts Load(const std::string& folder,
                                      const std::vector<std::string>& names) const {
    std::vector<std::filesystem::path> files;
    files.reserve(names.size());
    for (const std::string& name : names) files.push_back(shared_ / folder / (name + ".yaml"));
    return LoadCalibration(files);
  }

  std::filesystem::path shared_ = MARVIO_SOURCE_DIR "/../shared";
};

TEST_F(PublishedCalibrations, EurocIsTheSameInEachFormat) {
  const CalibrationParts asl = Load("euroc/sensors", {"cam0", "cam1", "imu0"});
  ASSERT_EQ(asl.cameras.size(), 2);
  // Without T_imu_cam, what marvio writes is as Kalibr writes it.
  const CalibrationParts kalibr = ParseCalibration({Replaced(FormatKalibr(asl), "T_imu_cam", "x")});
  for (const CalibrationParts& other :
       {kalibr, Load("calibrations/openvins_euroc", {"kalibr_imucam_chain", "kalibr_imu_chain"})}) {
    EXPECT_THAT(NumbersOf(other), IsNear(NumbersOf(asl)));
    EXPECT_EQ(NumbersOf(*other.imu_noise), NumbersOf(*asl.imu_noise));
  }
}

// The largest distance, between the pixels at which two cameras see a point 3 m away. The rim of
// EuRoC's image is left out, since there its own lens model is 9 px from the others.
double LargestDisagreement(const RigCamera& reference, const RigCamera& other) {
  const auto lens = MakeCamera(reference.intrinsics);
  const auto other_lens = MakeCamera(other.intrinsics);
  double largest = 0;
  for (int y = 90; y <= 390; y += 50) {
    for (int x = 125; x <= 625; x += 50) {
      const Eigen::Vector2d pixel(x, y);
      const Eigen::Vector3d point = other.imu_from_camera.inverse() * reference.imu_from_camera *
                                    (3 * lens->Unproject(pixel).value());
      largest = std::max(largest, (other_lens->Project(point, nullptr).value() - pixel).norm());
    }
  }
  return largest;
}

// ORB-SLAM3's figures are EuRoC's, and OKVIS2's have more digits. Basalt's are a calibration of
// its own, in other models.
TEST_F(PublishedCalibrations, EurocIsTheSameInTheFilesOfOtherEstimators) {
  const CalibrationParts asl = Load("euroc/sensors", {"cam0", "cam1", "imu0"});
  for (const auto& [file, pixels] : {std::pair("orb_slam3/EuRoC.yaml", 1e-3),
                                     {"okvis2/euroc.yaml", 0.01},
                                     {"basalt/euroc_ds_calib.json", 5},
                                     {"basalt/euroc_eucm_calib.json", 5}}) {
    const Calibration rig = LoadCalibration({shared_ / "calibrations" / file}).ToCalibration();
    for (const int i : {0, 1}) {
      EXPECT_LT(LargestDisagreement(asl.cameras[i].camera, rig.cameras.at(i)), pixels) << file;
    }
    EXPECT_NEAR(rig.imu_noise.accel_density / asl.imu_noise->accel_density, 1, 0.3) << file;
    EXPECT_EQ(rig.time_offset, 0) << file;
  }
  CalibrationParts lens_only = asl;
  lens_only.cameras.resize(1);
  lens_only.cameras[0].camera.imu_from_camera.setIdentity();
  EXPECT_EQ(NumbersOf(Load("calibrations/ros_camera_info", {"euroc_cam0"})), NumbersOf(lens_only));
}

TEST_F(PublishedCalibrations, OpenVinsConfigGivesTheFilesThatItNames) {
  const std::string folder = "calibrations/openvins_tumvi";
  const CalibrationParts chains = Load(folder, {"kalibr_imucam_chain", "kalibr_imu_chain"});
  const CalibrationParts parts = LoadConfig(shared_ / folder / "estimator_config.yaml").calibration;
  EXPECT_EQ(NumbersOf(parts), NumbersOf(chains));
  EXPECT_EQ(parts.imu_noise, chains.imu_noise);
  for (const RigCamera& camera : parts.ToCalibration().cameras) {
    EXPECT_NEAR(cv::mean(camera.mask)[0] / 255, 0.95, 0.02);
  }
}

TEST_F(PublishedCalibrations, AStoredRunsCalibrationOpensWhole) {
  const Calibration stored = Load("released/format-1", {"calibration"}).ToCalibration();
  EXPECT_EQ(stored.cameras.at(0).imu_from_camera.translation().x(), -0.024017413777099934);
  EXPECT_EQ(stored.time_offset, -0.0001233399705230279);
  EXPECT_TRUE(Load("released/format-1", {"calibration"}).imu_noise.has_value());
}

TEST_F(PublishedCalibrations, OpenVinsMaskLeavesAllButTheRim) {
  CalibrationParts parts = Load("calibrations/openvins_tumvi", {"kalibr_imucam_chain"});
  parts.cameras[0].mask_file = shared_ / "calibrations/openvins_tumvi/mask_tumvi0.png";
  EXPECT_NEAR(cv::mean(parts.ToCalibration().cameras[0].mask)[0] / 255, 0.95, 0.01);
}

TEST_F(PublishedCalibrations, EachLoadsOrHasItsFaultNamed) {
  using enum CameraModel;
  using Names = std::vector<std::string>;
  for (const auto& [folder, names, cameras, model] : {
           std::tuple("kalibr_tumvi", Names{"camchain"}, 2, kEquidistant),
           {"kalibr_uzhfpv", {"camchain-imucam", "imu"}, 2, kEquidistant},
           {"kalibr_uzhfpv", {"camchain-imucam", "imu-results"}, 2, kEquidistant},
           {"openvins_t265", {"kalibr_imu_chain", "kalibr_imucam_chain"}, 2, kEquidistant},
           {"vins_fusion_d435i", {"realsense_stereo_imu_config"}, 2, kPinhole},
           {"vins_fusion_euroc", {"euroc_mono_imu_config"}, 1, kUnified},
           {"vins_fusion_euroc", {"euroc_stereo_imu_config"}, 2, kUnified},
           {"vins_no_space", {"calibration_mono"}, 1, kPinhole},
           {"vins_mono", {"euroc_config"}, 1, kPinhole},
           {"vins_mono", {"tum_config"}, 1, kEquidistant},
       }) {
    const CalibrationParts parts = Load(std::string("calibrations/") + folder, names);
    ASSERT_EQ(parts.cameras.size(), cameras) << folder;
    EXPECT_EQ(parts.cameras[0].camera.intrinsics.model, model) << folder;
  }
  EXPECT_EQ(Load("calibrations/vins_mono", {"realsense_color_config"}).readout, 0.033);
  const auto two_poses =
      Load("calibrations/kalibr_two_poses", {"camchain-imucam-euroc-noextrinsics"});
  EXPECT_THAT(Refusal([&] { return two_poses.ToCalibration(); }), HasSubstr("1.72 degrees"));
  for (const std::string name : {"cam0", "imu0"}) {
    EXPECT_THAT(Refusal([&] { return Load("calibrations/malformed_asl", {name}); }),
                AllOf(HasSubstr(name + ".yaml:3: not valid YAML"), HasSubstr("rows: 4 cols: 4")));
  }
}

}  // namespace
}  // namespace marvio
