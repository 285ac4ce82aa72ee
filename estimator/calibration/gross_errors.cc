#include "marvio/estimator/calibration/gross_errors.h"

#include <glog/logging.h>

#include <algorithm>
#include <utility>

namespace marvio {
namespace {

constexpr double kGross = 8;        // stated sigmas
constexpr double kSignificant = 3;  // of its own, if the features' errors are independent
// Some fifty errors are tried at every keyframe, so chance alone often reaches 3 sigma.
constexpr double kBeyondChance = 4;
constexpr double kLeastShare = 5e-3;
constexpr int kAccusations = 3;

}  // namespace

// The data's share of what is known of a held error is 1 less its posterior variance. The error as
// the data alone have it is its estimate over that share, and has the inverse root of it as its
// sigma. One that was let go is as the data alone have it already.
bool GrossErrors::Update(const Eigen::ArrayXd& estimates, const Eigen::ArrayXd& variances,
                         double persistence) {
  if (accusations_ == kAccusations) accusations_ = 0;
  // Errors that last do not average out, so the data know less than they claim.
  const double significant =
      std::max(kSignificant * (1 + persistence) / (1 - persistence), kBeyondChance);
  const Eigen::ArrayXd sizes = estimates.abs();
  const Eigen::ArrayXd shares = (1 - variances).max(kLeastShare);
  const auto is_held = held_.array() > 0;
  const auto is_small = 2 * sizes < (significant * variances.sqrt()).max(kGross);
  Eigen::VectorXd held = (is_held || is_small).cast<double>();

  Eigen::Index likeliest = 0;
  const double significance =
      (is_held && sizes > kGross * shares).select(sizes / shares.sqrt(), 0).maxCoeff(&likeliest);
  if (std::exchange(accused_, likeliest) != likeliest) accusations_ = 0;
  accusations_ = significance > significant ? accusations_ + 1 : 0;
  VLOG_IF(1, accusations_ > 0) << "gross error: number " << accused_ << ", at " << significance
                               << " sigma";
  if (accusations_ == kAccusations) held[accused_] = 0;
  return std::exchange(held_, held) != held;
}

}  // namespace marvio
