#include "test/scratch_folder.h"
#include "test/tools/recordings/bag/bag_contents.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class BagTopics : public testing::Test {
 protected:
  std::filesystem::path Written() {
    bag_.Write(folder_ / name_);
    return folder_ / name_;
  }

  Sequence Read(const TopicHints& hints = {}) { return BagContents(Written(), hints).sequence; }

  // The cameras' topics, then the gyroscope's.
  std::vector<std::string> Chosen(const TopicHints& hints = {}) {
    const auto recording = OpenRecording(Written(), hints);
    CalibrationParts parts;
    parts.cameras.resize(recording->CountCameras());
    recording->CompleteCalibration(recording->CountCameras(), parts);
    std::vector<std::string> topics;
    topics.reserve(parts.cameras.size());
    for (const CalibratedCamera& camera : parts.cameras) topics.push_back(camera.topic);
    topics.push_back(parts.imu_topic);
    return topics;
  }

  void AddInfo(const std::string& topic, double focal, double baseline) {
    bag_.AddCameraInfo(topic, BagStamp(0),
                       {.width = 640,
                        .height = 480,
                        .distortion_model = "plumb_bob",
                        .d = {-0.2, 0.05, 0, 0, 0},
                        .k = {focal, 0, 320, 0, focal, 240, 0, 0, 1},
                        .r = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                        .p = {350, 0, 320, -350 * baseline, 0, 350, 240, 0, 0, 0, 1, 0}});
  }

  std::vector<CalibratedCamera> Lenses(const TopicHints& hints = {}) {
    const auto recording = OpenRecording(Written(), hints);
    CalibrationParts parts;
    recording->CompleteCalibration(recording->CountCameras(), parts);
    return parts.cameras;
  }

  ScratchFolder folder_;
  std::string name_ = "a.bag";
  BagWriter bag_{Container::kMcap};
};

TEST_F(BagTopics, AStereoPairIsKnownByItsNamesBesideDepthAndCompressedCopies) {
  AddSensors(bag_, {"/zed/right/image", "/zed/left/image"}, {"/zed/imu"});
  bag_.AddImage("/zed/depth/image", BagStamp(0), {"16UC1", kBagImageSize, 48}, "");
  bag_.AddCompressedImage("/zed/left/image/compressed", BagStamp(0), "jpeg", "");
  EXPECT_THAT(Chosen(), ElementsAre("/zed/left/image", "/zed/right/image", "/zed/imu"));
}

TEST_F(BagTopics, ADoubtIsRefusedWithTopicsThatSettleIt) {
  AddSensors(bag_, {"/color/image", "/infra1/image", "/infra2/image"}, {"/imu/a", "/imu/b"});
  EXPECT_THAT(Refusal([&] { Read(); }),
              AllOf(HasSubstr("/color/image"), HasSubstr("/imu/b"),
                    EndsWith("--topics /infra1/image,/infra2/image,/imu/a")));
  EXPECT_THAT(Chosen({{"/imu/b", "infra2/image", "/infra1/image"}}),
              ElementsAre("/infra2/image", "/infra1/image", "/imu/b"));
  EXPECT_THAT(Chosen({.cameras = {"/color/image"}, .imu = "/imu/b"}),
              ElementsAre("/color/image", "/imu/b"));
  EXPECT_THAT(Chosen({{"/infra1/image"}, {"/color/image"}, "/imu/b"}),
              ElementsAre("/infra1/image", "/imu/b"));
  EXPECT_THAT(Refusal([&] { Read({{"/imu"}}); }),
              AllOf(HasSubstr("no topic '/imu'"), HasSubstr("/imu/a (200 Imu)")));
}

TEST_F(BagTopics, TwoCamerasThatAreNoPairAreNotGuessed) {
  AddSensors(bag_, {"/front/image", "/down/image"}, {"/imu"});
  EXPECT_THAT(Refusal([&] { Read(); }), HasSubstr("--topics /down/image,/imu"));
}

