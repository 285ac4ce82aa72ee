#pragma once

#include <optional>

#include "marvio/tools/checks/stereo_check.h"
#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/datasets/replay.h"

namespace marvio {

// The checks that need images, made while a run goes on.
//
// Sound data costs next to nothing: the estimator's own tracks confirm it, and the checks end.
// Those tracks rest on the calibration, so they can only raise a suspicion. The images are then
// tracked a second time without it, and that decides.
class RunChecks {
 public:
  // `input` must outlive the checks.
  explicit RunChecks(const RunInput& input);

  // Throws InputError with the likely cause as soon as the frames so far show one.
  void Add(const ReplayedFrame& frame);

  // Throws it for a fault that came too near the end for a second look.
  void Finish() const;

 private:
  void CheckRotation(const ReplayedFrame& frame);
  void CheckStereo(const ReplayedFrame& frame);
  void RestartLog(bool suspicious);

  const RunInput& input_;
  GyroComparison gyro_;
  std::optional<TurnLog> log_;  // empty once the rotation is confirmed
  bool suspicious_ = false;
  std::optional<std::string> unconfirmed_fault_;
  std::size_t turns_compared_ = 0;

  StereoCheck stereo_;
  int stereo_tries_left_;
  Nanoseconds next_stereo_try_ = 0;
};

}  // namespace marvio
