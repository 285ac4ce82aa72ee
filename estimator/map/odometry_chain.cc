#include "marvio/estimator/map/odometry_chain.h"

namespace marvio {

RelativePoseMeasurement BridgedMotion(const NavState& start, const Drift& start_drift,
                                      const NavState& end, const Drift& end_drift) {
  const double seconds = ToSeconds(end.stamp - start.stamp);
  const double way = (end.position - start.position).norm();
  RelativePoseMeasurement motion{RelativePose(start, end)};
  motion.covariance.diagonal().head<3>().setConstant(
      std::pow(0.02 * way + 0.01 * seconds, 2) +
      std::max(0.0, end_drift.position - start_drift.position));
  motion.covariance.diagonal().tail<3>().setConstant(
      std::pow(0.003, 2) * seconds + std::max(0.0, end_drift.yaw - start_drift.yaw));
  return motion;
}

void OdometryChain::Extend(const RunKeyframe& keyframe) {
  // The factors leave out that their errors go together, as those of the scale do.
  constexpr double kChainVariance = 10;
  const NavState state = keyframe.frame.State();
  std::optional<RelativePoseMeasurement> step;
  for (; !recovered_.empty() && recovered_.front().from.stamp < state.stamp;
       recovered_.pop_front()) {
    const RecoveredFactors& factors = recovered_.front();
    if (factors.from.stamp != end_.stamp || factors.to.stamp != state.stamp) continue;
    step = {RelativePose(factors.from, factors.to),
            kChainVariance * factors.relative_information.inverse()};
  }
  if (way_) {
    way_ =
        way_->Then(step ? *step : BridgedMotion(end_, end_drift_, state, keyframe.odometry_drift));
  }
  end_ = state;
  end_drift_ = keyframe.odometry_drift;
}

}  // namespace marvio
