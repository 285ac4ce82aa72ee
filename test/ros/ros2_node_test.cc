// Plays a recording to the ROS 2 node, which runs as a process of its own. MARVIO_RECORDING may
// name one, and MARVIO_CALIBRATION its files. Otherwise it is simulated.

#include <nav_msgs/msg/odometry.hpp>
#include <rclcpp/rclcpp.hpp>
#include <sensor_msgs/msg/image.hpp>
#include <sensor_msgs/msg/imu.hpp>

#include "marvio/tools/recordings/tum_file.h"
#include "marvio/tools/run/run_input.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using sensor_msgs::msg::Image;
using sensor_msgs::msg::Imu;

Imu MessageOf(const ImuSample& sample) {
  Imu message;
  message.header.stamp = rclcpp::Time(sample.stamp);
  message.angular_velocity.set__x(sample.gyro.x()).set__y(sample.gyro.y()).set__z(sample.gyro.z());
  message.linear_acceleration.set__x(sample.accel.x())
      .set__y(sample.accel.y())
      .set__z(sample.accel.z());
  return message;
}

Image MessageOf(Nanoseconds stamp, const cv::Mat& pixels) {
  Image message;
  message.header.stamp = rclcpp::Time(stamp);
  message.set__encoding("mono8")
      .set__width(pixels.cols)
      .set__height(pixels.rows)
      .set__step(pixels.step);
  message.data.assign(pixels.datastart, pixels.dataend);
  return message;
}

class Ros2Node : public UserShell {
 protected:
  static void SetUpTestSuite() { rclcpp::init(0, nullptr); }
  void TearDown() override { Shell("kill -INT $(cat pid)"); }

  void SpinUntil(const std::function<bool()>& is_done, std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!is_done() && std::chrono::steady_clock::now() < deadline) {
      executor_.spin_once(std::chrono::milliseconds(5));
    }
  }

  void Play(const RunInput& input) {
    const auto imu = node_->create_publisher<Imu>("imu", 2000);
    std::vector<rclcpp::Publisher<Image>::SharedPtr> cameras(input.sequence.camera_count);
    for (int i = 0; auto& camera : cameras) {
      camera = node_->create_publisher<Image>(fmt::format("cam{}/image_raw", i++), 1000);
    }
    SpinUntil(
        [&] { return imu->get_subscription_count() && cameras.back()->get_subscription_count(); },
        std::chrono::seconds(60));
    SpinUntil([] { return false; }, std::chrono::seconds(1));
    const std::unique_ptr<FrameStream> stream = OpenFrames(input, 1);
    auto sample = input.sequence.imu.begin();
    for (const FrameEntry& frame : input.sequence.frames) {
      for (; sample->stamp < frame.stamp; ++sample) imu->publish(MessageOf(*sample));
      const FrameImages images = std::get<FrameImages>(stream->Next());
      for (std::size_t i = 0; i < images.size(); ++i) {
        cameras[i]->publish(MessageOf(frame.stamp, images[i].pixels));
      }
      SpinUntil([] { return false; }, std::chrono::milliseconds(50));
    }
    for (; sample != input.sequence.imu.end(); ++sample) imu->publish(MessageOf(*sample));
    imu->wait_for_all_acked(std::chrono::seconds(60));
  }

  rclcpp::Node::SharedPtr node_ = std::make_shared<rclcpp::Node>("player");
  rclcpp::executors::SingleThreadedExecutor executor_;
};

TEST_F(Ros2Node, GivesTheCommandsTrajectory) {
  const char* given = std::getenv("MARVIO_RECORDING");
  const std::string recording = given != nullptr ? given : Path("sim").string();
  if (given == nullptr) {
    ASSERT_EQ(Shell("marvio simulate sim duration=4 format=pgm"), 0);
  }
  const char* calibration = std::getenv("MARVIO_CALIBRATION");
  const std::string files =
      calibration != nullptr
          ? calibration
          : "sim/mav0/cam0/sensor.yaml,sim/mav0/cam1/sensor.yaml,sim/mav0/imu0/sensor.yaml";
  ASSERT_EQ(Shell(fmt::format("marvio run {} --calibration {} --output out", ShellQuote(recording),
                              ShellQuote(files))),
            0);
  const std::vector<NavState> expected = ReadTumFile(Path("out/trajectory.tum"));
  Shell(fmt::format(
      "marvio_node --ros-args -p reliable:=true -p max_waiting_frames:=1000 -p {} & echo $! > pid",
      ShellQuote("calibration:=[" + files + "]")));

  std::vector<nav_msgs::msg::Odometry> heard;
  const auto listener = node_->create_subscription<nav_msgs::msg::Odometry>(
      "marvio/odometry", 1000, [&](const nav_msgs::msg::Odometry& pose) { heard.push_back(pose); });
  executor_.add_node(node_);
  Play(LoadRunInput({recording, Path("out/config.yaml"), {}, {}}));
  SpinUntil([&] { return heard.size() >= expected.size(); }, std::chrono::seconds(60));

  ASSERT_EQ(heard.size(), expected.size()) << errors();
  for (std::size_t i = 0; i < heard.size(); ++i) {
    const auto& position = heard[i].pose.pose.position;
    ASSERT_EQ(rclcpp::Time(heard[i].header.stamp).nanoseconds(), expected[i].stamp);
    ASSERT_LT((Eigen::Vector3d(position.x, position.y, position.z) - expected[i].position).norm(),
              1e-8);
  }
}

}  // namespace
}  // namespace marvio
