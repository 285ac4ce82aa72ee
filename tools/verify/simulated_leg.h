#pragma once

#include "marvio/tools/example/contact_factor.h"
#include "marvio/tools/simulator/random.h"

namespace marvio {

// One foot, which is put down anew each second and measured for the example's contact factor.
class SimulatedLeg {
 public:
  // With a seed, the foot slips between keyframes as much as the factor assumes.
  explicit SimulatedLeg(std::optional<std::uint64_t> seed = std::nullopt) {
    if (seed) slip_.emplace(*seed, RandomStream::kFootSlip);
  }

  // Returns whether the odometry took a factor.
  bool Measure(const FrameResult& result, const NavState& truth, Odometry& odometry);

 private:
  static constexpr double kSlipSigma = 0.005;  // m

  example::ContactTracker tracker_{kSlipSigma};
  std::optional<Random> slip_;
  int step_ = -1;
  Eigen::Vector3d foot_ = Eigen::Vector3d::Zero();
};

}  // namespace marvio
