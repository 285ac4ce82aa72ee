#include "marvio/estimator/pipeline/jump_monitor.h"

namespace marvio {
namespace {

constexpr double kJumpSigmas = 4;
// Less is jitter that harms nobody, in m and m/s.
constexpr double kSmallestShift = 0.02;
constexpr double kSmallestSpeedUp = 0.1;
constexpr double kShakenTime = 0.5;  // s
constexpr double kJumpMemory = 1;    // s

}  // namespace

void JumpMonitor::Compare(const Estimate& predicted, const NavState& solved) {
  Eigen::Vector<double, kStateSize> jump = decltype(jump)::Zero();
  jump.segment<3>(kPosition) = solved.position - predicted.state.position;
  jump.segment<3>(kVelocity) = solved.velocity - predicted.state.velocity;
  const auto is_far = [&](int row, double smallest) {
    const double sigma = std::sqrt(predicted.covariance.diagonal().segment<3>(row).sum());
    return jump.segment<3>(row).norm() > std::max(smallest, kJumpSigmas * sigma);
  };
  if (!is_far(kPosition, kSmallestShift) && !is_far(kVelocity, kSmallestSpeedUp)) return;
  doubt_ = DoubtAt(solved.stamp) + jump * jump.transpose();
  last_jump_ = solved.stamp;
}

bool JumpMonitor::IsShaken(Nanoseconds now) const {
  return last_jump_ && ToSeconds(now - *last_jump_) < kShakenTime;
}

void JumpMonitor::Widen(Estimate& estimate) const {
  if (last_jump_) estimate.covariance += DoubtAt(estimate.state.stamp);
}

StateMatrix JumpMonitor::DoubtAt(Nanoseconds now) const {
  return doubt_ * std::exp(-ToSeconds(now - last_jump_.value_or(now)) / kJumpMemory);
}

}  // namespace marvio
