#include <diagnostic_msgs/DiagnosticArray.h>
#include <nav_msgs/Odometry.h>
#include <nav_msgs/Path.h>
#include <ros/ros.h>
#include <sensor_msgs/Image.h>
#include <sensor_msgs/Imu.h>
#include <sensor_msgs/NavSatFix.h>
#include <sensor_msgs/PointCloud2.h>
#include <tf2_msgs/TFMessage.h>

#include "marvio/tools/ros/node.h"

namespace marvio {
namespace {

// ROS 1's messages need the `rebind` that std::allocator lost in C++20.
template <class Value>
struct RebindingAllocator : std::allocator<Value> {
  using std::allocator<Value>::allocator;

  template <class Other>
  struct rebind {
    using other = RebindingAllocator<Other>;
  };
};
using Allocator = RebindingAllocator<void>;

class Ros1 {
 public:
  using Imu = sensor_msgs::Imu_<Allocator>;
  using Image = sensor_msgs::Image_<Allocator>;
  using NavSatFix = sensor_msgs::NavSatFix_<Allocator>;
  using PointCloud = sensor_msgs::PointCloud2_<Allocator>;
  using Odometry = nav_msgs::Odometry_<Allocator>;
  using Path = nav_msgs::Path_<Allocator>;
  using Transforms = tf2_msgs::TFMessage_<Allocator>;
  using Diagnostics = diagnostic_msgs::DiagnosticArray_<Allocator>;

  static Nanoseconds StampOf(const std_msgs::Header_<Allocator>& header) {
    return header.stamp.toNSec();
  }
  static void SetStamp(std_msgs::Header_<Allocator>& header, Nanoseconds stamp) {
    header.stamp.fromNSec(stamp);
  }
  static Nanoseconds Now() { return ros::Time::now().toNSec(); }
  static void Warn(const std::string& text) { ROS_WARN_STREAM(text); }

  template <class Value>
  Value Parameter(const std::string& name, Value value) {
    if (own_.hasParam(name) && !own_.getParam(name, value)) {
      throw std::invalid_argument("the parameter " + name + " has the wrong type");
    }
    return value;
  }

  template <class Message>
  std::function<void(const Message&)> Advertise(const std::string& topic) {
    constexpr int kDepth = 1000;
    const ros::Publisher publisher = handle_.advertise<Message>(ros::names::resolve(topic), kDepth);
    return [publisher](const Message& message) { publisher.publish(message); };
  }

  template <class Message>
  void Subscribe(const std::string& topic, int depth,
                 const std::function<void(const Message&)>& take) {
    subscribers_.push_back(handle_.subscribe<Message>(
        topic, depth, [take](const typename Message::ConstPtr& message) { take(*message); }, {},
        ros::TransportHints().tcpNoDelay()));
  }

  void EverySecond(const std::function<void()>& tick) {
    timer_ = handle_.createWallTimer(ros::WallDuration(1),
                                     [tick](const ros::WallTimerEvent&) { tick(); });
  }

 private:
  ros::NodeHandle handle_;
  ros::NodeHandle own_{"~"};
  std::vector<ros::Subscriber> subscribers_;
  ros::WallTimer timer_;
};

}  // namespace
}  // namespace marvio

int main(int argc, char** argv) {
  ros::init(argc, argv, "marvio");
  marvio::Ros1 ros;
  try {
    const marvio::Node node(ros);
    ros::spin();
  } catch (const std::exception& error) {
    ROS_FATAL_STREAM(error.what());
    return 1;
  }
  return 0;
}
