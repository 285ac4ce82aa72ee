#include "marvio/estimator/pipeline/rest_detector.h"

#include <ceres/loss_function.h>

#include "marvio/factors/aiding/rest_factor.h"

namespace marvio {
namespace {

constexpr Nanoseconds kLookBack = ToNanoseconds(0.5);
constexpr Nanoseconds kLongLookBack = ToNanoseconds(3);
constexpr int kFewestFeatures = 8;
// Noise alone moves the median feature by 1.67 sigma between two frames.
constexpr double kStillFeatures = 2.2;
constexpr double kMovingFeature = 7;  // sigmas
constexpr double kMostMovingShare = 1.0 / 3;
// Rotors shake the IMU hard, but its mean over a keyframe interval stays within these.
constexpr double kStillTurnRate = 0.02;     // rad/s
constexpr double kUnknownGyroBias = 0.2;    // rad/s
constexpr double kStillAcceleration = 0.5;  // m/s^2
// However uncertain the velocity, a rig that seems to be this fast is not taken to rest, unless
// the scene is so near that its features would then shift by this much.
constexpr double kStillSpeed = 0.15;  // m/s
constexpr double kPlainShift = 10;    // sigmas
constexpr double kChiSquare3 = 11.3;  // 99%

bool ImuIsStill(const Window& window, bool biases_known) {
  const Preintegration& imu = *window.frames().back().imu;
  const NavState delta = imu.Delta(window.frames().back().State());
  const double turn_rate = Log(delta.world_from_imu).norm() / imu.seconds();
  const double acceleration = delta.velocity.norm() / imu.seconds() - imu.gravity().norm();
  const double noise = 3 / std::sqrt(imu.seconds());  // three sigmas of the mean, for each density
  return turn_rate < (biases_known ? kStillTurnRate : kUnknownGyroBias) +
                         noise * imu.noise().gyro_density &&
         std::abs(acceleration) < kStillAcceleration + noise * imu.noise().accel_density;
}

}  // namespace

bool RestDetector::AtRest(const Window& window, std::span<const Observation> observations,
                          const Estimate* predicted) {
  if (!options_.detect) return false;
  const Nanoseconds now = window.frames().back().stamp;
  recent_.push_back({now, {observations.begin(), observations.end()}});
  while (recent_.size() > 2 && now - recent_[1].stamp >= kLookBack) {
    earlier_.push_back(std::move(recent_.front()));
    recent_.pop_front();
  }
  while (earlier_.size() > 1 && now - earlier_[1].stamp >= kLongLookBack) earlier_.pop_front();
  if (window.frames().size() < 2 || now - recent_.front().stamp < kLookBack) return false;
  return ImuIsStill(window, predicted != nullptr) &&
         (predicted == nullptr || CouldBeStill(*predicted, window)) &&
         ImagesAreStill(window.noise().pixel) &&
         (predicted != nullptr || !MuchMoves(window.noise().pixel));
}

FeatureMotion RestDetector::MotionSince(const Keyframe& earlier) const {
  const auto distance = [](const Observation& before, const Observation& after) {
    return (after.measured.pixel - before.measured.pixel).norm();
  };
  return MeasureMotion(earlier.observations, recent_.back().observations, distance);
}

bool RestDetector::ImagesAreStill(double pixel_noise) const {
  return std::all_of(recent_.begin(), recent_.end() - 1,
                     [&](const Keyframe& earlier) {
                       const FeatureMotion motion = MotionSince(earlier);
                       return motion.shared >= kFewestFeatures &&
                              motion.median < kStillFeatures * pixel_noise;
                     }) &&
         !ImagesCreep(pixel_noise);
}

// Motion that is too slow to show in a moment shows over seconds. It has not stopped as long as the
// last moment had a fair share of it.
bool RestDetector::ImagesCreep(double pixel_noise) const {
  if (earlier_.empty()) return false;
  const FeatureMotion whole = MotionSince(earlier_.front());
  const double share =
      ToSeconds(StillFor()) / ToSeconds(recent_.back().stamp - earlier_.front().stamp);
  return whole.shared >= kFewestFeatures && whole.median > kStillFeatures * pixel_noise &&
         MotionSince(recent_.front()).median > share * whole.median / 2;
}

// Features on the vehicle itself are still too, and outlast those of the scene. Until there is a
// velocity to tell, a majority of still features is therefore not enough.
bool RestDetector::MuchMoves(double pixel_noise) const {
  for (std::size_t i = 1; i < recent_.size(); ++i) {
    int moving = 0;
    const auto count = [&](const Observation& before, const Observation& after) {
      const double distance = (after.measured.pixel - before.measured.pixel).norm();
      moving += distance > kMovingFeature * pixel_noise ? 1 : 0;
      return distance;
    };
    const int shared =
        MeasureMotion(recent_[i - 1].observations, recent_[i].observations, count).shared;
    if (moving >= kFewestFeatures && moving > kMostMovingShare * shared) return true;
  }
  return false;
}

bool RestDetector::CouldBeStill(const Estimate& predicted, const Window& window) const {
  const Eigen::Vector3d& velocity = predicted.state.velocity;
  Eigen::Matrix3d spread = predicted.covariance.block<3, 3>(kVelocity, kVelocity);
  spread.diagonal().array() += options_.velocity_sigma * options_.velocity_sigma;
  const double shift = velocity.norm() * ToSeconds(kLookBack) * window.typical_inverse_depth() *
                       window.calibration().lens(0).FocalLength() / window.noise().pixel;
  return (velocity.norm() < kStillSpeed || shift > kPlainShift) &&
         velocity.dot(spread.inverse() * velocity) < kChiSquare3;
}

Measurement RestDetector::RestMeasurement(const Window& window, std::size_t index) const {
  const Frame& start = window.frames()[index - 1];
  const Frame& end = window.frames()[index];
  const RestNoise noise{options_.position_sigma, options_.rotation_sigma, options_.velocity_sigma};
  // The loss lets the other measurements overrule a false detection.
  return {{0, end.id, FactorKind::kRest},
          {std::make_shared<RestFactor>(noise),
           std::make_shared<ceres::CauchyLoss>(4),
           {start.pose.id(), start.motion.id(), end.pose.id()}}};
}

}  // namespace marvio
