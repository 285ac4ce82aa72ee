#pragma once

#include <fmt/core.h>

#include <deque>
#include <mutex>

#include "marvio/estimator/live_odometry.h"
#include "marvio/factors/geometry/isometry.h"

namespace marvio {

// The node's topics and transforms, by REP 103 and 105. See Node for `Ros`. LiveOdometry's one
// thread calls the functions that begin with On.
template <class Ros>
class NodeOutput {
 public:
  NodeOutput(Ros& ros, Eigen::Isometry3d imu_from_base)
      : ros_(ros), imu_from_base_(std::move(imu_from_base)) {}

  void OnState(const LiveState& state) {
    imu_rate_(OdometryOf(state.body, odom_frame_));
    if (!publishes_tf_) return;
    typename Ros::Transforms message;
    const BodyState& body = state.body;
    message.transforms.push_back(TransformOf(PoseOf(body), body.stamp, odom_frame_, base_frame_));
    if (map_from_odom_) {
      message.transforms.push_back(
          TransformOf(*map_from_odom_, body.stamp, map_frame_, odom_frame_));
    }
    transforms_(message);
  }

  void OnResult(const FrameResult& result, const std::optional<LiveState>& state) {
    for (const std::string& warning : result.warnings) ros_.Warn(warning);
    {
      const std::scoped_lock lock(mutex_);
      latest_ = {result.health, result.landmarks, state ? state->reset_counter : 0, result.aiding};
    }
    if (!state) return;
    odometry_(OdometryOf(state->body, odom_frame_));
    odom_from_world_ =
        PoseOf(state->body) * (IsometryOf(result.estimate->state) * imu_from_base_).inverse();
    if (state->geo) {
      geo_odometry_(OdometryOf(*state->geo, map_frame_));
      map_from_odom_ = PoseOf(*state->geo) * PoseOf(state->body).inverse();
      has_fixes_ = true;
    }
    for (const MapPoint& point : result.points) {
      points_.emplace_back((odom_from_world_ * point.position).cast<float>());
    }
    if (result.keyframe) Draw(state->body);
  }

  // The map frame is that of the fixes if there are any.
  void OnMapUpdate(const MapUpdate& update) {
    if (has_fixes_ || !update.map_from_odometry) return;
    map_from_odom_ = odom_from_world_ * *update.map_from_odometry * odom_from_world_.inverse();
  }

  // Any thread may call it.
  void PublishDiagnostics(const LiveStatus& status) {
    const std::scoped_lock lock(mutex_);
    typename Ros::Diagnostics message;
    ros_.SetStamp(message.header, ros_.Now());
    auto& entry = message.status.emplace_back();
    entry.name = entry.hardware_id = "marvio";
    const bool is_stale = status.frames == last_status_.frames;
    const bool is_well =
        latest_.health == Health::kTracking && status.frames_dropped == last_status_.frames_dropped;
    // OK, WARN and ERROR are 0, 1 and 2.
    entry.level = is_stale || !status.error.empty() ? 2 : is_well ? 0 : 1;
    entry.message = is_stale ? "no frames" : kHealthNames[static_cast<int>(latest_.health)];
    const auto add = [&](const char* key, const auto& value) {
      entry.values.emplace_back().key = key;
      entry.values.back().value = fmt::format("{}", value);
    };
    add("landmarks", latest_.landmarks);
    add("reset_counter", latest_.reset_counter);
    add("imu_samples", status.imu_samples);
    add("frames", status.frames);
    add("frames_dropped", status.frames_dropped);
    add("refused", status.refused);
    add("fixes_used", latest_.aiding.fixes_used);
    add("fixes_rejected", latest_.aiding.fixes_rejected);
    add("wheel_scale", latest_.aiding.wheel_scale);
    add("error", status.error);
    diagnostics_(message);
    last_status_ = status;
  }

 private:
  template <class Message>
  using Publisher = std::function<void(const Message&)>;

  struct Latest {
    Health health = Health::kInitializing;
    int landmarks = 0;
    int reset_counter = 0;
    AidingStatus aiding;
  };

  static Eigen::Isometry3d PoseOf(const BodyState& body) {
    return Eigen::Translation3d(body.position) * body.world_from_body;
  }

  static void Set(auto& target, const Eigen::Vector3d& vector) {
    target.x = vector.x();
    target.y = vector.y();
    target.z = vector.z();
  }

  static void Set(auto& target, const Eigen::Quaterniond& rotation) {
    Set(target, Eigen::Vector3d(rotation.vec()));
    target.w = rotation.w();
  }

  void SetHeader(auto& header, Nanoseconds stamp, const std::string& frame) const {
    ros_.SetStamp(header, stamp);
    header.frame_id = frame;
  }

