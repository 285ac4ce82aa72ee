#include <nlohmann/json.hpp>

#include "marvio/tools/recordings/recording.h"
#include "marvio/tools/recordings/tum_file.h"
#include "test/tools/recordings/bag/bag_writer.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class BagCommand : public UserShell {
 protected:
  // The simulated flight as a folder, and as a bag with an idle second camera and a CameraInfo.
  void WriteFlight(Container container, Compression compression, const std::string& options = "") {
    ASSERT_EQ(SimulateShort("flight", options), 0);
    const std::unique_ptr<Recording> folder = OpenRecording(Path("flight"));
    CalibrationParts parts;
    folder->CompleteCalibration(1, parts);
    const Sequence sequence = folder->ReadIndex(1);
    const auto frames = folder->OpenFrames(sequence.frames, parts.ToCalibration(), 1);
    BagWriter bag(container, compression);
    for (const ImuSample& sample : sequence.imu) bag.AddImu("/imu", sample);
    for (const NavState& pose : sequence.truth) bag.AddPose("/truth", "nav_msgs/Odometry", pose);
    for (const FrameEntry& frame : sequence.frames) {
      const FrameImages images = std::get<FrameImages>(frames->Next());
      const cv::Mat& pixels = images[0].pixels;
      bag.AddImage("/front/image", frame.stamp, {"mono8", pixels.size(), pixels.step},
                   {pixels.ptr<char>(), pixels.total()});
    }
    bag.AddImage("/rear/image", sequence.frames[0].stamp, {"mono8", {}}, "");
    const CameraIntrinsics& lens = parts.cameras[0].camera.intrinsics;
    bag.AddCameraInfo("/front/camera_info", sequence.frames[0].stamp,
                      {lens.width,
                       lens.height,
                       "plumb_bob",
                       {lens.distortion.begin(), lens.distortion.begin() + 5},
                       {lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1}});
    bag.Write(Path("my flight.bag"));
  }
};

TEST_F(BagCommand, RunGivesTheFoldersTrajectoryAndItsConfigRepeatsIt) {
  WriteFlight(Container::kRos1, Compression::kLz4);
  ASSERT_EQ(Shell("marvio run flight --output folder"), 0);
  const std::string calibration =
      " --calibration flight/mav0/cam0/sensor.yaml,flight/mav0/imu0/sensor.yaml";
  EXPECT_EQ(Shell("marvio check 'my flight.bag'" + calibration), 2);
  EXPECT_THAT(output(),
              AllOf(HasSubstr("/imu (sensor_msgs/Imu): "), HasSubstr("200.0 Hz, no gaps")));
  EXPECT_THAT(errors(), HasSubstr("--topics /front/image,/imu"));

  ASSERT_EQ(Shell("marvio run 'my flight.bag' --topics /front/image,/imu" + calibration), 0);
  ASSERT_EQ(Shell("marvio run 'my flight.bag' --config output/my*/config.yaml --output again"), 0);
  for (const std::string run : {"output/my flight", "again"}) {
    EXPECT_EQ(Read(run + "/trajectory.tum"), Read("folder/trajectory.tum"));
    EXPECT_EQ(Read(run + "/groundtruth.tum"), Read("folder/groundtruth.tum"));
    EXPECT_THAT(Read(run + "/calibration.yaml"), HasSubstr("/front/image"));
  }
  EXPECT_EQ(Shell("marvio sweep 'my flight.bag' --topics /front/image,/imu window.size=8,9" +
                  calibration),
            0);
  EXPECT_THAT(output(), HasSubstr("0 of 2 runs failed"));
}

TEST_F(BagCommand, CameraInfoIsCalibrationEnough) {
  WriteFlight(Container::kMcap, Compression::kNone, "duration=8");
  ASSERT_EQ(Shell("marvio run 'my flight.bag' --topics /front/image --output run"), 0) << errors();
  const auto summary = nlohmann::json::parse(Read("run/summary.json"));
  EXPECT_LT(summary.at("error").at("ate_m").get<double>(), 0.1);
}

TEST_F(BagCommand, AGroundTruthFileInEitherFormReplacesTheRecordings) {
  ASSERT_EQ(SimulateShort("flight"), 0);
  ASSERT_EQ(Shell("marvio run flight --output own && mv flight/mav0/state_* truth"), 0);
  for (const std::string file : {"truth/data.csv", "own/groundtruth.tum"}) {
    ASSERT_EQ(Shell("marvio run flight --output given --overwrite --groundtruth " + file), 0);
    const std::vector<NavState> given = ReadTumFile(Path("given/groundtruth.tum"));
    const std::vector<NavState> own = ReadTumFile(Path("own/groundtruth.tum"));
    ASSERT_EQ(given.size(), own.size());
    EXPECT_EQ(given.back().stamp, own.back().stamp);
    EXPECT_EQ(given.back().position, own.back().position);
    EXPECT_LT(given.back().world_from_imu.angularDistance(own.back().world_from_imu), 1e-6);
  }
  EXPECT_EQ(Shell("echo 5.5 0 0 0 0 0 0 1 >t.txt && marvio run flight --groundtruth t.txt"), 2);
  EXPECT_THAT(errors(), HasSubstr("lie outside the recording"));
}

}  // namespace
}  // namespace marvio
