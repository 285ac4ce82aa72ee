#include "marvio/estimator/sliding/factor_recovery.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

constexpr int kTiltSize = 2;
constexpr int kRecoveredSize = kTiltSize + kPoseTangentSize;

// Of the oldest frame's tilt, then of each relative pose along the window.
std::optional<Eigen::MatrixXd> ChainCovariance(const Window& window,
                                               const InverseDepthPrior& depth_prior) {
  std::vector<BlockId> poses;
  for (const Frame& frame : window.frames()) poses.push_back(frame.pose.id());
  const auto marginals = AnchoredMarginals(StateInformation(window, depth_prior));
  if (!marginals) return std::nullopt;
  const Eigen::MatrixXd covariance = marginals->Covariance(poses);
  Eigen::MatrixXd jacobian =
      Eigen::MatrixXd::Zero(covariance.rows() - kGaugeSize, covariance.cols());
  jacobian.block<kTiltSize, kTiltSize>(0, kRotation).setIdentity();
  for (int i = 0; i + 1 < std::ssize(poses); ++i) {
    jacobian.block<6, 2 * kPoseTangentSize>(kTiltSize + 6 * i, kPoseTangentSize * i) =
        RelativePoseJacobian(window.frames()[i].pose, window.frames()[i + 1].pose);
  }
  return jacobian * covariance * jacobian.transpose();
}

Eigen::MatrixXd InverseOfDefinite(const Eigen::MatrixXd& matrix) {
  return matrix.llt().solve(Eigen::MatrixXd::Identity(matrix.rows(), matrix.cols()));
}

// The information W >= 0 for which `known` + W is nearest to the inverse of `covariance`. Where
// that is the identity, the divergence is a sum over the eigenvalues, and each is raised to 1.
Eigen::Matrix2d Shortfall(const Eigen::Matrix2d& known, const Eigen::Matrix2d& covariance) {
  const Eigen::Matrix2d root = covariance.llt().matrixL();
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d> whitened;
  whitened.computeDirect(root.transpose() * known * root);
  const Eigen::Vector2d lacking = (1 - whitened.eigenvalues().array()).max(0);
  const Eigen::Matrix2d axes = root.transpose().inverse() * whitened.eigenvectors();
  return axes * lacking.asDiagonal() * axes.transpose();
}

// KL(dense || sparse), where the sparse Gaussian has `information` on the leading variables of
// `chain`, is exact on the others, and takes the two as independent.
double Divergence(const Eigen::MatrixXd& chain, const Eigen::MatrixXd& information) {
  const auto log_determinant = [](const Eigen::MatrixXd& matrix) {
    return 2 * matrix.llt().matrixLLT().diagonal().array().log().sum();
  };
  const Eigen::Index size = information.rows();
  const Eigen::MatrixXd given_others = InverseOfDefinite(chain).topLeftCorner(size, size);
  return (information.cwiseProduct(chain.topLeftCorner(size, size)).sum() -
          static_cast<double>(size) + log_determinant(given_others) -
          log_determinant(information)) /
         2;
}

// Takes a small rotation about the IMU's axes to its part about the world's x and y.
Eigen::Matrix<double, kTiltSize, 3> TiltByRotation(const Block& pose) {
  return RotationOf(pose.data()).toRotationMatrix().topRows<kTiltSize>();
}

}  // namespace

Eigen::Matrix<double, 6, 2 * kPoseTangentSize> RelativePoseJacobian(const Block& from,
                                                                    const Block& to) {
  const Block::Values start = from.LinearizationPoint();
  const Block::Values end = to.LinearizationPoint();
  const Eigen::Matrix3d to_from_world = RotationOf(end.data()).conjugate().toRotationMatrix();
  const Eigen::Matrix3d swing = Skew(PositionOf(end.data()) - PositionOf(start.data()));
  const Eigen::Matrix3d zero = Eigen::Matrix3d::Zero();
  Eigen::Matrix<double, 6, 2 * kPoseTangentSize> jacobian;
  jacobian << -to_from_world, to_from_world * swing, to_from_world, zero,  //
      zero, -to_from_world, zero, to_from_world;
  return jacobian;
}

std::optional<RecoveredFactors> FactorRecovery::Recover(const Window& window,
                                                        const InverseDepthPrior& depth_prior) {
  const Frame& from = window.frames()[0];
  const Frame& to = window.frames()[1];
  if (from.id < chain_end_) return std::nullopt;
  if (from.id > chain_end_) chain_tilt_information_.setZero();
  const std::optional<Eigen::MatrixXd> chain = ChainCovariance(window, depth_prior);
  if (!chain) return std::nullopt;

  const Eigen::Matrix<double, 6, 6> relative = chain->block<6, 6>(kTiltSize, kTiltSize);
  const Eigen::Matrix2d added = Shortfall(chain_tilt_information_, chain->topLeftCorner<2, 2>());
  const Eigen::Matrix2d tilt_information = chain_tilt_information_ + added;
  Eigen::MatrixXd sparse = Eigen::MatrixXd::Zero(kRecoveredSize, kRecoveredSize);
  sparse.topLeftCorner<kTiltSize, kTiltSize>() = tilt_information;
  sparse.bottomRightCorner<6, 6>() = InverseOfDefinite(relative);
  const double divergence = Divergence(*chain, sparse);
  if (!std::isfinite(divergence)) return std::nullopt;

  // The next frame's tilt is this one's, blurred by the relative rotation.
  const Eigen::Matrix2d blur = TiltByRotation(to.pose) * relative.bottomRightCorner<3, 3>() *
                               TiltByRotation(to.pose).transpose();
  chain_tilt_information_ = (tilt_information.inverse() + blur).inverse();
  chain_end_ = to.id;
  return RecoveredFactors{
      .from_frame = from.id,
      .to_frame = to.id,
      .from = Transformed(OutputFromWindow(window), from.State()),
      .to = Transformed(OutputFromWindow(window), to.State()),
      .relative_information = sparse.bottomRightCorner<6, 6>(),
      .tilt_information = TiltByRotation(from.pose).transpose() * added * TiltByRotation(from.pose),
      .divergence = divergence};
}

}  // namespace marvio
