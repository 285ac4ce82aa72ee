#include "marvio/estimator/calibration/frame_clock.h"

#include <cmath>
#include <utility>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// As shares of the period.
constexpr double kPeriodWander = 2e-4;  // in each frame
constexpr double kFirstDoubt = 0.3;     // of the two stamps that a rhythm begins with
constexpr double kFirstScatter = 0.02;
constexpr double kLargestJitter = 0.45;  // beyond this, the rhythm itself has changed

constexpr double kMostSkippedFrames = 10;
constexpr std::size_t kSurprisesKept = 15;

}  // namespace

double FrameClock::Scatter() const {
  constexpr double kSigmaPerMedian = 1.48;
  if (surprises_.size() < 3) return kFirstScatter * (*state_)[1];
  return kSigmaPerMedian * Median(std::vector<double>(surprises_.begin(), surprises_.end()));
}

double FrameClock::Add(Nanoseconds stamp) {
  const std::optional<Nanoseconds> before = std::exchange(last_stamp_, stamp);
  if (!before) return 0;
  const double interval = ToSeconds(stamp - *before);
  Eigen::Vector2d state = state_.value_or(Eigen::Vector2d(0, interval));
  const double frames = std::max(1.0, std::round((interval - state[0]) / state[1]));
  const double innovation = interval - state[0] - frames * state[1];
  if (!state_ || frames > kMostSkippedFrames || std::abs(innovation) > kLargestJitter * state[1]) {
    state_ = {0, interval};
    surprises_.clear();
    covariance_ << 1, 1, 1, 2;
    covariance_ *= std::pow(kFirstDoubt * interval, 2);
    return 0;
  }

  Eigen::Matrix2d advance;
  advance << 1, frames, 0, 1;
  covariance_ = advance * covariance_ * advance.transpose();
  covariance_(1, 1) += frames * std::pow(kPeriodWander * state[1], 2);
  // Delays come in bursts, so a stamp far off is trusted the less.
  const double noise = std::max(std::pow(Scatter(), 2), innovation * innovation / 2);
  const Eigen::Vector2d gain = covariance_.col(0) / (covariance_(0, 0) + noise);
  covariance_ -= gain * covariance_.row(0);
  state_ = {(gain[0] - 1) * innovation, state[1] + gain[1] * innovation};
  surprises_.push_back(std::abs(innovation));
  if (surprises_.size() > kSurprisesKept) surprises_.pop_front();
  return -(*state_)[0];
}

}  // namespace marvio
