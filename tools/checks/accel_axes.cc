#include "marvio/tools/checks/accel_axes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/checks/image_travel.h"

namespace marvio {
namespace {

constexpr int kStretchesOfALeg = 9;
constexpr Nanoseconds kLongestLegStretch = ToNanoseconds(0.6);  // longer ones span a rest or a gap
constexpr std::size_t kFewestLegs = 3;
constexpr double kLargestTellingMisfit = 0.3;
// Misfits below this come from the biases, and tell no way from another.
constexpr double kMisfitFloor = 0.02;

using LegMisfits = AccelComparison::LegMisfits;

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

// Stretches in a row, with the camera's mean velocity over each, in the IMU's axes at the start.
class AccelLeg {
 public:
  // Returns false if the stretch cannot continue the leg.
  bool Extend(const Stretch& stretch, const ImageTravel& travel, const GyroAlignment& gyro) {
    if (count_ > 0) {
      const std::optional<double> ratio = TravelRatio(last_travel_, travel);
      if (stretch.begin != end_ || !ratio) return false;
      length_ *= *ratio;
    }
    const double seconds = ToSeconds(stretch.end - stretch.begin);
    auto rows = velocities_.middleRows<3>(3 * count_);
    const Eigen::Vector3d arm = attitude_ * gyro.imu_from_camera().translation();
    rows.leftCols<9>() = Integrate(gyro.Steps(stretch)) / seconds;
    rows.col(kArm) = (attitude_ * gyro.imu_from_camera().translation() - arm) / seconds;
    rows.col(kImages) =
        attitude_ * (gyro.imu_from_camera().linear() * travel.direction) * length_ / seconds;
    times_[count_++] = elapsed_ + seconds / 2;
    elapsed_ += seconds;
    end_ = stretch.end;
    last_travel_ = travel;
    return true;
  }

  [[nodiscard]] bool IsFull() const { return count_ == kStretchesOfALeg; }

  // Of a full leg.
  [[nodiscard]] LegMisfits Misfits(std::span<const Eigen::Matrix3i> orders) const {
    const Velocities left = WithoutStraightLine();
    const Eigen::Matrix<double, kColumns, kColumns> products = left.transpose().lazyProduct(left);
    LegMisfits misfits;
    for (int i = 0; i < misfits.size(); ++i) {
      Eigen::Matrix<double, kColumns, 1> felt;
      felt << orders[i].cast<double>().reshaped(), 1, 0;
      const double shared = std::max(products.col(kImages).dot(felt), 0.0);
      const double sizes = felt.dot(products * felt) * products(kImages, kImages);
      misfits[i] = std::log(1 - shared * shared / (sizes + 1e-30) + kMisfitFloor);
    }
    return misfits;
  }

 private:
  // The IMU's velocity is linear in the nine entries of the matrix that corrects its readings, so
  // each has a column. The camera's swing about the IMU and the images' velocity follow.
  static constexpr int kArm = 9;
  static constexpr int kImages = 10;
  static constexpr int kColumns = 11;
  using Velocities = Eigen::Matrix<double, 3 * kStretchesOfALeg, kColumns>;
  using ByEntry = Eigen::Matrix<double, 3, 9>;

  // Moves the attitude and the velocity on, and returns the way travelled.
  ByEntry Integrate(std::span<const ImuStep> steps) {
    ByEntry way = ByEntry::Zero();
    for (const ImuStep& step : steps) {
      const double seconds = ToSeconds(step.duration);
      const Eigen::Quaterniond half_turn = Exp(seconds / 2 * step.gyro);
      const Eigen::Matrix3d midway = (attitude_ * half_turn).toRotationMatrix();
      ByEntry gain;
      gain << midway * step.accel.x(), midway * step.accel.y(), midway * step.accel.z();
      way += seconds * (velocity_ + seconds / 2 * gain);
      velocity_ += seconds * gain;
      attitude_ = attitude_ * half_turn * half_turn;
    }
    return way;
  }

