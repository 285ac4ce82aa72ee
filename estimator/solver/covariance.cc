#include "marvio/estimator/solver/covariance.h"

#include "marvio/estimator/window/gauge.h"
#include "marvio/factors/geometry/rotation.h"

namespace marvio {

std::optional<Marginals> KeyframeMarginals(Information information, const Window& window) {
  information.Add(KeyframeHold(window));
  return Marginals::Of(std::move(information));
}

StateMatrix CovarianceSinceOrigin(const Frame& frame, const Marginals& marginals) {
  return CovarianceSince(kOriginId, Eigen::Vector3d::Zero(), frame, marginals);
}

StateMatrix CovarianceSince(BlockId block, const Eigen::Vector3d& centre, const Frame& frame,
                            const Marginals& marginals) {
  // The state's error, less what the block's error shifts and turns it by.
  NavState state = frame.FirstEstimate();
  state.position -= centre;
  const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  Eigen::Matrix<double, kStateSize, kStateSize + kGaugeSize> jacobian =
      decltype(jacobian)::Identity();
  jacobian.block<3, 3>(kPosition, kStateSize) = -Eigen::Matrix3d::Identity();
  jacobian.col(kStateSize + 3).head<9>() << state.position.cross(up), -up, state.velocity.cross(up);
  const Eigen::MatrixXd joint =
      marginals.Covariance(std::array{frame.pose.id(), frame.motion.id(), block});
  return jacobian * joint * jacobian.transpose();
}

}  // namespace marvio
