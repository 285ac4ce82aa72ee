#include "marvio/estimator/initialization/start_prior.h"

#include <Eigen/Cholesky>

#include "marvio/estimator/window/gauge.h"
#include "marvio/marginalization/marginalization_info.h"

namespace marvio {
namespace {

// In the layout's order the origin comes first, then the pose.
SquareRoot AnchorRows(const Window& window, const Anchor& anchor) {
  const Block& pose = window.FrameOf(anchor.frame).pose;
  Eigen::Matrix<double, kGaugeSize, kGaugeSize + kPoseTangentSize> jacobian =
      -decltype(jacobian)::Identity();
  for (int i = 0; i < kGaugeSize; ++i) jacobian(i, kGaugeSize + kGaugeRows[i]) = 1;
  jacobian.block<3, 1>(0, 3) = PositionOf(pose.data()).cross(Eigen::Vector3d::UnitZ());
  return {Layout({kOriginId, pose.id()}, window.Lookup()),
          anchor.covariance.llt().matrixL().solve(jacobian), Eigen::Vector4d::Zero()};
}

SquareRoot BiasRows(const Window& window, const StartOptions& options) {
  const Block& motion = window.frames().front().motion;
  Eigen::Matrix<double, 6, kMotionSize> jacobian = decltype(jacobian)::Zero();
  jacobian.block<3, 3>(0, kGyroBias - kVelocity)
      .diagonal()
      .setConstant(1 / options.gyro_bias_sigma);
  jacobian.block<3, 3>(3, kAccelBias - kVelocity)
      .diagonal()
      .setConstant(1 / options.accel_bias_sigma);
  return {Layout({motion.id()}, window.Lookup()), jacobian,
          jacobian * Eigen::Vector<double, kMotionSize>(motion.data())};
}

}  // namespace

Anchor AnchorWithin(FrameId frame, const Eigen::Matrix<double, 6, 6>& covariance) {
  Anchor anchor{frame};
  anchor.covariance += covariance(kGaugeRows, kGaugeRows);
  return anchor;
}

void SetStartPrior(Window& window, const Anchor& anchor, const StartOptions& options) {
  MarginalizationInfo info(window.Lookup(), PriorForm::kSquareRoot);
  info.Add(AnchorRows(window, anchor));
  info.Add(BiasRows(window, options));
  info.Add(window.calibration().WideRows());
  window.SetPrior({std::make_shared<Prior>(info.Stacked(), window.Lookup()), {}});
}

}  // namespace marvio
