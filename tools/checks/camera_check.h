#pragma once

#include <optional>
#include <string>

#include "marvio/tools/checks/diagnosis.h"
#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/run/replay.h"

namespace marvio {

// Compares one camera's tracks with the IMU while a run goes on: its rotation, clock and lens.
//
// Sound data costs next to nothing: the estimator's own tracks clear each of them, and the check
// ends. Those tracks follow the gyroscope, so against it they can only raise a suspicion. The
// images are then tracked a second time without it, and that decides. The second camera has no
// tracks of its own, so its check begins there. A recording's own tracks owe nothing to this
// calibration, so the second look takes more of them in place of images.
class CameraCheck {
 public:
  // `input` must outlive the check. `calibration` is the input's, or what the run has found for it.
  CameraCheck(const RunInput& input, const Calibration& calibration, int camera);

  // Throws InputError with the likely cause as soon as the frames so far show one.
  void Add(const ReplayedFrame& frame);

  // Throws it for a fault that came too near the end for a second look.
  void Finish() const;

  // The offset of the clocks in seconds, if one was found that is large, but too small to refuse.
  // Otherwise zero.
  [[nodiscard]] double lag() const { return lag_; }

 private:
  [[nodiscard]] bool LosesTracks() const;
  void RestartLog(bool suspicious);
  void Judge();
  void ExamineLens(CameraFindings& findings, const GyroAlignment& gyro);
  [[noreturn]] void Refuse(const std::string& fault) const;

  const RunInput& input_;
  int camera_;
  RigCamera rig_camera_;
  Unknowns unknowns_;
  ImuRecord imu_;
  std::optional<TurnLog> log_;  // empty once the check has ended
  bool suspicious_ = false;
  bool lens_accused_ = false;  // by an earlier log
  std::optional<std::string> unconfirmed_fault_;
  double lag_ = 0;

  // The log's attempts at which these are next due.
  int next_judgement_ = 0;
  int next_lens_fit_ = 0;

  // Whether each has been measured well enough to know that it is not at fault.
  bool gyro_cleared_ = false;
  bool lens_cleared_ = false;
  int logs_after_clearing_ = 0;
};

}  // namespace marvio
