#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "marvio/estimator/calibration/calibration_states.h"
#include "marvio/estimator/prior_record.h"
#include "marvio/estimator/window/landmark.h"
#include "marvio/factors/imu/exposure_lag.h"

namespace marvio {

// Names one measurement, so that it can be seen to count exactly once.
struct MeasurementId {
  std::int64_t index = 0;  // within the kind and frame; an observation's is its track
  FrameId frame = 0;       // the newest that it touches
  FactorKind kind = FactorKind::kImu;
  int camera = 0;

  auto operator<=>(const MeasurementId&) const = default;
};

// Factors of these kinds are made anew at each keyframe, for whichever frames there are then.
constexpr bool IsRenewed(FactorKind kind) {
  return kind == FactorKind::kGnss || kind == FactorKind::kWheels;
}

inline MeasurementId IdOf(const Observation& observation) {
  return {observation.track, observation.frame, FactorKind::kVision, observation.camera};
}

struct Measurement {
  [[nodiscard]] bool Touches(const Frame& frame) const {
    return factor.Touches(frame.pose.id()) || factor.Touches(frame.motion.id());
  }

  MeasurementId id;
  Factor factor;
};

// A prior, and the measurements in it that touch a frame which is still in the window.
struct WindowPrior {
  std::shared_ptr<const Prior> gaussian;
  std::vector<MeasurementId> absorbed;  // sorted
};

// All that leaves the window with its oldest frame, and the prior as it was before. That is enough
// to undo the marginalization.
struct MarginalizationRecord {
  Frame frame;
  std::shared_ptr<const Preintegration> imu;  // from it to the next frame
  std::vector<Measurement> constraints;
  // Each has only those of its observations that enter the prior.
  std::vector<Landmark> kept;
  std::vector<Landmark> marginalized;
  WindowPrior prior;
};

// The noise with which the window weighs its measurements.
struct SensorNoise {
  ImuNoise imu;
  double pixel = 1;
  // Of a track's errors from one keyframe to the next: their correlation, and their covariance as a
  // share of the pixel's variance. See track_drift.h.
  double persistence = 0;
  double drift = 0;
};

// The states being estimated, the measurements on them, and the prior that stands for all earlier
// ones. It is a value: a copy can be solved or reopened without disturbing the original.
//
// Anyone may move a block's value or linearization point. The structure changes only through the
// operations below, which keep these invariants:
//   - Frames are in the order of their ids, and each but the oldest has the IMU's motion since the
//     frame before.
//   - Observations and constraints touch only frames of the window.
//   - A landmark has an observation or is in the prior, and Landmark::in_prior says which.
//   - A track continues at most one landmark, and none that was rejected.
class Window {
 public:
  // A window with no frames and no prior.
  Window(CalibrationStates calibration, const SensorNoise& noise, const VisionOptions& vision);

  [[nodiscard]] const std::deque<Frame>& frames() const { return frames_; }  // oldest first
  [[nodiscard]] const std::map<LandmarkId, Landmark>& landmarks() const { return landmarks_; }
  // Rest, position fixes, wheels, and the application's own measurements.
  [[nodiscard]] const std::vector<Measurement>& constraints() const { return constraints_; }
  [[nodiscard]] const CalibrationStates& calibration() const { return calibration_; }
  [[nodiscard]] const Block& origin() const { return origin_; }
  // Corrections of position and yaw that are kept out of the output; see KeepOutputAt().
  [[nodiscard]] const std::optional<Eigen::Isometry3d>& output_shift() const {
    return output_shift_;
  }
  [[nodiscard]] const std::shared_ptr<const Prior>& prior() const { return prior_.gaussian; }
  [[nodiscard]] const std::vector<MeasurementId>& absorbed() const { return prior_.absorbed; }
  [[nodiscard]] const SensorNoise& noise() const { return noise_; }
  [[nodiscard]] const std::shared_ptr<const ceres::LossFunction>& vision_loss() const {
    return vision_loss_;
  }
  // The scene's, as last measured or else as guessed.
  [[nodiscard]] double typical_inverse_depth() const { return typical_inverse_depth_; }
  // From the oldest frame to the newest, in seconds.
  [[nodiscard]] double Span() const {
    return ToSeconds(frames_.back().stamp - frames_.front().stamp);
  }