  [[nodiscard]] Velocities WithoutStraightLine() const {
    Velocities left = velocities_;
    for (const Times& shape : {Times(Times::Ones()), Times(times_.array() - times_.mean())}) {
      Eigen::Matrix<double, 3, kColumns> amount = decltype(amount)::Zero();
      for (int i = 0; i < kStretchesOfALeg; ++i) amount += shape[i] * left.middleRows<3>(3 * i);
      amount /= shape.squaredNorm();
      for (int i = 0; i < kStretchesOfALeg; ++i) left.middleRows<3>(3 * i) -= shape[i] * amount;
    }
    return left;
  }

  using Times = Eigen::Matrix<double, kStretchesOfALeg, 1>;

  int count_ = 0;
  Velocities velocities_;
  Times times_;  // of the stretches' middles
  double elapsed_ = 0;
  Nanoseconds end_ = 0;
  Eigen::Quaterniond attitude_ = Eigen::Quaterniond::Identity();
  ByEntry velocity_ = ByEntry::Zero();
  ImageTravel last_travel_;
  double length_ = 1;  // of the last stretch's travel, over the first's
};

// Whether a way fits where the given one does not, time and again, and hardly ever the reverse.
// Most legs may be silent: a car shows its sideways axis only in a bend.
bool WinsClearly(std::span<const LegMisfits> legs, int order) {
  std::size_t wins = 0;
  std::size_t losses = 0;
  for (const LegMisfits& leg : legs) {
    const double gain = leg[0] - leg[order];
    if (gain > std::log(3.0) && leg[order] < std::log(kLargestTellingMisfit)) ++wins;
    if (gain < -std::log(2.0)) ++losses;
  }
  return wins >= kFewestLegs + 4 * losses && 10 * wins >= legs.size();
}

}  // namespace

AccelComparison::AccelComparison(const CameraIntrinsics& intrinsics)
    : pixel_(1 / MakeCamera(intrinsics)->FocalLength()), orders_(AllAxisOrders()) {}

void AccelComparison::Add(std::span<const Stretch> stretches, const GyroAlignment& gyro) {
  AccelLeg leg;
  for (const Stretch& stretch : stretches) {
    if (stretch.end <= last_leg_end_ || stretch.end - stretch.begin > kLongestLegStretch) continue;
    const std::optional<Eigen::Quaterniond> turn = gyro.Turn(stretch);
    const std::optional<ImageTravel> travel =
        turn ? MeasureTravel(stretch, *turn, pixel_) : std::nullopt;
    if (!travel) continue;
    if (leg.IsFull() || !leg.Extend(stretch, *travel, gyro)) {
      leg = AccelLeg();
      leg.Extend(stretch, *travel, gyro);
    }
    if (!leg.IsFull()) continue;
    last_leg_end_ = stretch.end;
    const LegMisfits misfits = leg.Misfits(orders_);
    if (misfits.allFinite() && misfits.minCoeff() < std::log(kLargestTellingMisfit)) {
      legs_.push_back(misfits);
    }
  }
}

AccelAxes AccelComparison::Result() const {
  AccelAxes result;
  if (legs_.size() < kFewestLegs) return result;
  const auto count = static_cast<double>(legs_.size());

  // How much better each way fits than the axes as given: the mean over the legs, and its sigma.
  LegMisfits gain = LegMisfits::Zero();
  for (const LegMisfits& leg : legs_) gain += (leg[0] - leg) / count;
  LegMisfits squares = LegMisfits::Constant(0.1);  // a few legs may agree by chance
  for (const LegMisfits& leg : legs_) squares += (leg[0] - leg - gain).square();
  const LegMisfits sigma = (squares / (count * (count - 1))).sqrt();

  int best = 0;
  gain.maxCoeff(&best);
  result.best = orders_[best];
  result.is_wrong = WinsClearly(legs_, best);
  result.confirmed.setConstant(true);
  for (int i = 1; i < kAxisOrders; ++i) {
    if (gain[i] + 2 * sigma[i] > 0) {
      result.confirmed = result.confirmed && orders_[i].diagonal().array() == 1;
    }
  }
  return result;
}

}  // namespace marvio
