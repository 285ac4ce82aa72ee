#include "marvio/tools/verify/simulated_leg.h"

#include <utility>

#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

bool SimulatedLeg::Measure(const FrameResult& result, const NavState& truth, Odometry& odometry) {
  const int step = static_cast<int>(ToSeconds(result.image_stamp - kSimulationStart));
  if (std::exchange(step_, step) != step) foot_ = truth.position + Eigen::Vector3d(0.2, 0.1, -0.5);
  if (slip_ && result.keyframe) foot_ += kSlipSigma * slip_->Normal<3>();
  const Eigen::Vector3d in_imu = truth.world_from_imu.conjugate() * (foot_ - truth.position);
  return tracker_.Add(result, example::Foothold{step, in_imu}, odometry);
}

}  // namespace marvio
