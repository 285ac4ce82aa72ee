#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/frontend/tracker.h"
#include "marvio/tools/checks/gyro_agreement.h"

namespace marvio {

// Cuts a stream of frames into short stretches and keeps the camera's turn over each. Feed it
// either observations or images.
class TurnLog {
 public:
  // `gyro` must outlive the log.
  TurnLog(const GyroComparison& gyro, const RigCamera& camera);

  void AddObservations(Nanoseconds stamp, std::span<const FeatureObservation> observations);
  // Tracks without the gyroscope's help, which misleads where the calibration is wrong.
  void AddImage(Nanoseconds stamp, const cv::Mat& image);

  [[nodiscard]] const std::vector<ImageTurn>& turns() const { return turns_; }
  [[nodiscard]] int stretches() const { return stretches_; }  // with and without a turn

 private:
  // Returns whether a new stretch is due.
  bool EndStretch(Nanoseconds stamp, std::span<const FeatureObservation> observations);

  const GyroComparison& gyro_;
  RigCamera camera_;
  TurnMeter meter_;
  std::optional<Tracker> tracker_;
  std::optional<Nanoseconds> begin_;
  Nanoseconds last_image_ = 0;
  std::vector<ImageTurn> turns_;
  int stretches_ = 0;
};

}  // namespace marvio
