#pragma once

#include <memory>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/estimator/calibration/gross_errors.h"
#include "marvio/estimator/options.h"
#include "marvio/estimator/window/block_kinds.h"
#include "marvio/factors/imu/preintegration.h"
#include "marvio/factors/vision/camera_pose.h"
#include "marvio/marginalization/prior.h"

namespace marvio {

// The calibration as parameter blocks, and what was known of them beforehand. The blocks never
// leave the window, and never take first-estimate Jacobians (Chen, Geneva, Peng, Lee and Huang,
// IROS 2023). It is a value, and cheap to copy.
//
// A calibration is usually good and now and then badly wrong. So it is held twice: loosely by
// WideRows() in the start prior, and at its stated sigmas by TightFactor(), which lets go of what
// the data contradict. That factor stays in the window, since nothing in the prior can be let go.
class CalibrationStates {
 public:
  CalibrationStates(const Calibration& given, const OnlineCalibrationOptions& options);

  // All blocks in the order of their ids, with those that are not estimated as constants.
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const Block& BlockOf(BlockId id) const;
  [[nodiscard]] BlockLookup Lookup() const;
  // The columns of those that are estimated.
  [[nodiscard]] const Layout& layout() const;

  [[nodiscard]] int camera_count() const;
  // The camera's model, to project with its block of intrinsics.
  [[nodiscard]] const Camera& lens(int camera) const;
  // In the order of CameraBlock.
  [[nodiscard]] static std::array<BlockId, kCameraBlockCount> CameraBlockIds(int camera);
  [[nodiscard]] CameraParameters ParametersOf(int camera) const;
  [[nodiscard]] const double* extrinsics(int camera) const {
    return BlockOf({kExtrinsicsBlock, camera}).data();
  }
  [[nodiscard]] ImuScale imu_scale() const;
  // For a frame with this FrameTiming::age and FrameTiming::jitter.
  [[nodiscard]] double TimeOffsetAt(double age, double jitter = 0) const;

  // The given calibration with the estimates in it.
  [[nodiscard]] Calibration Current() const;

  // One entry for each column of layout(). `covariance` is in that layout.
  [[nodiscard]] std::vector<CalibrationParameter> Parameters(
      const Eigen::MatrixXd& covariance) const;

  // Over increments to the present values. Both are empty if nothing is estimated.
  [[nodiscard]] SquareRoot WideRows() const;
  [[nodiscard]] const std::optional<Factor>& TightFactor() const { return tight_factor_; }

  // Moves the values by errors of these many sigmas, one for each column of layout().
  void AddErrors(const Eigen::VectorXd& sigmas);

  // Takes from TightFactor() an error that the data alone show to be gross, as their posterior
  // `covariance` tells; see GrossErrors.
  void ReleaseGrossErrors(const Eigen::MatrixXd& covariance, double persistence);
  // Whether the calibration is about to change by much, or just has.
  [[nodiscard]] bool is_in_doubt() const { return gross_errors_.is_deciding(); }

  // The time offset may have changed by `sigma` seconds.
  void LoosenTimeOffset(double sigma);

  // For a restart: from now on the present values count as known beforehand, with this covariance.
  // It is widened a little, since whatever caused the restart may have touched them already.
  void Remember(const Eigen::MatrixXd& covariance);

  // Makes Parameters() tell the changes from what `former` was given.
  void ReportLike(const CalibrationStates& former) { reported_ = former.reported_; }

 private:
  struct Given;

  void SetBelief(const Eigen::MatrixXd& errors);
  void MakeTightFactor();

  std::shared_ptr<const Given> given_;
  std::shared_ptr<const Given> reported_;  // as given
  std::vector<Block> blocks_;
  std::shared_ptr<const Prior> belief_;
  GrossErrors gross_errors_;  // one for each of its rows
  std::optional<Factor> tight_factor_;
};

}  // namespace marvio
