#pragma once

#include <deque>
#include <optional>

#include "marvio/estimator/calibration/noise_estimator.h"
#include "marvio/estimator/diagnostics/prior_audit.h"
#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/initialization/phase.h"
#include "marvio/estimator/initialization/scale_monitor.h"
#include "marvio/estimator/initialization/start_prior.h"
#include "marvio/estimator/sliding/conflict.h"
#include "marvio/estimator/sliding/factor_recovery.h"
#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/outliers.h"

namespace marvio {

// What became final when frames left the window. States and points are in the output's world.
struct SlideOutcome {
  std::vector<NavState> states;  // of those frames, and of the ones dropped after them
  std::vector<MapPoint> points;
  std::vector<PriorRecord> priors;
  std::vector<RecoveredFactors> recovered;
  std::vector<std::string> warnings;
};

// Solves a window at each keyframe, removes its outliers, and keeps its size by marginalizing.
//
// Until the scale is settled no observation enters the prior. The window grows instead. At its
// limit it thins out, and in the end it forgets its oldest frame rather than freeze a wrong scale.
class SlidingWindow {
 public:
  SlidingWindow(const Calibration& calibration, const OdometryOptions& options);

  [[nodiscard]] Window& window() { return window_; }
  [[nodiscard]] const Window& window() const { return window_; }
  // The latest marginalizations, as many as prior.delay or diagnostics.history asks for.
  [[nodiscard]] const std::deque<MarginalizationRecord>& history() const { return history_; }
  // Of all solves so far; see kEffortOfAFrame.
  [[nodiscard]] double effort() const { return effort_; }
  // That of the last solve.
  [[nodiscard]] const InverseDepthPrior& DepthPrior() const { return depth_prior_; }

  [[nodiscard]] const std::optional<Marginals>& marginals() const { return marginals_; }
  // The uncertainty of the scale that those lack, as a share of it.
  [[nodiscard]] double HiddenScaleSigma() const {
    return std::max(open_scale_sigma_, scale_monitor_.hidden_sigma());
  }

  // Integrates a block out of the prior and makes it constant. No factor on it may be left.
  void GiveUp(BlockId block);

  // Starts again with this window. Marginalizations go on being numbered, and the noise that was
  // learned stays.
  void Reset(Window window);

  // Makes the newest frame a keyframe.
  void KeepNewest();

  // A clock has stepped just before the newest frame, by an amount that is only roughly known.
  void NoteClockStep();

  // An update has three steps. This one triangulates and solves, and is false if that failed.
  bool BeginUpdate(Phase phase);

  // If that solve left a Conflict, this goes on with it for about this effort. It returns whether
  // none is left. The end of a conflict undoes all that was done to the window since BeginUpdate().
  bool SettleConflict(double effort);
  void DropConflict() { conflict_.reset(); }

  // Learns the noise and removes outliers.
  OutlierSummary FinishUpdate(Phase phase);

  // After an update. It also measures the scene's depth anew. See ScaleMonitor for `aided_sigma`.
  ScaleEvidence MeasureScale(Phase phase, double aided_sigma = HUGE_VAL);

  // The guess of the scene's depth must be out of the estimate before the prior freezes it. If the
  // window is too large for a second solve in one frame, this leaves the guess out of the next
  // update and returns true.
  bool PutOffSettling();

  // Solves without that guess. False if that failed.
  bool SettleScale();

  // Moves a window that has not slid yet so that its newest frame has the position and heading of
  // `first_pose`, and anchors it with that uncertainty at `frame`.
  void AnchorAt(const Estimate& first_pose, FrameId frame);

  // After an update, and in the window's world. Both are empty if the window is singular.
  [[nodiscard]] std::optional<StateMatrix> NewestCovariance() const;
  [[nodiscard]] std::optional<Eigen::MatrixXd> CalibrationCovariance() const;

  // MARGIN_SECOND_NEW.
  SlideOutcome DropSecondNewest();

  // MARGIN_OLD, for as many frames as the window is too long.
  SlideOutcome Slide(Phase phase);

  // Whether the covariance may say little of the error. That is so if the last solve ended far from
  // its linear model's optimum, and until later keyframes have borne out a verdict on a sensor.
  [[nodiscard]] bool is_unsure() const { return is_stuck_ || HasJustBlamedASensor(); }

 private:
  [[nodiscard]] OutlierShare NewestOutliers() const;
  [[nodiscard]] bool HasJustBlamedASensor() const;
  void OpenConflict(Phase phase, const OutlierShare& share);
  void Adopt(Resolution resolution);
  void NoteUsualOutliers();
  [[nodiscard]] std::optional<Marginals> PresentMarginals() const;
  [[nodiscard]] bool HasGuess() const { return depth_prior_.weight_with_depth > 0; }
  [[nodiscard]] bool CanSolveAgain() const;
  [[nodiscard]] double AllowedEffort() const;
  [[nodiscard]] bool ScaleMayJump(Phase phase) const;
  bool SolveFully(double max_effort);
  bool SolveWith(int max_iterations, double tolerance, bool scale_may_jump, double max_effort);
  [[nodiscard]] double ScaleSigmaFromMotion(double wanted) const;
  void ReviseGuessOfDepth(double scale_sigma);
  void FixAllLinearizationPoints();
  bool RebuildPriorIfMoved();
  void MarginalizeOldest(Phase phase, SlideOutcome& outcome);
  void ForgetOldest();

  OdometryOptions options_;
  NoiseEstimator noise_;
  Window window_;
  PriorAudit audit_;
  FactorRecovery recovery_;
  std::deque<MarginalizationRecord> history_;
  ScaleMonitor scale_monitor_;
  Anchor anchor_;
  int size_;
  int keyframes_since_rebuild_ = 0;
  int sound_intervals_ = 0;                   // since the IMU's samples last showed a fault
  double usual_outliers_ = 0;                 // their share in a new keyframe, as a running mean
  std::optional<Nanoseconds> sensor_blamed_;  // when, the last time
  bool leaves_guess_out_ = false;
  double effort_ = 0;
  std::unique_ptr<Conflict> conflict_;

  // Of the last solve.
  InverseDepthPrior depth_prior_;
  int iterations_ = 0;
  double last_effort_ = 0;
  double outlier_share_ = 0;
  bool is_stuck_ = false;
  double open_scale_sigma_ = 0;         // zero if the scale was not sought from the motion
  std::optional<Marginals> marginals_;  // empty if it was singular
};

// In the output's world: the state of `window.frames()[index]`, then those of the frames dropped
// between it and the next.
void AppendStates(const Window& window, std::size_t index, std::vector<NavState>& states);

// Adds the landmark, in the output's world, if it is near enough to have a position.
void AppendPoint(const Window& window, const Landmark& landmark, std::vector<MapPoint>& points);

}  // namespace marvio
