#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "marvio/estimator/calibration/alignment/alignment_search.h"
#include "marvio/estimator/pipeline/successor.h"

namespace marvio {

// Mends a time offset or a camera rotation that is too far out for the window. While an
// AlignmentSearch goes on, it keeps the recent frames. When that finds a better calibration, a
// Successor goes through them again and takes over, in the same world frame. Once the calibration
// is confirmed, it does nothing more.
class Realigner {
 public:
  Realigner(const Calibration& given, const OdometryOptions& options);

  // Takes note of a frame and of what the estimator made of it. While the calibration is suspected,
  // it marks the pose as provisional, and holds back the news of a restart that a replay may undo.
  void Review(const FrameInput& input, const ImuBuffer& imu, FrameResult& result);

  // After Review() of the frame at `time`. While there is a successor, it gives that the frame's
  // effort, which `estimator` then goes without.
  void PrepareReplay(const ImuBuffer& imu, Nanoseconds time, Estimator& estimator);

  // Of a factor that the estimator has accepted, and of the other sensors' measurements.
  void Keep(const UserFactor& factor);
  void Forward(const auto& measured) {
    if (successor_) successor_->estimator().Add(measured);
  }

  // The time offset with which the next frame is to be taken, if Replay() must come before it.
  [[nodiscard]] std::optional<double> PendingOffset() const;

  // Replaces `estimator`, and tells of it in `result`, which is that of the next frame, at `time`.
  // Returns the time of the last frame replayed.
  Nanoseconds Replay(const ImuBuffer& imu, Nanoseconds time, Estimator& estimator,
                     FrameResult& result);

  // What to tell a tracker that has the given calibration, when the IMU has turned by `turn`.
  [[nodiscard]] Eigen::Quaterniond Guide(const Eigen::Quaterniond& turn) const;

  [[nodiscard]] bool suspected() const {
    return search_ && (!pending_.empty() || search_->suspected());
  }
  // Whether the turns speak against calibration(), or its rotation is a mere placeholder.
  [[nodiscard]] bool IsUnfounded() const {
    return suspected() || (search_ && search_->is_guessing());
  }
  [[nodiscard]] const Calibration& calibration() const { return calibration_; }
  // Whether tracks that the estimator rejects may well be right.
  [[nodiscard]] bool MayMisjudgeTracks() const {
    return suspected() || (search_ && found_from_given_);
  }
  [[nodiscard]] Nanoseconds NeedsImuFrom(Nanoseconds time) const {
    return search_ ? AlignmentSearch::NeedsImuFrom(time) : time;
  }

 private:
  void FollowWindow(FrameResult& result);
  void Adopt(const Alignment& alignment);
  void Qualify(Nanoseconds image_stamp, FrameResult& result);

  // What the newest Estimator is built with.
  Calibration calibration_;
  OdometryOptions options_;
  double given_rotation_sigma_;
  std::optional<Eigen::Quaterniond> found_from_given_;  // turns the cameras on the IMU

  std::optional<AlignmentSearch> search_;
  std::deque<KeptFrame> frames_;
  std::vector<std::string> pending_;  // says what was found
  std::optional<Successor> successor_;
  std::optional<Nanoseconds> suspected_since_;
  bool has_moved_ = false;
  bool has_warned_ = false;
  std::optional<RestartReason> untold_restart_;
};

}  // namespace marvio
