#include <diagnostic_msgs/msg/diagnostic_array.hpp>
#include <nav_msgs/msg/odometry.hpp>
#include <nav_msgs/msg/path.hpp>
#include <rclcpp/rclcpp.hpp>
#include <sensor_msgs/msg/image.hpp>
#include <sensor_msgs/msg/imu.hpp>
#include <sensor_msgs/msg/nav_sat_fix.hpp>
#include <sensor_msgs/msg/point_cloud2.hpp>
#include <tf2_msgs/msg/tf_message.hpp>

#include "marvio/tools/ros/node.h"

namespace marvio {
namespace {

class Ros2 {
 public:
  using Imu = sensor_msgs::msg::Imu;
  using Image = sensor_msgs::msg::Image;
  using NavSatFix = sensor_msgs::msg::NavSatFix;
  using PointCloud = sensor_msgs::msg::PointCloud2;
  using Odometry = nav_msgs::msg::Odometry;
  using Path = nav_msgs::msg::Path;
  using Transforms = tf2_msgs::msg::TFMessage;
  using Diagnostics = diagnostic_msgs::msg::DiagnosticArray;

  static Nanoseconds StampOf(const std_msgs::msg::Header& header) {
    return header.stamp.sec * Nanoseconds{1'000'000'000} + header.stamp.nanosec;
  }
  static void SetStamp(std_msgs::msg::Header& header, Nanoseconds stamp) {
    header.stamp = rclcpp::Time(stamp);
  }
  [[nodiscard]] Nanoseconds Now() const { return node_->now().nanoseconds(); }
  void Warn(const std::string& text) const { RCLCPP_WARN(node_->get_logger(), "%s", text.c_str()); }

  template <class Value>
  Value Parameter(const std::string& name, const Value& usual) {
    return node_->declare_parameter<Value>(name, usual);
  }

  template <class Message>
  std::function<void(const Message&)> Advertise(const std::string& topic) {
    constexpr int kDepth = 100;
    return [publisher = node_->create_publisher<Message>(topic, kDepth)](const Message& message) {
      publisher->publish(message);
    };
  }

  template <class Message>
  void Subscribe(const std::string& topic, int depth, std::function<void(const Message&)> take) {
    rclcpp::QoS quality(depth);
    if (!is_reliable_) quality.best_effort();
    subscriptions_.push_back(node_->create_subscription<Message>(topic, quality, std::move(take)));
  }

  void EverySecond(std::function<void()> tick) {
    timer_ = node_->create_wall_timer(std::chrono::seconds(1), std::move(tick));
  }

  void Spin() { rclcpp::spin(node_); }

 private:
  rclcpp::Node::SharedPtr node_ = std::make_shared<rclcpp::Node>("marvio");
  // A reliable subscription hears nothing from a driver that publishes with best effort.
  bool is_reliable_ = Parameter("reliable", false);
  std::vector<rclcpp::SubscriptionBase::SharedPtr> subscriptions_;
  rclcpp::TimerBase::SharedPtr timer_;
};

}  // namespace
}  // namespace marvio

int main(int argc, char** argv) {
  rclcpp::init(argc, argv);
  int status = 0;
  try {
    marvio::Ros2 ros;
    const marvio::Node node(ros);
    ros.Spin();
  } catch (const std::exception& error) {
    RCLCPP_FATAL(rclcpp::get_logger("marvio"), "%s", error.what());
    status = 1;
  }
  rclcpp::shutdown();
  return status;
}