TEST_F(BagTopics, TheOnlyCameraStandsInForTheCalibrationsUnlessItIsItsOtherOne) {
  AddSensors(bag_, {"/cam1/image"}, {"/imu"});
  EXPECT_THAT(Read({.cameras = {"/camera"}, .imu = "/imu0"}).notes,
              ElementsAre(HasSubstr("'/camera'; reading /cam1/image"), HasSubstr("reading /imu")));
  EXPECT_THAT(Refusal([&] { Read({.cameras = {"/cam0/image", "/cam1/image"}}); }),
              HasSubstr("--topics"));
}

TEST_F(BagTopics, ASensorThatIsMissingIsNamed) {
  AddSensors(bag_, {}, {"/imu"});
  EXPECT_THAT(Refusal([&] { Read(); }), HasSubstr("no Image or CompressedImage"));
  bag_ = BagWriter(Container::kRos1);
  AddSensors(bag_, {"/image"}, {});
  EXPECT_THAT(Refusal([&] { Read(); }), HasSubstr("no Imu"));
  bag_.AddImu("/gyro", {BagStamp(0), {1, 2, 3}, {0, 0, 0}});
  EXPECT_THAT(Refusal([&] { Read(); }), HasSubstr("accelerometer reads zero throughout in /gyro"));
}

TEST_F(BagTopics, AGyroscopeAndASlowerAccelerometerBecomeOneImuWithItsGaps) {
  AddSensors(bag_, {"/image"}, {});
  const auto accel_at = [](Nanoseconds stamp) {
    return Eigen::Vector3d(ToSeconds(stamp - BagStamp(0)), 0, 9.8);
  };
  for (int tick = 0; tick < 200; ++tick) {
    bag_.AddImu("/gyro", {BagStamp(tick), BagImu(tick).gyro, {0, 0, 0}});
    const Nanoseconds stamp = BagStamp(tick) + 1'000'000;
    const bool is_lost = tick > 99 && tick < 120;
    if (tick % 3 == 0 && !is_lost) bag_.AddImu("/accel", {stamp, {0, 0, 0}, accel_at(stamp)});
  }
  const std::vector<ImuSample> imu = Read().imu;
  ASSERT_EQ(imu.size(), 99 + 78);
  for (std::size_t i = 0; i < imu.size(); ++i) {
    const int tick = i + (i < 99 ? 1 : 22);
    ASSERT_EQ(imu[i].stamp, BagStamp(tick));
    ASSERT_EQ(imu[i].gyro, BagImu(tick).gyro);
    ASSERT_LT((imu[i].accel - accel_at(imu[i].stamp)).norm(), 1e-12);
  }
}

TEST_F(BagTopics, MessagesWithoutAStampOrAValueAreLeftOutAndCounted) {
  bag_.AddImu("/imu", {0, {1, 2, 3}, {4, 5, 6}});
  AddSensors(bag_, {"/image"}, {"/imu"});
  bag_.AddImu("/imu", {BagStamp(200), {1, NAN, 3}, {4, 5, 6}});
  const Sequence sequence = Read();
  EXPECT_EQ(sequence.imu.size(), 200);
  EXPECT_THAT(sequence.notes, ElementsAre(HasSubstr("NaN"), HasSubstr("a stamp of zero")));
  for (int i = 0; i < 300; ++i) bag_.AddImu("/imu", {0, {1, 2, 3}, {4, 5, 6}});
  EXPECT_THAT(Refusal([&] { Read(); }), HasSubstr("/imu: the stamps in its headers are zero"));
}

TEST_F(BagTopics, TheTruthMayBeAnyStampedPose) {
  AddSensors(bag_, {"/image"}, {"/imu"});
  const NavState pose{BagStamp(3), {1, 2, 3}, Eigen::Quaterniond(0.1, 0.3, -0.3, 0.9)};
  const std::array types = {"geometry_msgs/PoseStamped", "geometry_msgs/TransformStamped",
                            "geometry_msgs/PoseWithCovarianceStamped", "nav_msgs/Odometry"};
  for (const std::string type : types) {
    bag_.AddPose("/" + type, type, {BagStamp(2), {0, 0, 0}, Eigen::Quaterniond(0, 0, 0, 0)});
    bag_.AddPose("/" + type, type, pose);
  }
  for (const std::string type : types) {
    const std::vector<NavState> truth = Read({{"/" + type}}).truth;
    ASSERT_EQ(truth.size(), 1);
    EXPECT_EQ(truth[0].stamp, pose.stamp);
    EXPECT_EQ(truth[0].position, pose.position);
    EXPECT_TRUE(truth[0].world_from_imu.isApprox(pose.world_from_imu));
  }
  EXPECT_THAT(Read().truth, IsEmpty());
  EXPECT_THAT(Read().notes, Contains(HasSubstr("add one of these to --topics")));
  bag_.AddPose("/vicon/rig", types[1], pose);
  EXPECT_THAT(Read().notes, ElementsAre(HasSubstr("/vicon/rig is taken for the true pose")));
  EXPECT_THAT(Read({.wants_truth = false}).truth, IsEmpty());
}

