#include <fmt/core.h>

#include <fstream>

#include "marvio/config/calibration_file.h"
#include "marvio/tools/simulator/sequence_writer.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// `marvio check` and `marvio run` on rendered images, with a spoiled calibration or IMU table.
class SpoiledRecording : public UserShell {
 protected:
  // Images of half the usual size are quick to render.
  void Record(MotionKind motion, double duration) {
    SimulationOptions options;
    options.motion = motion;
    options.duration = duration;
    CameraIntrinsics& lens = options.calibration.cameras[0].intrinsics;
    for (double* length : {&lens.fx, &lens.fy, &lens.cx, &lens.cy}) *length /= 2;
    lens.width /= 2;
    lens.height /= 2;
    sound_ = options.calibration;
    WriteSimulatedSequence(options, FrameFormat::kPgm, Path("flight"));
  }

  int Marvio(const std::string& command, const Calibration& calibration,
             const std::string& options = "") {
    std::ofstream(Path("rig.yaml")) << FormatCalibration(calibration);
    return Shell("marvio " + command + " flight --calibration rig.yaml " + options);
  }

  void ExpectBothToRefuse(const Calibration& calibration, const std::string& cause) {
    for (const char* command : {"check", "run"}) {
      EXPECT_EQ(Marvio(command, calibration), 2) << command << ": " << cause;
      EXPECT_THAT(errors(), HasSubstr(cause)) << command;
      EXPECT_THAT(output(), Not(HasSubstr("No fault"))) << command;
    }
  }

  void NegateAccelerometer() {
    std::vector<std::string> rows = Split(Read("flight/mav0/imu0/data.csv"), '\n');
    std::ofstream table(Path("flight/mav0/imu0/data.csv"));
    for (const std::string& row : rows) {
      if (row.empty() || row[0] == '#') continue;
      const std::vector<std::string> cells = Split(row, ',');
      table << fmt::format("{},{},{},{},{},{},{}\n", cells[0], cells[1], cells[2], cells[3],
                           -std::stod(cells[4]), -std::stod(cells[5]), -std::stod(cells[6]));
    }
  }

  Calibration sound_;
};

TEST_F(SpoiledRecording, RunAndCheckNameTheLensTheClockAndTheAccelerometer) {
  Record(MotionKind::kFlight, 12);
  ASSERT_EQ(Marvio("check", sound_), 0);
  EXPECT_THAT(output(), AllOf(HasSubstr("No fault found."), Not(HasSubstr("Not confirmed"))));

  Calibration spoiled = sound_;
  spoiled.cameras[0].intrinsics.distortion = {};
  ExpectBothToRefuse(spoiled, "distortion");

  spoiled = sound_;
  spoiled.cameras[0].intrinsics.fx *= 1.1;
  spoiled.cameras[0].intrinsics.fy *= 1.1;
  ExpectBothToRefuse(spoiled, "focal length");

  spoiled = sound_;
  const std::string no_search = "online_calibration.find_time_offset=false";
  spoiled.time_offset -= 0.06;
  EXPECT_EQ(Marvio("check", spoiled, no_search), 2);
  EXPECT_THAT(errors(), testing::ContainsRegex("only \\+0.0(5[89]|6[0-2]) s later"));
  EXPECT_EQ(Marvio("run", spoiled, no_search), 0);
  EXPECT_THAT(errors(), HasSubstr("different clocks"));

  spoiled = sound_;
  spoiled.cameras[0].imu_from_camera = sound_.cameras[0].imu_from_camera.inverse();
  ExpectBothToRefuse(spoiled, "the wrong way round");

  NegateAccelerometer();
  ExpectBothToRefuse(sound_, "accelerometer");
}

TEST_F(SpoiledRecording, RunAndCheckFindALargeOffsetAndAnUnknownRotation) {
  Record(MotionKind::kFlight, 10);
  Calibration unknown = sound_;
  unknown.time_offset -= 0.4;
  unknown.cameras[0].imu_from_camera.setIdentity();
  EXPECT_EQ(Marvio("check", unknown), 0);
  EXPECT_THAT(output(), AllOf(HasSubstr("mended in a run: cam0's clock"),
                              HasSubstr("mended in a run: cam0's extrinsic rotation")));
  EXPECT_EQ(Marvio("run", unknown), 0);
  EXPECT_THAT(errors(), AllOf(HasSubstr("a time offset of"), HasSubstr("cam0 is turned by"),
                              Not(HasSubstr("restart")), Not(HasSubstr("different clocks"))));
}

TEST_F(SpoiledRecording, CheckSaysWhatItCouldNotConfirm) {
  Record(MotionKind::kFromRest, 2);
  EXPECT_EQ(Marvio("check", sound_), 0);
  EXPECT_THAT(output(), AllOf(Not(HasSubstr("No fault")), Not(HasSubstr("Confirmed")),
                              HasSubstr("Not confirmed: cam0's lens: the rig turns too little"),
                              HasSubstr("Not confirmed: the accelerometer's axes")));
}

using Motorway = UserShell;

// From this start, the first fit of the lens is 18% off, by 4.5 of its sigmas.
TEST_F(Motorway, ASoundLensIsNotRefusedForOneFit) {
  const std::string drive = MARVIO_SOURCE_DIR "/../shared/recordings/tracks-0042";
  if (!std::filesystem::exists(drive) || !HasProgram("xz")) GTEST_SKIP() << "no xz or " << drive;
  ASSERT_EQ(Shell("cp -r --no-preserve=mode " + ShellQuote(drive) + " mav0 && xz -d mav0/*/*.xz"),
            0);
  EXPECT_EQ(Shell("marvio run mav0 --config euroc_stereo --start 2.79 --duration 12 --output run"),
            0)
      << errors();
}

}  // namespace
}  // namespace marvio