  // These throw std::logic_error for what is not in the window.
  [[nodiscard]] const Frame& FrameOf(FrameId id) const;
  [[nodiscard]] const Block& BlockOf(BlockId id) const;
  [[nodiscard]] Block& BlockOf(BlockId id);
  [[nodiscard]] BlockLookup Lookup() const;

  // The landmark that a track continues; null if there is none.
  [[nodiscard]] const Landmark* LandmarkOf(TrackId track) const;

  // All blocks but the landmarks.
  [[nodiscard]] std::vector<BlockId> StateIds() const;

  // Values.

  [[nodiscard]] ExposureLag LagOf(const Frame& frame) const;
  // Moves each block of `layout` by its part of `step`.
  void Move(const Layout& layout, const Eigen::VectorXd& step);
  void SetState(std::size_t index, const NavState& state) { frames_[index].SetState(state); }
  // Integrates the IMU again where a bias, its scale or its noise has changed, and brings each
  // frame's rates up to date.
  void Refresh();
  // Counts from the next Refresh() on, for all that is not in the prior.
  void set_noise(const SensorNoise& noise) { noise_ = noise; }
  void set_vision_loss(std::shared_ptr<const ceres::LossFunction> loss) {
    vision_loss_ = std::move(loss);
  }
  void set_output_shift(const Eigen::Isometry3d& shift) { output_shift_ = shift; }
  void set_typical_inverse_depth(double value) { typical_inverse_depth_ = value; }
  void ReleaseGrossErrors(const Eigen::MatrixXd& calibration_covariance) {
    calibration_.ReleaseGrossErrors(calibration_covariance, noise_.persistence);
  }

  // The same motion since the frame before, with another uncertainty.
  void ReplaceNewestImu(Preintegration imu);
  // For a step of a clock just before the newest frame. The time offset becomes a new unknown,
  // within `sigma` seconds of the old one, which the older frames keep. False if it is not
  // estimated.
  bool ReopenTimeOffset(double sigma);

  // Adding.

  // The first frame of a window loses its `imu`.
  void AddFrame(Frame frame);
  // Adds what the newest frame sees. A track with no landmark starts one.
  void AddObservations(std::span<const Observation> observations);
  void MakeNewestAKeyframe() { frames_.back().keyframe = true; }
  // A constraint of the kind kRest also marks its frame as at rest.
  void AddConstraint(Measurement constraint);

  // Lets `edit` place each landmark, remove observations or reject it, and then tidies up.
  void EditLandmarks(const std::function<void(Landmark&)>& edit);

  // Removing. None of these touches the prior, so the information is given up.

  void DropObservations(FrameId frame);
  void DropConstraints(FactorKind kind);
  // Removes a frame from the middle, and joins its IMU interval to the next.
  void DropFrame(std::size_t index);
  void DropOldestFrame();

  // The prior.

  void SetPrior(WindowPrior prior);
  // What would leave with the oldest frame, given what becomes of the landmarks: those in `kept`
  // give up that frame's observations, and those in `marginalized` leave with all of theirs.
  [[nodiscard]] MarginalizationRecord OldestWith(std::span<const LandmarkId> kept,
                                                 std::span<const LandmarkId> marginalized) const;
  // Puts `prior` in the place of what `record` holds.
  void Replace(const MarginalizationRecord& record, WindowPrior prior);
  // Undoes the last Replace(). Frames that were dropped since then stay out.
  void Restore(const MarginalizationRecord& record);

 private:
  [[nodiscard]] const Frame* FindFrame(FrameId id) const;
  [[nodiscard]] double LatenessOf(const Frame& frame) const;
  void RefreshRates(Frame& frame) const;
  void CountAtFirstFrame(const Landmark& ended, int change);
  void RestoreLandmark(const Landmark& part);
  void EndTrack(const Landmark& landmark);

  std::deque<Frame> frames_;
  std::map<LandmarkId, Landmark> landmarks_;
  std::map<TrackId, LandmarkId> landmark_of_track_;
  LandmarkId next_landmark_ = 0;
  std::vector<Measurement> constraints_;
  CalibrationStates calibration_;
  Block origin_;
  Block geo_;
  Block wheels_;
  std::optional<Eigen::Isometry3d> output_shift_;
  WindowPrior prior_;
  SensorNoise noise_;
  std::shared_ptr<const ceres::LossFunction> vision_loss_;
  double typical_inverse_depth_;
};

}  // namespace marvio
