#include "marvio/tools/checks/run_checks.h"

#include "marvio/config/input_error.h"
#include "marvio/estimator/pipeline/fixed_feature_filter.h"

namespace marvio {

RunChecks::RunChecks(const RunInput& input)
    : input_(input),
      calibration_(input.calibration),
      first_camera_(std::in_place, input, calibration_, 0),
      stereo_(input.calibration.cameras),
      stereo_confirmed_(input.sequence.camera_count == 1) {}

void RunChecks::NoteWhatIsNotChecked(RunInput& input) {
  if (input.sequence.kind == FrameKind::kFeatures && input.sequence.camera_count == 2) {
    input.notes.emplace_back(kStereoCheckNeedsImages);
  }
}

void RunChecks::Add(const ReplayedFrame& frame) {
  if (frame.result.realigned) StartOver(frame.result);
  if (!stereo_confirmed_ && frame.result.keyframe) CheckStereo(frame);
  for (const std::string& warning : frame.result.warnings) {
    if (warning.ends_with(kAdviceOnAccelAxes)) {
      throw InputError("{}: {}", DescribeInput(input_), warning);
    }
    if (!blindness_ && warning.ends_with(kBlindedByFixedFeatures)) blindness_ = warning;
  }
  ++frames_;
  untracked_frames_ += blindness_ && frame.result.health != Health::kTracking ? 1 : 0;
  CheckCameras(frame);
}

void RunChecks::Finish() const {
  if (blindness_ && 2 * untracked_frames_ > frames_) {
    throw InputError("{}: {}", DescribeInput(input_), *blindness_);
  }
  first_camera_->Finish();
}

// Fixed features make the gyroscope look wrong, and a wrong gyroscope can make features look fixed.
void RunChecks::CheckCameras(const ReplayedFrame& frame) {
  try {
    first_camera_->Add(frame);
    if (second_camera_) second_camera_->Add(frame);
  } catch (const InputError& fault) {
    if (!blindness_) throw;
    throw InputError("{}. The likelier cause: {}", fault.what(), *blindness_);
  }
}

std::vector<std::string> RunChecks::Warnings() const {
  std::vector<std::string> warnings;
  if (second_camera_) {
    warnings.emplace_back(
        "few features of cam0 are found in cam1; check cam1's images and calibration");
  }
  if (first_camera_->lag() != 0) warnings.push_back(DescribeLag(first_camera_->lag()));
  return warnings;
}

void RunChecks::StartOver(const FrameResult& realigned) {
  calibration_.time_offset = realigned.time_offset;
  TurnCameras(realigned.imu_from_camera[0].linear(), calibration_);
  first_camera_.emplace(input_, calibration_, 0);
  if (second_camera_) second_camera_.emplace(input_, calibration_, 1);
}

void RunChecks::CheckStereo(const ReplayedFrame& frame) {
  StereoMatches seen;
  seen.Add(frame.result.observations);
  if (seen.features < 30 || frame.images[1].empty()) return;
  stereo_confirmed_ = seen.ConfirmsThePair();
  if (stereo_confirmed_) return second_camera_.reset();
  if (!second_camera_ && seen.Fraction() < 0.1) second_camera_.emplace(input_, calibration_, 1);

  if (swap_tries_left_ == 0 || frame.result.image_stamp < next_swap_try_) return;
  --swap_tries_left_;
  next_swap_try_ = frame.result.image_stamp + ToNanoseconds(1);
  stereo_.Try(frame.images);
  stereo_.ThrowIfSwapped(DescribeInput(input_));
}

}  // namespace marvio