  [[nodiscard]] typename Ros::Odometry OdometryOf(const BodyState& body,
                                                  const std::string& frame) const {
    typename Ros::Odometry message;
    SetHeader(message.header, body.stamp, frame);
    message.child_frame_id = base_frame_;
    Set(message.pose.pose.position, body.position);
    Set(message.pose.pose.orientation, body.world_from_body);
    Set(message.twist.twist.linear, body.body_velocity);
    Set(message.twist.twist.angular, body.angular_velocity);
    std::ranges::copy(body.pose_covariance.reshaped(), message.pose.covariance.begin());
    std::ranges::copy(body.twist_covariance.reshaped(), message.twist.covariance.begin());
    return message;
  }

  [[nodiscard]] auto TransformOf(const Eigen::Isometry3d& pose, Nanoseconds stamp,
                                 const std::string& parent, const std::string& child) const {
    typename decltype(Ros::Transforms::transforms)::value_type message;
    SetHeader(message.header, stamp, parent);
    message.child_frame_id = child;
    Set(message.transform.translation, Eigen::Vector3d(pose.translation()));
    Set(message.transform.rotation, StateAt(pose).world_from_imu);
    return message;
  }

  // The path and the points are for people to look at, so they go out seldom, and only the latest.
  void Draw(const BodyState& body) {
    constexpr std::size_t kMostPoses = 2000;
    constexpr std::size_t kMostPoints = 20000;
    if (path_.poses.size() == kMostPoses) path_.poses.erase(path_.poses.begin());
    auto& pose = path_.poses.emplace_back();
    SetHeader(pose.header, body.stamp, odom_frame_);
    Set(pose.pose.position, body.position);
    Set(pose.pose.orientation, body.world_from_body);
    while (points_.size() > kMostPoints) points_.pop_front();
    if (std::abs(ToSeconds(body.stamp - last_drawn_)) < 1) return;
    last_drawn_ = body.stamp;
    path_.header = pose.header;
    path_topic_(path_);
    points_topic_(CloudAt(body.stamp));
  }

  [[nodiscard]] typename Ros::PointCloud CloudAt(Nanoseconds stamp) const {
    typename Ros::PointCloud cloud;
    SetHeader(cloud.header, stamp, odom_frame_);
    for (const char* axis : {"x", "y", "z"}) {
      auto& field = cloud.fields.emplace_back();
      field.name = axis;
      field.offset = std::exchange(cloud.point_step, cloud.point_step + sizeof(float));
      field.datatype = std::remove_reference_t<decltype(field)>::FLOAT32;
      field.count = 1;
    }
    cloud.height = 1;
    cloud.width = points_.size();
    cloud.row_step = cloud.width * cloud.point_step;
    cloud.is_dense = true;
    for (const Eigen::Vector3f& point : points_) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(point.data());
      cloud.data.insert(cloud.data.end(), bytes, bytes + cloud.point_step);
    }
    return cloud;
  }

  Ros& ros_;
  Eigen::Isometry3d imu_from_base_;
  std::string map_frame_ = ros_.Parameter("map_frame", std::string("map"));
  std::string odom_frame_ = ros_.Parameter("odom_frame", std::string("odom"));
  std::string base_frame_ = ros_.Parameter("base_frame", std::string("base_link"));
  bool publishes_tf_ = ros_.Parameter("publish_tf", true);
  Publisher<typename Ros::Odometry> odometry_ =
      ros_.template Advertise<typename Ros::Odometry>("~/odometry");
  Publisher<typename Ros::Odometry> imu_rate_ =
      ros_.template Advertise<typename Ros::Odometry>("~/odometry_imu_rate");
  Publisher<typename Ros::Odometry> geo_odometry_ =
      ros_.template Advertise<typename Ros::Odometry>("~/geo_odometry");
  Publisher<typename Ros::Path> path_topic_ = ros_.template Advertise<typename Ros::Path>("~/path");
  Publisher<typename Ros::PointCloud> points_topic_ =
      ros_.template Advertise<typename Ros::PointCloud>("~/points");
  Publisher<typename Ros::Transforms> transforms_ =
      ros_.template Advertise<typename Ros::Transforms>("/tf");
  Publisher<typename Ros::Diagnostics> diagnostics_ =
      ros_.template Advertise<typename Ros::Diagnostics>("/diagnostics");

  Eigen::Isometry3d odom_from_world_ = Eigen::Isometry3d::Identity();
  std::optional<Eigen::Isometry3d> map_from_odom_;
  bool has_fixes_ = false;
  typename Ros::Path path_;
  std::deque<Eigen::Vector3f> points_;
  Nanoseconds last_drawn_ = 0;

  std::mutex mutex_;  // for these two
  Latest latest_;
  LiveStatus last_status_;
};

}  // namespace marvio
