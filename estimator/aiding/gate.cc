#include "marvio/estimator/aiding/gate.h"

namespace marvio {

bool PassesGate(const Factor& factor, double stretch, const SlidingWindow& sliding) {
  // A gate that is too narrow shuts for good, since the drift that it lets grow is never mended.
  constexpr double kWidening = 4;
  Linearizer linearizer;
  const std::optional<SquareRoot> rows =
      Linearize({factor.cost, nullptr, factor.blocks}, sliding.window().Lookup(), linearizer);
  if (!rows) return false;
  Eigen::Matrix3d covariance = kWidening * rows->jacobian *
                               sliding.marginals().value().Covariance(rows->layout.Ids()) *
                               rows->jacobian.transpose();
  covariance.diagonal().array() +=
      1 + std::pow(stretch * std::min(sliding.HiddenScaleSigma(), 1.0), 2);
  const Eigen::Vector3d residual = rows->residual;
  return residual.dot(covariance.inverse() * residual) < kGateChiSquare;
}

}  // namespace marvio
