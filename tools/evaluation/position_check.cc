#include "marvio/tools/evaluation/position_check.h"

#include <cmath>
#include <limits>

namespace marvio {

std::optional<PositionCheck::Error> PositionCheck::Add(const FrameResult& result,
                                                       const NavState& truth) {
  if (!result.estimate) return std::nullopt;
  const StatePair pair{result.estimate->state, truth};
  if (!first_) first_ = pair;
  Error error{truth.stamp, ErrorSince(*first_, pair).position.norm(),
              std::sqrt(result.estimate->covariance.block<3, 3>(kPosition, kPosition).trace())};
  error.in_sigmas = error.distance / std::hypot(error.sigma, sigma_floor_);
  if (std::isnan(error.in_sigmas)) error.in_sigmas = std::numeric_limits<double>::infinity();
  if (result.health == Health::kTracking && error.in_sigmas > worst_.in_sigmas) worst_ = error;
  return error;
}

}  // namespace marvio
