#include "marvio/tools/checks/run_checks.h"

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// After this many without a verdict, the log starts again from the estimator's tracks.
constexpr int kMostStretches = 150;
constexpr std::size_t kTurnsOfASecondLook = 16;

}  // namespace

RunChecks::RunChecks(const RunInput& input)
    : input_(input),
      gyro_(input.sequence.imu, input.calibration),
      stereo_(input.calibration.cameras),
      stereo_tries_left_(input.sequence.camera_count == 2 ? 10 : 0) {
  RestartLog(false);
}

void RunChecks::Add(const ReplayedFrame& frame) {
  if (stereo_tries_left_ > 0) CheckStereo(frame);
  if (log_) CheckRotation(frame);
}

void RunChecks::Finish() const {
  if (unconfirmed_fault_) throw InputError("{}: {}", DescribeInput(input_), *unconfirmed_fault_);
}

void RunChecks::RestartLog(bool suspicious) {
  log_.emplace(gyro_, input_.calibration.cameras[0]);
  suspicious_ = suspicious;
  turns_compared_ = 0;
}

void RunChecks::CheckRotation(const ReplayedFrame& frame) {
  if (suspicious_) {
    log_->AddImage(frame.result.image_stamp, frame.images[0]);
  } else if (!frame.result.at_rest) {
    log_->AddObservations(frame.result.image_stamp, frame.result.observations);
  }
  const std::size_t turns = log_->turns().size();
  const std::size_t lost = log_->stretches() - turns;
  if (!suspicious_ && lost >= 2 && 4 * lost > turns) return RestartLog(true);
  if (log_->stretches() > kMostStretches) return RestartLog(false);
  if (turns < turns_compared_ + std::max<std::size_t>(4, turns_compared_ / 4)) return;

  turns_compared_ = turns;
  const GyroAgreement agreement = gyro_.Compare(log_->turns());
  if (turns >= kTurnsOfASecondLook) unconfirmed_fault_.reset();
  if (agreement.Confirmed()) return log_.reset();
  const std::optional<std::string> fault = agreement.Fault();
  if (fault && suspicious_) throw InputError("{}: {}", DescribeInput(input_), *fault);
  if (suspicious_ || !agreement.Suspect()) return;
  unconfirmed_fault_ = fault;
  RestartLog(true);
}

void RunChecks::CheckStereo(const ReplayedFrame& frame) {
  const FrameResult& result = frame.result;
  if (!result.keyframe || result.image_stamp < next_stereo_try_) return;
  StereoMatches seen;
  seen.Add(result.observations);
  if (seen.features < 30 || frame.images[1].empty()) return;
  if (seen.Fraction() > 0.3) {
    stereo_tries_left_ = 0;
    return;
  }
  --stereo_tries_left_;
  next_stereo_try_ = result.image_stamp + ToNanoseconds(1);
  stereo_.Try(frame.images);
  stereo_.ThrowIfSwapped(DescribeInput(input_));
}

}  // namespace marvio
