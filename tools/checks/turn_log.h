#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/estimator/calibration/alignment/image_turn.h"
#include "marvio/estimator/calibration/alignment/imu_record.h"
#include "marvio/estimator/input/repeat_detector.h"
#include "marvio/frontend/tracker.h"

namespace marvio {

// Cuts a stream of frames into short stretches and keeps the tracks and the camera's turn over
// each. Feed it either observations or images. Frames that repeat an earlier one are passed over,
// and so are gaps of the IMU.
class TurnLog {
 public:
  // `imu` must outlive the log.
  TurnLog(const ImuRecord& imu, const RigCamera& camera);

  void AddObservations(Nanoseconds stamp, std::span<const FeatureObservation> observations);
  // Tracks without the gyroscope's help, which misleads where the calibration is wrong.
  void AddImage(Nanoseconds stamp, const cv::Mat& image);

  // Saves most of the work from now on, by first trying the gyroscope's turn and the last travel.
  void TrustGyro() { trusts_gyro_ = true; }

  [[nodiscard]] const std::vector<ImageTurn>& turns() const { return turns_; }
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  // Also counts the stretches that too few tracks lasted through.
  [[nodiscard]] int attempts() const { return attempts_; }

 private:
  // Returns whether a new stretch is due.
  bool EndStretch(Nanoseconds stamp, std::span<const FeatureObservation> observations);

  const ImuRecord& imu_;
  RigCamera camera_;
  RepeatDetector repeats_;
  TurnMeter meter_;
  std::optional<Tracker> tracker_;
  std::optional<Nanoseconds> begin_;
  Nanoseconds last_image_ = 0;
  std::vector<ImageTurn> turns_;
  std::vector<Stretch> stretches_;
  int attempts_ = 0;
  bool trusts_gyro_ = false;
};

}  // namespace marvio