TEST_F(BagTopics, FixesAndWheelsAreFoundButNoEstimatorsVelocity) {
  for (const Container container : {Container::kRos1, Container::kMcap}) {
    bag_ = BagWriter(container);
    name_ = container == Container::kRos1 ? "a.bag" : "a.mcap";
    AddSensors(bag_, {"/image"}, {"/imu"});
    const PositionFix fix{BagStamp(3), {47.5, 8.25, 400}, Eigen::Vector3d(1, 2, 3).asDiagonal()};
    bag_.AddFix("/gps/fix", fix);
    bag_.AddFix("/gps/fix", {BagStamp(4), fix.position}, -1);
    bag_.AddPose("/odom", "nav_msgs/Odometry", {.stamp = BagStamp(3), .velocity = {-0.5, 0, 0}});
    bag_.AddPose("/lio", "nav_msgs/Odometry", {.stamp = BagStamp(3), .velocity = {1, 0.01, 0}});
    bag_.AddPose("/ground_truth", "nav_msgs/Odometry",
                 {.stamp = BagStamp(3), .velocity = {2, 0, 0}});
    const Sequence sequence = Read();
    EXPECT_TRUE(sequence.gnss.are_geodetic);
    ASSERT_EQ(sequence.gnss.fixes.size(), 1);
    EXPECT_EQ(sequence.gnss.fixes[0].position, fix.position);
    EXPECT_EQ(sequence.gnss.fixes[0].covariance, fix.covariance);
    ASSERT_EQ(sequence.speeds.size(), 1);
    EXPECT_EQ(sequence.speeds[0].speed, -0.5);
    EXPECT_EQ(sequence.truth.size(), 1);
    EXPECT_THAT(Read({.wants_speeds = false}).speeds, IsEmpty());
    bag_.AddFix("/gps2/fix", fix);
    EXPECT_THAT(Read().notes, Contains(HasSubstr("for position fixes, add one of these")));
    EXPECT_EQ(Read({{"/gps2/fix"}}).gnss.fixes.size(), 1);
  }
}

TEST_F(BagTopics, EachCameraTakesTheCameraInfoBesideIt) {
  AddSensors(bag_, {"/rig/left/image_raw", "/rig/right/image_raw", "/rig/left/image_rect"},
             {"/imu"});
  const TopicHints raw{{"/rig/left/image_raw", "/rig/right/image_raw"}};
  AddInfo("/rig/right/camera_info", 410, 0.1);
  EXPECT_THAT(Refusal([&] { Lenses(raw); }), HasSubstr("give --calibration"));
  AddInfo("/rig/left/camera_info", 400, 0);
  const std::vector<CalibratedCamera> pair = Lenses(raw);
  ASSERT_EQ(pair.size(), 2);
  EXPECT_EQ(pair[0].camera.intrinsics.fx, 400);
  EXPECT_EQ(pair[0].camera.intrinsics.distortion[0], -0.2);
  EXPECT_EQ(pair[1].camera.intrinsics.fx, 410);
  EXPECT_NEAR(pair[1].camera.imu_from_camera.translation().x(), 0.1, 1e-12);
  const CameraIntrinsics rectified = Lenses({{"/rig/left/image_rect"}}).at(0).camera.intrinsics;
  EXPECT_EQ(rectified.fx, 350);
  EXPECT_EQ(rectified.distortion[0], 0);
}

}  // namespace
}  // namespace marvio
