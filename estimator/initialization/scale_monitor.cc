#include "marvio/estimator/initialization/scale_monitor.h"

#include <limits>

#include "marvio/estimator/window/triangulation.h"

namespace marvio {
namespace {

constexpr double kUnknownScale = std::numeric_limits<double>::infinity();
// A stereo pair is calibrated to some 2 mrad, so a smaller disparity may be none at all.
constexpr double kSmallestDisparity = 0.006;  // rad
constexpr double kAmpleDisparity = 0.02;      // rad
// A baseline along the path counts if it gives this much parallax.
constexpr double kSmallestParallax = 0.003;  // rad
constexpr double kNoiseParallax = 0.0005;    // rad
constexpr double kFastestScaleDrift = 0.01;  // for each root of a second
// Noise alone has a mean excitation of up to 3. Over a window it seldom reaches this.
constexpr double kNoiseExcitation = 5;
constexpr double kLargestScaleSigma = 0.5;

// Each frame's position less the centre of the path, as columns.
Eigen::Matrix3Xd CentredPath(const Window& window) {
  Eigen::Matrix3Xd path(3, window.frames().size());
  for (int i = 0; i < path.cols(); ++i) path.col(i) = PositionOf(window.frames()[i].pose.data());
  return path.colwise() - path.rowwise().mean();
}

// The information on the scale that one keyframe brings: its squared acceleration in sigmas of the
// accelerometer's noise, as a mean over the window. What is steady in the IMU's axes could as well
// be a bias, and does not count.
double Excitation(const Window& window) {
  const auto intervals = std::ssize(window.frames()) - 1;
  Eigen::Matrix3Xd accelerations(3, intervals);
  Eigen::VectorXd weights(intervals);
  for (int i = 0; i < intervals; ++i) {
    const NavState start = window.frames()[i].State();
    const Frame& end = window.frames()[i + 1];
    const double seconds = end.imu->seconds();
    accelerations.col(i) =
        start.world_from_imu.conjugate() * (end.State().velocity - start.velocity) / seconds;
    weights[i] = 3 * seconds * seconds /
                 end.imu->NoiseCovariance().block<3, 3>(kVelocity, kVelocity).trace();
  }
  accelerations.colwise() -= (accelerations * weights / weights.sum()).eval();
  return accelerations.colwise().squaredNorm().dot(weights) / static_cast<double>(intervals);
}

// In radians; zero if the newest frame has no stereo matches.
double DisparityOf(const Window& window, double inverse_depth) {
  if (!SeesInStereo(window)) return 0;
  const CalibrationStates& rig = window.calibration();
  return (PositionOf(rig.extrinsics(1)) - PositionOf(rig.extrinsics(0))).norm() * inverse_depth;
}

}  // namespace

double LinearScaleSigma(const Window& window, const Marginals& marginals) {
  const Eigen::Matrix3Xd path = CentredPath(window);
  if (path.isZero()) return kUnknownScale;
  // The least-squares stretch of the path about its centre, as a function of the errors.
  Eigen::VectorXd stretch = Eigen::VectorXd::Zero(marginals.layout().dimension());
  for (int i = 0; i < path.cols(); ++i) {
    stretch.segment<3>(marginals.layout().Find(window.frames()[i].pose.id())->offset) = path.col(i);
  }
  return std::sqrt(marginals.CovarianceOf(stretch).value()) / path.squaredNorm();
}

double WindowScaleSigma(const Window& window, const Marginals& marginals) {
  const double information = std::pow(LinearScaleSigma(window, marginals), -2) -
                             static_cast<double>(window.frames().size() - 1) *
                                 std::min(Excitation(window), kNoiseExcitation);
  return information > 0 ? 1 / std::sqrt(information) : kUnknownScale;
}

bool MotionGivesScale(const Window& window) { return Excitation(window) > kNoiseExcitation; }

bool StereoGivesScale(const Window& window, double inverse_depth) {
  return DisparityOf(window, inverse_depth) > kSmallestDisparity;
}

bool StereoSettlesScale(const Window& window, double inverse_depth) {
  // At rest there is no other measure to wait for.
  const bool at_rest = window.frames().back().at_rest;
  return DisparityOf(window, inverse_depth) > (at_rest ? kSmallestDisparity : kAmpleDisparity);
}

void ScaleMonitor::NoteForgotten(const Window& window) {
  const Eigen::Vector3d way =
      window.frames()[1].State().position - window.frames()[0].State().position;
  forgotten_way_ += way;
  forgotten_parallax_ += way.norm() * window.typical_inverse_depth();
}

// The scene's depth is known by now, and tells roughly how wrong the guess was.
void ScaleMonitor::ChargeForgottenWay(double inverse_depth) {
  const double guessed = forgotten_way_.norm();
  const double likely = forgotten_parallax_ / inverse_depth;
  hidden_drift_ +=
      std::hypot(likely - guessed, kLargestScaleSigma * likely) * forgotten_way_.normalized();
  forgotten_way_.setZero();
  forgotten_parallax_ = 0;
}

void ScaleMonitor::Begin(const Window& window, const Marginals& marginals, double sigma) {
  const double linear = LinearScaleSigma(window, marginals);
  if (!(linear < sigma)) return;
  false_share_ = 1 - std::pow(linear / sigma, 2);
  hidden_drift_ += sigma * std::sqrt(false_share_) *
                   (window.frames().back().State().position - window.frames()[0].State().position);
}

void ScaleMonitor::Update(const Window& window, const Marginals& marginals, double aided_sigma) {
  const Frame& newest = window.frames().back();
  ChargeForgottenWay(window.typical_inverse_depth());
  hidden_drift_ += hidden_sigma_ * newest.imu->seconds() * newest.State().velocity;
  if (StereoGivesScale(window, window.typical_inverse_depth())) {
    linear_sigma_ = false_share_ = sigma_ = hidden_sigma_ = 0;
    return;
  }
  const double parallax = std::sqrt(CentredPath(window).colwise().squaredNorm().mean()) *
                          window.typical_inverse_depth();
  if (parallax < kNoiseParallax) return;
  double linear = LinearScaleSigma(window, marginals);
  // The size of a short path is uncertain at any scale, so a rig that slows down has lost nothing.
  if (parallax < kSmallestParallax) {
    const double drift = kFastestScaleDrift * std::sqrt(newest.imu->seconds());
    linear = std::min(linear, std::hypot(linear_sigma_, drift));
  }
  linear_sigma_ = linear;

  // Drift wears true and false information away alike, so only new information changes the share.
  const double gained = Excitation(window);
  const double retained = std::max(0.0, 1 / (linear * linear) - gained);
  false_share_ =
      (false_share_ * retained + std::min(gained, kNoiseExcitation)) / (retained + gained);
  false_share_ = std::min(false_share_, std::max(0.0, 1 - std::pow(linear / aided_sigma, 2)));
  sigma_ = std::max(linear, std::min(linear / std::sqrt(1 - false_share_), kLargestScaleSigma));
  // As a difference of squares, a fused multiply-add could round this to below zero.
  hidden_sigma_ = std::sqrt((sigma_ - linear) * (sigma_ + linear));
}

void ScaleMonitor::Widen(const NavState& state, StateMatrix& covariance) const {
  Eigen::Vector<double, kStateSize> error = decltype(error)::Zero();
  error.segment<3>(kPosition) = hidden_drift_;
  error.segment<3>(kVelocity) = hidden_sigma_ * state.velocity;
  covariance += error * error.transpose();
}

}  // namespace marvio
