#pragma once

#include "marvio/tools/process/memory.h"
#include "marvio/tools/recordings/nav_sat_fix.h"
#include "marvio/tools/ros/node_output.h"
#include "marvio/tools/ros/rig_input.h"

namespace marvio {

// The ROS node, which docs/ros.md describes. The messages of ROS 1 and ROS 2 have the same fields,
// so it is written once. `Ros` names their types, and does what differs: parameters, topics and
// time.
template <class Ros>
class Node {
 public:
  // Throws if the parameters or the files that they name are unusable.
  explicit Node(Ros& ros)
      : ros_(ros),
        setup_(Settings()),
        output_(ros, setup_.live.frames.imu_from_body),
        odometry_(setup_.calibration, setup_.config.odometry, Callbacks(), setup_.live),
        input_(setup_, odometry_) {
    KeepFreedMemory();
    for (const std::string& note : setup_.notes) ros.Warn(note);
    if (const std::string& map = setup_.config.sequence.map; !map.empty()) {
      odometry_.Use([&](Odometry& odometry) { odometry.LoadMap(map); });
    }
    Subscribe();
    ros.EverySecond([this] { output_.PublishDiagnostics(odometry_.Status()); });
  }

 private:
  [[nodiscard]] NodeSettings Settings() const {
    const NodeSettings usual;
    return {ros_.Parameter("config", usual.config),
            ros_.Parameter("calibration", usual.calibration),
            ros_.Parameter("options", usual.options),
            ros_.Parameter("imu_from_base", usual.imu_from_base),
            ros_.Parameter("record", usual.record),
            ros_.Parameter("max_waiting_frames", usual.max_waiting_frames)};
  }

  LiveCallbacks Callbacks() {
    return {std::bind_front(&NodeOutput<Ros>::OnState, &output_),
            std::bind_front(&NodeOutput<Ros>::OnResult, &output_),
            std::bind_front(&NodeOutput<Ros>::OnMapUpdate, &output_)};
  }

  // A bad message costs only itself.
  template <class Message>
  void Listen(const std::string& topic, int depth, auto take) {
    ros_.template Subscribe<Message>(
        topic, depth, [this, topic, take, last = std::string()](const Message& message) mutable {
          try {
            take(Ros::StampOf(message.header), message);
          } catch (const std::exception& error) {
            if (std::exchange(last, error.what()) != error.what()) ros_.Warn(topic + ": " + last);
          }
        });
  }

  void Subscribe() {
    constexpr int kSampleDepth = 2000;
    const auto vector = [](const auto& v) { return Eigen::Vector3d(v.x, v.y, v.z); };
    Listen<typename Ros::Imu>("imu", kSampleDepth, [=, this](Nanoseconds stamp, const auto& imu) {
      odometry_.AddImu({stamp, vector(imu.angular_velocity), vector(imu.linear_acceleration)});
    });
    for (int camera = 0; camera < std::ssize(setup_.calibration.cameras); ++camera) {
      const auto take = [=, this](Nanoseconds stamp, const typename Ros::Image& image) {
        input_.AddImage(camera, stamp,
                        {image.encoding, cv::Size(image.width, image.height), image.step,
                         image.is_bigendian != 0},
                        {reinterpret_cast<const char*>(image.data.data()), image.data.size()});
      };
      Listen<typename Ros::Image>(fmt::format("cam{}/image_raw", camera),
                                  setup_.live.max_waiting_frames, take);
    }
    Listen<typename Ros::NavSatFix>(
        "fix", kSampleDepth, [this](Nanoseconds stamp, const auto& fix) {
          const auto taken =
              FixOfMessage(stamp, fix.status.status, {fix.latitude, fix.longitude, fix.altitude},
                           fix.position_covariance.data());
          if (taken) input_.AddFix(*taken);
        });
    Listen<typename Ros::Odometry>("wheel_odometry", kSampleDepth,
                                   [this](Nanoseconds stamp, const auto& wheels) {
                                     odometry_.AddWheelSpeed({stamp, wheels.twist.twist.linear.x});
                                   });
  }

  Ros& ros_;
  NodeSetup setup_;
  NodeOutput<Ros> output_;
  LiveOdometry odometry_;
  RigInput input_;
};

}  // namespace marvio
