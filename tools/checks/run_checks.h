#pragma once

#include <optional>
#include <string>
#include <vector>

#include "marvio/tools/checks/camera_check.h"
#include "marvio/tools/checks/stereo_check.h"

namespace marvio {

// The checks that need images, made while a run goes on. Each ends once the data confirms it.
class RunChecks {
 public:
  // `input` must outlive the checks.
  explicit RunChecks(const RunInput& input);

  // Adds to the input's notes if its frames do not allow every check.
  static void NoteWhatIsNotChecked(RunInput& input);

  // These throw InputError with the likely cause of a fault.
  void Add(const ReplayedFrame& frame);
  void Finish() const;

  // What is wrong, but did not stop the run.
  [[nodiscard]] std::vector<std::string> Warnings() const;

 private:
  void CheckCameras(const ReplayedFrame& frame);
  void StartOver(const FrameResult& realigned);
  void CheckStereo(const ReplayedFrame& frame);

  const RunInput& input_;
  Calibration calibration_;  // with the time offset and the rotation that the run has found
  std::optional<CameraCheck> first_camera_;   // never empty
  std::optional<CameraCheck> second_camera_;  // stereo matches vouch for it, if there are any
  StereoCheck stereo_;
  bool stereo_confirmed_;
  std::optional<std::string> blindness_;  // the run's warning of features fixed in the image
  int frames_ = 0;
  int untracked_frames_ = 0;  // since that warning
  int swap_tries_left_ = 10;
  Nanoseconds next_swap_try_ = 0;
};

}  // namespace marvio
