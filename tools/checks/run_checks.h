#pragma once

#include <optional>

#include "marvio/tools/checks/rotation_check.h"
#include "marvio/tools/checks/stereo_check.h"

namespace marvio {

// The checks that need images, made while a run goes on. Each ends once the data confirms it.
class RunChecks {
 public:
  // `input` must outlive the checks.
  explicit RunChecks(const RunInput& input);

  // These throw InputError with the likely cause of a fault.
  void Add(const ReplayedFrame& frame);
  void Finish() const { first_camera_.Finish(); }

  // Whether the second camera has been tried, and has had next to no matches.
  [[nodiscard]] bool stereo_is_idle() const { return second_camera_.has_value(); }

 private:
  void CheckStereo(const ReplayedFrame& frame);

  const RunInput& input_;
  RotationCheck first_camera_;
  std::optional<RotationCheck> second_camera_;  // stereo matches vouch for it, if there are any
  StereoCheck stereo_;
  bool stereo_confirmed_;
  int swap_tries_left_ = 10;
  Nanoseconds next_swap_try_ = 0;
};

}  // namespace marvio
