#pragma once

#include <deque>
#include <optional>

#include "marvio/estimator/diagnostics/prior_audit.h"
#include "marvio/estimator/frame_result.h"
#include "marvio/estimator/initialization/scale_monitor.h"
#include "marvio/estimator/initialization/start_prior.h"
#include "marvio/estimator/sliding/factor_recovery.h"
#include "marvio/estimator/sliding/slide.h"
#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/landmarks.h"

namespace marvio {

// An initialized window on its way: solve, reject, slide.
//
// Until the scale is settled no observation enters the prior. The window grows instead. At its
// limit it thins out, and in the end it forgets its oldest frame rather than freeze a wrong scale.
class SlidingWindow {
 public:
  SlidingWindow(Calibration calibration, const OdometryOptions& options);

  [[nodiscard]] Window& window() { return window_; }
  [[nodiscard]] const Window& window() const { return window_; }
  // The latest departures, as many as prior.delay or diagnostics.history asks for.
  [[nodiscard]] const std::deque<MarginalizationRecord>& departures() const { return departures_; }

  [[nodiscard]] bool scale_is_settled() const { return scale_is_settled_; }
  // There is a structure, and its size is not yet known.
  [[nodiscard]] bool scale_is_open() const { return scale_is_open_; }
  // It was settled, and has become uncertain again.
  [[nodiscard]] bool scale_is_lost() const { return scale_is_lost_; }
  [[nodiscard]] const ScaleMonitor& scale_monitor() const { return scale_monitor_; }
  [[nodiscard]] InverseDepthPrior DepthPrior() const;

  // Starts again with no frames.
  void Clear();

  // Moves a window that has not slid yet so that its newest frame has the position and heading of
  // `first_pose`, and anchors it there with that uncertainty.
  void AnchorAt(const Estimate& first_pose);

  // Triangulates, solves and removes outliers. Empty if the solve failed.
  std::optional<OutlierSummary> Update();

  // Of the newest frame after Update(), in the window's world. Empty if it is singular.
  [[nodiscard]] std::optional<StateMatrix> NewestCovariance() const;

  // MARGIN_SECOND_NEW.
  void DropSecondNewest(FrameResult& result);

  // MARGIN_OLD, for as many frames as the window is too long. Their states and those of the frames
  // dropped after them go to `finished`, in the window's world.
  void Slide(FrameResult& result, std::vector<NavState>& finished);

 private:
  bool SolveWindow();
  bool SolveFully();
  bool SolveWith(const SolveOptions& options);
  void JudgeScale();
  [[nodiscard]] bool MotionGivesScale() const;
  void FixAllLinearizationPoints();
  bool RebuildPriorIfMoved();
  void MarginalizeOldest(FrameResult& result);
  void ForgetOldest();

  Calibration calibration_;
  OdometryOptions options_;
  Window window_;
  PriorAudit audit_;
  FactorRecovery recovery_;
  std::deque<MarginalizationRecord> departures_;
  int iterations_ = 0;                  // of the last solve
  std::optional<Marginals> marginals_;  // of the last solve; empty if it was singular
  ScaleMonitor scale_monitor_;
  Anchor anchor_;
  int size_ = 0;
  int keyframes_since_rebuild_ = 0;
  bool scale_is_settled_ = false;
  bool scale_is_open_ = false;
  bool scale_is_lost_ = false;
};

// The state of `window.frames[index]`, then those of the frames dropped between it and the next.
void AppendStates(const Window& window, std::size_t index, std::vector<NavState>& states);

// Adds the landmark, in the output's world, if it is near enough to have a position.
void AppendPoint(const Window& window, const Landmark& landmark, std::vector<MapPoint>& points);

}  // namespace marvio
