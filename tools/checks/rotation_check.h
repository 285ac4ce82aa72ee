#pragma once

#include <optional>
#include <string>

#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/recordings/replay.h"

namespace marvio {

// Compares one camera's turns with the gyroscope's while a run goes on.
//
// Sound data costs next to nothing: the estimator's own tracks confirm it, and the check ends.
// Those tracks rest on the calibration, so they can only raise a suspicion. The images are then
// tracked a second time without it, and that decides. The second camera has no tracks of its own,
// so its check begins there.
class RotationCheck {
 public:
  // `input` must outlive the check.
  RotationCheck(const RunInput& input, int camera);

  // Throws InputError with the likely cause as soon as the frames so far show one.
  void Add(const ReplayedFrame& frame);

  // Throws it for a fault that came too near the end for a second look.
  void Finish() const;

 private:
  void RestartLog(bool suspicious);
  void Judge();

  const RunInput& input_;
  int camera_;
  GyroComparison gyro_;
  std::optional<TurnLog> log_;  // empty once the check has ended
  bool suspicious_ = false;
  std::optional<std::string> unconfirmed_fault_;
  std::size_t turns_compared_ = 0;
};

}  // namespace marvio
