#include "marvio/estimator/calibration/alignment/accel_axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace marvio {
namespace {

constexpr int kFewestLegs = 3;

std::vector<Eigen::Matrix3i> AllAxisOrders() {
  std::vector<Eigen::Matrix3i> orders;
  std::array source = {0, 1, 2};
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Eigen::Matrix3i& order = orders.emplace_back(Eigen::Matrix3i::Zero());
      for (int axis = 0; axis < 3; ++axis) order(axis, source[axis]) = signs >> axis & 1 ? -1 : 1;
    }
  } while (std::next_permutation(source.begin(), source.end()));
  return orders;
}

}  // namespace

std::string DescribeWrongAxes(const AccelAxes& axes) {
  std::vector<std::string> names;
  for (const int source : Eigen::Vector3i(axes.best * Eigen::Vector3i(1, 2, 3))) {
    names.push_back(fmt::format("{}{}", source < 0 ? "-" : "", "xyz"[std::abs(source) - 1]));
  }
  return fmt::format(
      "the accelerometer matches the gyroscope and the images far better when read as ({}): {}",
      fmt::join(names, ", "), kAdviceOnAccelAxes);
}

AccelComparison::AccelComparison(const CameraIntrinsics& intrinsics)
    : pixel_(1 / MakeCamera(intrinsics)->FocalLength()), orders_(AllAxisOrders()) {}

void AccelComparison::Add(std::span<const Stretch> stretches, const GyroAlignment& gyro) {
  constexpr Nanoseconds kLongestStretch = ToNanoseconds(0.6);  // longer ones span a rest or a gap
  for (const Stretch& stretch : stretches) {
    if (stretch.end - stretch.begin > kLongestStretch) continue;
    const std::optional<Eigen::Quaterniond> turn = gyro.Turn(stretch);
    const std::optional<ImageTravel> travel =
        turn ? MeasureTravel(stretch, *turn, pixel_) : std::nullopt;
    if (!travel) continue;
    if (!leg_.Extend(stretch, *travel, gyro)) {
      leg_ = AccelLeg();
      leg_.Extend(stretch, *travel, gyro);
    }
    if (leg_.IsFull()) Count(leg_);
  }
}

void AccelComparison::Count(const AccelLeg& leg) {
  constexpr double kLargestTellingMisfit = 0.3;
  // Misfits below this come from the biases, and tell no way from another.
  constexpr double kMisfitFloor = 0.02;
  const ByOrder misfits = leg.Misfits(orders_) + kMisfitFloor;
  const auto fits = misfits < kLargestTellingMisfit;
  if (!misfits.allFinite() || !fits.any()) return;
  const ByOrder gain = (misfits[0] / misfits).log();
  ++legs_;
  gains_ += gain;
  squared_gains_ += gain.square();
  wins_ += (fits && gain > std::log(3.0)).cast<double>();
  losses_ += (gain < -std::log(2.0)).cast<double>();
}

// Whether a way fits where the given one does not, and hardly ever the reverse. Most legs may be
// silent: a car shows its sideways axis only in a bend.
Eigen::Array<bool, AccelComparison::kAxisOrders, 1> AccelComparison::Leads(int fewest_wins) const {
  return wins_ >= fewest_wins + 4 * losses_ && 10 * wins_ >= legs_;
}

AccelAxes AccelComparison::Result() const {
  AccelAxes result;
  result.is_doubted = Leads(1).any();
  if (legs_ < kFewestLegs) return result;
  const double count = legs_;
  constexpr double kLeastSquares = 0.1;  // a few legs may agree by chance
  const ByOrder gain = gains_ / count;
  const ByOrder sigma =
      ((kLeastSquares + squared_gains_ - count * gain.square()) / (count * (count - 1))).sqrt();

  int best = 0;
  gain.maxCoeff(&best);
  result.best = orders_[best];
  result.is_wrong = Leads(kFewestLegs)[best];
  result.confirmed.setConstant(true);
  for (int i = 1; i < kAxisOrders; ++i) {
    if (gain[i] + 2 * sigma[i] > 0) {
      result.confirmed = result.confirmed && orders_[i].diagonal().array() == 1;
    }
  }
  result.is_doubted &= !result.confirmed.all();
  return result;
}

}  // namespace marvio
