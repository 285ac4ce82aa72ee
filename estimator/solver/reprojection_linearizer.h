#pragma once

#include <vector>

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/inverse_depth_prior.h"

namespace marvio {

// The normal equations of many reprojections at once. It gives what one ReprojectionFactor for each
// observation would, but faster: a camera's pose and its Jacobian are computed once for all that it
// sees, and a landmark outside the prior is eliminated as soon as it is complete.
//
// It writes the lower triangle of a system that must hold the cameras' calibration, and the pose of
// every frame whose observations are added.
class ReprojectionLinearizer {
 public:
  ReprojectionLinearizer(const Window& window, const InverseDepthPrior& depth_prior,
                         Information& system);

  // Adds a landmark's observations. It is eliminated unless it has columns in the system.
  // Returns their chi-square, before the robust weight.
  double Add(const Landmark& landmark);

  // Completes the system.
  void Finish();

  // The robust cost of all that was added, at the present values.
  [[nodiscard]] double cost() const { return cost_; }

  // Moves the eliminated landmarks by `fraction` of their best step, given the step of the blocks
  // from the first pose on.
  void MoveLandmarks(const Eigen::Ref<const Eigen::VectorXd>& step, double fraction,
                     Window& window) const;

 private:
  // An observation depends on its frame's pose and on its camera's calibration.
  static constexpr int kCalibrationSize = kMountTangentSize + kImagingSize;
  // Its Jacobian by the camera's pose and the imaging, and its error beside them. The products of
  // such rows hold the gradient as well as the Hessian.
  static constexpr int kRowSize = 6 + kImagingSize + 1;
  using Products = Eigen::Matrix<double, kRowSize, kRowSize>;
  using Coupling = Eigen::Ref<Eigen::Matrix<double, Eigen::Dynamic, kLandmarkSize>>;

  // What it takes to find an eliminated landmark's step from that of the other blocks.
  struct Eliminated {
    LandmarkId id = 0;
    Eigen::Matrix3d inverse_root;  // inverse of the Cholesky factor of its own 3 x 3 block
    Eigen::Vector3d gradient;      // after multiplying by that
  };

  // The share of the system that belongs to one camera at one frame.
  struct ImageTerms {
    int pose_column = -1;  // counts from the first pose's
    int camera = 0;
    bool is_seen = false;
    Products products = Products::Zero();
  };

  struct LandmarkTerms {
    Eigen::Matrix3d hessian = Eigen::Matrix3d::Zero();
    Eigen::Vector3d gradient = Eigen::Vector3d::Zero();
  };

  double Linearize(const Landmark& landmark, LandmarkTerms& terms, Coupling& coupling);
  void AddInverseDepthPrior(const Landmark& landmark, LandmarkTerms& terms, Coupling& coupling);
  void AddImageTerms(const CameraPose& pose, const ImageTerms& terms);

  const Window& window_;
  InverseDepthPrior depth_prior_;
  Information& system_;
  CameraPoses current_;
  CameraPoses first_;
  // The columns that a reprojection can touch besides its landmark's: poses and cameras.
  int first_column_;
  int columns_;
  // For each camera, where the columns of its calibration lie among those.
  std::vector<std::vector<Layout::Run>> calibration_runs_;
  std::vector<ImageTerms> images_;
  std::vector<Eliminated> eliminated_;
  Eigen::MatrixXd couplings_;  // H_xl times inverse_root', three columns for each of those
  double cost_ = 0;
};

}  // namespace marvio
