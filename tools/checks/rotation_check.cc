#include "marvio/tools/checks/rotation_check.h"

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// After this many without a verdict, the log starts again from the estimator's tracks.
constexpr int kMostStretches = 150;
constexpr std::size_t kTurnsOfASecondLook = 16;

}  // namespace

RotationCheck::RotationCheck(const RunInput& input, int camera)
    : input_(input), camera_(camera), gyro_(input.sequence.imu, input.calibration, camera) {
  RestartLog(camera != 0);
}

void RotationCheck::Add(const ReplayedFrame& frame) {
  if (!log_) return;
  if (suspicious_) {
    log_->AddImage(frame.result.image_stamp, frame.images[camera_]);
  } else if (!frame.result.at_rest) {
    log_->AddObservations(frame.result.image_stamp, frame.result.observations);
  }
  const std::size_t turns = log_->turns().size();
  const std::size_t lost = log_->stretches() - turns;
  if (!suspicious_ && lost >= 2 && 4 * lost > turns) return RestartLog(true);
  if (log_->stretches() > kMostStretches) return camera_ == 0 ? RestartLog(false) : log_.reset();
  if (turns >= turns_compared_ + std::max<std::size_t>(4, turns_compared_ / 4)) Judge();
}

void RotationCheck::Finish() const {
  if (unconfirmed_fault_) throw InputError("{}: {}", DescribeInput(input_), *unconfirmed_fault_);
}

void RotationCheck::RestartLog(bool suspicious) {
  log_.emplace(gyro_, input_.calibration.cameras[camera_]);
  suspicious_ = suspicious;
  turns_compared_ = 0;
}

void RotationCheck::Judge() {
  turns_compared_ = log_->turns().size();
  if (turns_compared_ >= kTurnsOfASecondLook) unconfirmed_fault_.reset();
  const GyroAgreement agreement = gyro_.Compare(log_->turns());
  if (agreement.Confirmed()) return log_.reset();
  const std::optional<std::string> fault = agreement.Fault();
  if (fault && suspicious_) throw InputError("{}: {}", DescribeInput(input_), *fault);
  if (suspicious_ || !agreement.Suspect()) return;
  unconfirmed_fault_ = fault;
  RestartLog(true);
}

}  // namespace marvio
