#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "marvio/estimator/input/imu_buffer.h"
#include "marvio/estimator/pipeline/estimator.h"

namespace marvio {

// What it takes to put a frame through an Estimator again.
struct KeptFrame {
  Nanoseconds image_stamp = 0;
  std::vector<FeatureObservation> features;
  bool keyframe = false;
  std::optional<Estimate> estimate;   // as it went out, or as last replayed
  std::vector<UserFactor> factors{};  // that came after it
};

// An Estimator with a better calibration, on its way through the frames that a former one has had.
// It keeps the world of the poses that were given out.
//
// That can be 10 s of keyframes, so it is spread over several frames.
// If no pose has gone out it only gathers them, and starts once it has taken over.
class Successor {
 public:
  // `frames` are those of `former` so far.
  Successor(const Calibration& calibration, const OdometryOptions& options, const Estimator& former,
            const std::deque<KeptFrame>& frames, const ImuBuffer& imu);

  [[nodiscard]] Estimator& estimator() { return estimator_; }

  // Whether little is left for TakeOver() to do.
  [[nodiscard]] bool is_ready() const { return calls_left_ == 0; }

  // Spends a frame's effort on the frames that were exposed before `time`.
  void CatchUp(const std::deque<KeptFrame>& frames, const ImuBuffer& imu, Nanoseconds time);

  // Goes through the rest of them, and replaces `former`. `frames` get the better poses, so that
  // another replay is tied to those. Returns the time of the last frame replayed.
  Nanoseconds TakeOver(std::deque<KeptFrame>& frames, const ImuBuffer& imu, Nanoseconds time,
                       Estimator& former);

 private:
  [[nodiscard]] std::size_t CountReplayed(const std::deque<KeptFrame>& frames) const;
  void Replay(const KeptFrame& frame, const std::deque<KeptFrame>& frames, const ImuBuffer& imu,
              Nanoseconds time);
  [[nodiscard]] std::optional<Estimate> GivenOutAt(Nanoseconds time,
                                                   const std::deque<KeptFrame>& frames,
                                                   const ImuBuffer& imu) const;

  Estimator estimator_;
  const Estimator* former_;
  Nanoseconds lead_;                       // as long as a start may take
  Nanoseconds begin_;                      // earlier frames are passed over
  std::optional<Nanoseconds> first_pose_;  // of the former's, until this one has given its own
  std::optional<Nanoseconds> last_time_;   // of the last frame replayed
  std::deque<KeptFrame> replayed_;
  // Of CatchUp(). The IMU alone carries the poses meanwhile, so it must end even if starts fail.
  int calls_left_ = 40;
};

}  // namespace marvio
