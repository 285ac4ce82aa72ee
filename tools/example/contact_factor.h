#pragma once

// An application's own factor: a legged robot's foot stays put while it bears weight. The leg's
// joints measure in metres, so this gives one camera its scale even at constant velocity.
//
//   ContactTracker left_foot(0.005);
//   for (const marvio::FrameResult& result : odometry.TakeResults()) {
//     left_foot.Add(result, LeftFootholdAt(result.image_stamp), odometry);
//   }

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>

#include <Eigen/Geometry>
#include <memory>
#include <optional>

#include "marvio/estimator/odometry.h"

namespace marvio::example {

// How far a foot seems to slip between two poses, in standard deviations.
struct FootSlip {
  template <class T>
  bool operator()(const T* pose_before, const T* pose_after, T* residuals) const {
    using Vector = Eigen::Vector<T, 3>;
    using Rotation = Eigen::Quaternion<T>;
    const Vector foot_in_world =
        Vector(pose_after) + Rotation(pose_after + 3) * foot_after.cast<T>();
    // In the body's axes and not the world's, so that turning the world changes nothing.
    const Vector foot =
        Rotation(pose_before + 3).conjugate() * (foot_in_world - Vector(pose_before));
    Eigen::Map<Vector>{residuals} = (foot - foot_before.cast<T>()) / T(sigma);
    return true;
  }

  Eigen::Vector3d foot_before;  // in the IMU's frame
  Eigen::Vector3d foot_after;
  double sigma;
};

struct Foothold {
  int step = 0;  // counts the times that the foot was put down
  Eigen::Vector3d foot_in_imu = Eigen::Vector3d::Zero();
};

// Ties each keyframe to the one before while a foot keeps its hold.
class ContactTracker {
 public:
  // In metres. Two factors in a row share a reading of the joints, and are independent only if
  // slip is the larger part of their error.
  explicit ContactTracker(double slip_sigma) : slip_sigma_(slip_sigma) {}

  // `foothold` is at the result's image stamp, and empty while the foot is in the air. Returns
  // whether the odometry took a factor.
  bool Add(const FrameResult& result, const std::optional<Foothold>& foothold, Odometry& odometry) {
    if (!result.keyframe) return false;
    const bool tied = last_ && foothold && last_->step == foothold->step &&
                      odometry.AddFactor(Contact(*last_, *foothold, result.image_stamp)) ==
                          InputStatus::kAccepted;
    last_ = foothold;
    last_stamp_ = result.image_stamp;
    return tied;
  }

 private:
  [[nodiscard]] UserFactor Contact(const Foothold& before, const Foothold& after,
                                   Nanoseconds stamp) const {
    return {std::make_shared<ceres::AutoDiffCostFunction<FootSlip, 3, 7, 7>>(
                new FootSlip{before.foot_in_imu, after.foot_in_imu, slip_sigma_}),
            std::make_shared<ceres::HuberLoss>(3),  // now and then a foot does skid
            {{last_stamp_, StatePart::kPose}, {stamp, StatePart::kPose}}};
  }

  double slip_sigma_;
  std::optional<Foothold> last_;
  Nanoseconds last_stamp_ = 0;
};

}  // namespace marvio::example
