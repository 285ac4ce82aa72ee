#include "marvio/estimator/initialization/start_prior.h"

#include <ceres/loss_function.h>

#include <Eigen/Cholesky>

#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

Block ExtrinsicsBlock(int camera, const Calibration& calibration) {
  const Eigen::Isometry3d& mount = calibration.cameras[camera].imu_from_camera;
  return {{kExtrinsicsBlock, camera},
          PackPose(mount.translation(), Eigen::Quaterniond(mount.linear()).normalized()),
          0,
          ThePoseManifold()};
}

// Builds linear rows, a few at a time.
class RowWriter {
 public:
  struct Term {
    BlockId block;
    int column;
    Eigen::MatrixXd jacobian;
  };

  explicit RowWriter(const Layout& layout) : root_{layout, {}, {}} {}

  // Adds (error + sum of the terms) / sigma, unless a block of theirs is constant.
  void Add(const Eigen::VectorXd& error, double sigma, const std::vector<Term>& terms) {
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(error.size(), root_.layout.dimension());
    for (const Term& term : terms) {
      const Layout::Slot* slot = root_.layout.Find(term.block);
      if (slot == nullptr) return;
      rows.middleCols(slot->offset + term.column, term.jacobian.cols()) = term.jacobian;
    }
    root_.jacobian.conservativeResize(root_.residual.size() + error.size(), rows.cols());
    root_.residual.conservativeResize(root_.jacobian.rows());
    root_.jacobian.bottomRows(error.size()) = rows / sigma;
    root_.residual.tail(error.size()) = error / sigma;
  }

  [[nodiscard]] const SquareRoot& root() const { return root_; }

 private:
  SquareRoot root_;
};

Eigen::MatrixXd Identity(int size) { return Eigen::MatrixXd::Identity(size, size); }

void AddAnchor(const Window& window, const Anchor& anchor, RowWriter& rows) {
  const Block& pose = window.FrameOf(anchor.frame).pose;
  const Eigen::Matrix4d whitener =
      anchor.covariance.llt().matrixL().solve(Eigen::Matrix4d::Identity());
  Eigen::Matrix4d by_origin = -Eigen::Matrix4d::Identity();
  by_origin.topRightCorner<3, 1>() =
      (PositionOf(pose.data()) - PositionOf(window.origin.data())).cross(Eigen::Vector3d::UnitZ());
  rows.Add(Eigen::Vector4d::Zero(), 1,
           {{pose.id(), kPosition, whitener.leftCols<3>()},
            {pose.id(), kRotation + 2, whitener.rightCols<1>()},
            {kOriginId, 0, whitener * by_origin}});
}

void AddExtrinsics(const Window& window, const Calibration& calibration,
                   const OnlineCalibrationOptions& options, RowWriter& rows) {
  const auto error_of = [&](int camera) {
    Eigen::Matrix<double, kPoseTangentSize, 1> error;
    ExtrinsicsBlock(camera, calibration)
        .DifferenceTo(window.extrinsics[camera].data(), error.data());
    return error;
  };
  const BlockId left = window.extrinsics[0].id();
  rows.Add(error_of(0).head<3>(), options.position_sigma, {{left, kPosition, Identity(3)}});
  rows.Add(error_of(0).tail<3>(), options.rotation_sigma, {{left, kRotation, Identity(3)}});
  if (window.extrinsics.size() < 2) return;

  // A stereo pair is known far better in itself than on the IMU, so it moves as one body.
  const BlockId right = window.extrinsics[1].id();
  const Eigen::Matrix3d swing = Skew(calibration.cameras[1].imu_from_camera.translation() -
                                     calibration.cameras[0].imu_from_camera.translation());
  const Eigen::Matrix<double, kPoseTangentSize, 1> apart = error_of(1) - error_of(0);
  rows.Add(
      apart.head<3>() + swing * error_of(0).tail<3>(), options.stereo_position_sigma,
      {{right, kPosition, Identity(3)}, {left, kPosition, -Identity(3)}, {left, kRotation, swing}});
  rows.Add(apart.tail<3>(), options.stereo_rotation_sigma,
           {{right, kRotation, Identity(3)}, {left, kRotation, -Identity(3)}});
}

}  // namespace

Anchor AnchorWithin(FrameId frame, const Eigen::Matrix<double, 6, 6>& covariance) {
  Anchor anchor{frame};
  anchor.covariance += covariance(kGaugeRows, kGaugeRows);
  return anchor;
}

Window EmptyWindow(const Calibration& calibration, const OdometryOptions& options) {
  Window window;
  window.origin = Block(kOriginId, std::array<double, kGaugeSize>{}, 0);
  window.time_offset = Block({kTimeOffsetBlock, 0}, std::array{calibration.time_offset}, 0);
  window.time_offset.set_constant(!options.online_calibration.time_offset);
  for (int camera = 0; camera < std::ssize(calibration.cameras); ++camera) {
    window.extrinsics.push_back(ExtrinsicsBlock(camera, calibration));
    window.extrinsics.back().set_constant(!options.online_calibration.extrinsics);
  }
  window.vision_loss = std::make_shared<ceres::CauchyLoss>(options.vision.robust_scale);
  window.typical_inverse_depth = 1 / options.vision.scene_depth;
  return window;
}

void SetStartPrior(Window& window, const Anchor& anchor, const Calibration& calibration,
                   const OdometryOptions& options) {
  const Frame& oldest = window.frames.front();
  std::vector<BlockId> ids = {
      kOriginId, {kPoseBlock, anchor.frame}, oldest.motion.id(), window.time_offset.id()};
  for (const Block& extrinsics : window.extrinsics) ids.push_back(extrinsics.id());
  RowWriter rows(Layout(ids, window.Lookup()));

  AddAnchor(window, anchor, rows);
  rows.Add(oldest.State().gyro_bias, options.start.gyro_bias_sigma,
           {{oldest.motion.id(), kGyroBias - kVelocity, Identity(3)}});
  rows.Add(oldest.State().accel_bias, options.start.accel_bias_sigma,
           {{oldest.motion.id(), kAccelBias - kVelocity, Identity(3)}});
  rows.Add(Eigen::VectorXd::Constant(1, *window.time_offset.data() - calibration.time_offset),
           options.online_calibration.time_offset_sigma,
           {{window.time_offset.id(), 0, Identity(1)}});
  AddExtrinsics(window, calibration, options.online_calibration, rows);
  window.prior = std::make_shared<Prior>(rows.root(), window.Lookup());
  window.absorbed.clear();
}

}  // namespace marvio
