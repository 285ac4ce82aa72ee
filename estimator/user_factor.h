#pragma once

#include <memory>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace ceres {
class CostFunction;
class LossFunction;
}  // namespace ceres

namespace marvio {

enum class StatePart : std::uint8_t {
  kPose,    // 7 numbers: x y z qx qy qz qw of world_from_imu
  kMotion,  // 9 numbers: velocity in the world, gyroscope bias, accelerometer bias
};

struct StateRef {
  Nanoseconds image_stamp = 0;  // of a keyframe
  StatePart part = StatePart::kPose;

  bool operator==(const StateRef&) const = default;
};

// An application's own measurement on keyframes. It is solved and marginalized like the others.
// Its residual must be whitened. One that depends on global position or yaw is refused. If its cost
// function or loss throws, it is left out from then on, and a result carries a warning.
struct UserFactor {
  std::shared_ptr<const ceres::CostFunction> cost;
  std::shared_ptr<const ceres::LossFunction> loss;  // null for plain least squares
  std::vector<StateRef> states;                     // one for each parameter block of `cost`
};

}  // namespace marvio
