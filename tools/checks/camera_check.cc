#include "marvio/tools/checks/camera_check.h"

#include <algorithm>
#include <utility>

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// After this many without a verdict, the log starts again from the estimator's tracks.
constexpr int kMostStretches = 150;
constexpr std::size_t kTurnsOfASecondLook = 16;
constexpr int kStretchesOfALensFit = 24;
// Once the gyroscope is cleared, the lens has this many logs to show a fault: about two minutes.
constexpr int kLogsAfterClearing = 4;
// Common drivers leave offsets a little beyond kLagLimit, and even a run that does not search for
// the offset gets by with them.
constexpr double kLagLimitOfARun = 0.065;

bool IsNarrowlyAtFault(const LensFit& lens) {
  constexpr double kPlain = 8;  // sigmas
  return ExceedsLimit(lens, kLensSigmas) && !ExceedsLimit(lens, kPlain);
}

}  // namespace

CameraCheck::CameraCheck(const RunInput& input, const Calibration& calibration, int camera)
    : input_(input),
      camera_(camera),
      rig_camera_(calibration.cameras[camera]),
      unknowns_(UnknownsOf(input.calibration, input.config.odometry.online_calibration)),
      imu_(input.sequence.imu, calibration.time_offset, calibration.imu_intrinsics) {
  RestartLog(camera != 0);
}

void CameraCheck::Add(const ReplayedFrame& frame) {
  if (!log_) return;
  if (gyro_cleared_) log_->TrustGyro();
  if (suspicious_ && input_.sequence.kind == FrameKind::kImages) {
    log_->AddImage(frame.result.image_stamp, frame.images[camera_]);
  } else if (!frame.result.at_rest) {
    log_->AddObservations(frame.result.image_stamp, frame.result.observations);
  }
  if (!suspicious_ && LosesTracks()) return RestartLog(true);
  if (log_->attempts() >= next_judgement_) Judge();
  if (log_ && log_->attempts() >= kMostStretches) {
    if (gyro_cleared_) ++logs_after_clearing_;
    return camera_ == 0 && logs_after_clearing_ < kLogsAfterClearing ? RestartLog(false)
                                                                     : log_.reset();
  }
}

void CameraCheck::Finish() const {
  if (unconfirmed_fault_) Refuse(*unconfirmed_fault_);
}

// A few lost stretches hint at a wrong gyroscope. Once that is cleared, they matter only if they
// leave too little for the lens.
bool CameraCheck::LosesTracks() const {
  const int turns = static_cast<int>(log_->turns().size());
  const int lost = log_->attempts() - turns;
  return gyro_cleared_ ? lost >= kFewestTurns && lost > turns : lost >= 2 && 4 * lost > turns;
}

void CameraCheck::RestartLog(bool suspicious) {
  log_.emplace(imu_, rig_camera_);
  suspicious_ = suspicious;
  next_judgement_ = kFewestTurns;
  next_lens_fit_ = kStretchesOfALensFit;
}

void CameraCheck::Judge() {
  next_judgement_ = std::min(log_->attempts() + std::max(4, log_->attempts() / 4), kMostStretches);
  if (log_->turns().size() >= kTurnsOfASecondLook) unconfirmed_fault_.reset();
  const Eigen::Isometry3d& calibrated = rig_camera_.imu_from_camera;
  CameraFindings findings{camera_, CompareWithGyro(log_->turns(), imu_, calibrated.linear())};
  const GyroAlignment gyro(imu_, findings.gyro, calibrated);

  // A wrong lens makes the gyroscope look wrong, so it is examined before that is blamed.
  const bool gyro_seems_wrong =
      FirstFault(Diagnose(findings, kLagLimitOfARun, unknowns_)).has_value();
  if (gyro_seems_wrong || (!lens_cleared_ && log_->attempts() >= next_lens_fit_)) {
    ExamineLens(findings, gyro);
  }
  const std::optional<std::string> fault =
      FirstFault(Diagnose(findings, kLagLimitOfARun, unknowns_));
  if (!suspicious_ && !findings.fits_as_calibrated &&
      (gyro_seems_wrong || findings.gyro.IsUnexplained())) {
    unconfirmed_fault_ = fault;
    return RestartLog(true);
  }
  // Each fit is another chance to err, and on a motorway a few stretches can agree on a wrong lens.
  // So one that is not plainly wrong must be found so again, from other stretches.
  if (fault && IsNarrowlyAtFault(findings.lens) && !std::exchange(lens_accused_, true)) {
    return RestartLog(false);
  }
  if (fault) Refuse(*fault);
  if (findings.gyro.LagIsKnown()) {
    lag_ = findings.gyro.LagExceeds(kLagLimit / 2) ? findings.gyro.lag : 0;
  }

  const bool was_cleared = gyro_cleared_;
  gyro_cleared_ |= findings.gyro.RotationIsRight() && findings.gyro.LagIsKnown();
  if (gyro_cleared_ && lens_cleared_) return log_.reset();
  // The second look costs as much as the run's own tracking, so it ends as soon as it can.
  if (suspicious_ && camera_ == 0 && gyro_cleared_ && !was_cleared) RestartLog(false);
}

void CameraCheck::ExamineLens(CameraFindings& findings, const GyroAlignment& gyro) {
  next_lens_fit_ = 2 * log_->attempts();
  const std::size_t most = std::max(kStretchesOfALensFit, log_->attempts() / 3);
  const LensFit& lens = findings.lens =
      FitLens(log_->stretches(), gyro, rig_camera_.intrinsics, most);
  if (FirstFault(Diagnose(findings, kLagLimitOfARun, unknowns_))) {
    findings.fits_as_calibrated =
        FitsAsCalibrated(log_->stretches(), gyro, most, lens, imu_, rig_camera_);
  }
  lens_cleared_ = lens.fits && lens.error + 2 * lens.error_sigma < kLensLimit;
}

void CameraCheck::Refuse(const std::string& fault) const {
  throw InputError("{}: {}", DescribeInput(input_), fault);
}

}  // namespace marvio
