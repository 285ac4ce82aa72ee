#pragma once

#include <vector>

#include "marvio/estimator/window/inverse_depth_prior.h"
#include "marvio/estimator/window/window.h"

namespace marvio {

// The normal equations of many reprojections at once: the faster form of adding one
// ReprojectionFactor for each observation. A frame's camera pose and its Jacobians are computed
// once, and a landmark outside the prior is eliminated as soon as it is complete.
//
// It writes the lower triangle of a system that must hold every pose and calibration block.
class ReprojectionLinearizer {
 public:
  ReprojectionLinearizer(const Window& window, const InverseDepthPrior& pull, Information& system);

  // Adds a landmark's observations. It is eliminated unless it has columns in the system.
  // Returns their chi-square, before the robust weight.
  double Add(const Landmark& landmark);

  // Completes the system. Returns the robust cost, at the eliminated landmarks' best position.
  double Finish();

  // Moves the eliminated landmarks, given the step of all blocks of the system.
  void MoveLandmarks(const Eigen::VectorXd& step, double fraction, Window& window) const;

 private:
  using Vector6d = Eigen::Matrix<double, 6, 1>;
  using Matrix6d = Eigen::Matrix<double, 6, 6>;
  using Coupling = Eigen::Ref<Eigen::Matrix<double, Eigen::Dynamic, kLandmarkSize>>;

  // What it takes to find an eliminated landmark's step from that of the other blocks.
  struct Eliminated {
    LandmarkId id = 0;
    Eigen::Matrix3d inverse_root;  // inverse of the Cholesky factor of its own 3 x 3 block
    Eigen::Vector3d gradient;      // after multiplying by that
  };

  // One view's share of the system. Columns count from the first pose's; negative is constant.
  struct ViewTerms {
    int pose_column = 0;
    int extrinsics_column = -1;
    bool pinned = false;
    Matrix6d hessian = Matrix6d::Zero();
    Vector6d gradient = Vector6d::Zero();
  };

  struct LandmarkTerms {
    Eigen::Matrix3d hessian = Eigen::Matrix3d::Zero();
    Eigen::Vector3d gradient = Eigen::Vector3d::Zero();
  };

  double Linearize(const Landmark& landmark, LandmarkTerms& terms, Coupling& coupling);
  void AddInverseDepthPrior(const Landmark& landmark, LandmarkTerms& terms, Coupling& coupling);
  template <int Rows>
  void Accumulate(int view, const ProjectionJacobian<Rows>& jacobian,
                  const Eigen::Matrix<double, Rows, 1>& error, double squared_weight,
                  LandmarkTerms& terms, Coupling& coupling);
  void AddViewTerms(const CameraPose& view, const ViewTerms& terms);

  const Window& window_;
  InverseDepthPrior pull_;
  Information& system_;
  CameraPoses current_;
  CameraPoses first_;
  int first_column_;  // of the first pose; all that a view depends on comes after it
  int columns_;
  int time_offset_column_;
  std::vector<ViewTerms> views_;
  std::vector<Eliminated> eliminated_;
  Eigen::MatrixXd couplings_;  // H_xl times inverse_root', three columns for each of those
  double cost_ = 0;
};

}  // namespace marvio
