#include <nlohmann/json.hpp>

#include "marvio/tools/run/run_input.h"
#include "marvio/tools/simulator/simulation_options.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using SimulateCommandTest = UserShell;
using testing::HasSubstr;

TEST_F(SimulateCommandTest, WritesASequenceThatMarvioFollows) {
  ASSERT_EQ(Shell("marvio simulate sim --duration 3 && marvio run sim --output run"), 0)
      << errors();
  const auto summary = nlohmann::json::parse(Read("run/summary.json"));
  EXPECT_EQ(summary["cameras"], 2);
  EXPECT_EQ(summary["counts"]["frames"], 60);
  EXPECT_LT(summary.at("error").at("ate_m"), 0.05);
}

TEST_F(SimulateCommandTest, CalibrationOfEveryModelReadsBack) {
  int model = 0;
  for (const std::string name : {"pinhole", "equidistant", "unified", "double_sphere"}) {
    ASSERT_EQ(SimulateShort(name, "duration=0.2 cameras=2 model=" + name), 0) << errors();
    const Calibration read = LoadRunInput({Path(name), "", {}, {}}).calibration;
    const Calibration written = SimulatedCalibration(2, static_cast<CameraModel>(model++));
    const Eigen::Vector3d direction(0.4, -0.3, 1);
    EXPECT_EQ(MakeCamera(read.cameras.at(1).intrinsics)->Project(direction, nullptr).value(),
              MakeCamera(written.cameras[1].intrinsics)->Project(direction, nullptr).value());
    EXPECT_TRUE(read.cameras[1].imu_from_camera.isApprox(written.cameras[1].imu_from_camera));
    EXPECT_EQ(read.imu_noise.accel_random_walk, written.imu_noise.accel_random_walk);
  }
}

TEST_F(SimulateCommandTest, IsSeededAndReplacesNothing) {
  ASSERT_EQ(SimulateShort("a", "duration=0.2"), 0);
  ASSERT_EQ(SimulateShort("b", "duration=0.2"), 0);
  ASSERT_EQ(SimulateShort("c", "duration=0.2 seed=2"), 0);
  EXPECT_EQ(SimulateShort("a", "seed=3"), 2);
  EXPECT_THAT(errors(), HasSubstr("already holds"));
  EXPECT_EQ(Shell("diff -r a b"), 0);
  EXPECT_EQ(Shell("diff -r a c"), 1);
}

TEST_F(SimulateCommandTest, RefusesBadOptions) {
  for (const char* options : {"motion=hover", "sed=2", "--duration -1", "other_folder"}) {
    EXPECT_EQ(SimulateShort("sim", options), 2) << options;
  }
  EXPECT_FALSE(std::filesystem::exists(Path("sim")));
}

}  // namespace
}  // namespace marvio
