#include "marvio/estimator/sliding/sliding_window.h"

#include <glog/logging.h>

#include "marvio/estimator/sliding/adaptive_window.h"
#include "marvio/estimator/sliding/delayed_marginalization.h"
#include "marvio/estimator/sliding/slide.h"
#include "marvio/estimator/solver/covariance.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/triangulation.h"

namespace marvio {
namespace {

// A step that gains less for each new observation moves features by under a pixel. The
// linearization holds that far, and the next keyframe's solve takes up what is left.
constexpr double kConvergedGainEach = 1.3;
constexpr double kConvergedGainAtStart = 5;
constexpr double kFullyConvergedGain = 0.5;
constexpr int kFullIterations = 12;
constexpr int kKeyframesBetweenRebuilds = 5;
constexpr double kBurst = 0.3;  // the share of outliers in the newest frame that is no accident
// The scene's typical depth stays within this factor of the guess. It only steadies new landmarks.
constexpr double kDepthRange = 20;

// If the IMU errs by more than the rig has moved, the landmarks make up for it by going to infinity
// or beyond. They are put back at the scene's depth, from where a solve can find the true motion.
void ForgetDistantDepths(Window& window) {
  constexpr double kDistant = 0.2;  // of the scene's inverse depth
  const CameraPoses poses(window);
  const double typical = window.typical_inverse_depth();
  window.EditLandmarks([&](Landmark& landmark) {
    if (landmark.in_prior || landmark.inverse_depth() > kDistant * typical) return;
    landmark.has_depth = false;
    PlaceLandmark(poses, typical, landmark);
  });
}

}  // namespace

SlidingWindow::SlidingWindow(const Calibration& calibration, const OdometryOptions& options)
    : options_(options),
      noise_(calibration.imu_noise, options),
      window_(CalibrationStates(calibration, options.online_calibration), noise_.noise(),
              options.vision),
      audit_(options.diagnostics),
      size_(options.window.size) {}

void SlidingWindow::Reset(Window window) {
  window_ = std::move(window);
  history_.clear();
  scale_monitor_ = {};
  size_ = options_.window.size;
}

std::optional<OutlierSummary> SlidingWindow::Update(Phase phase) {
  const bool is_open = ScaleIsOpen(phase);
  const double tolerance =
      kConvergedGainAtStart +
      (is_open ? 0 : kConvergedGainEach * window_.frames().back().observations);
  Triangulate(window_);
  // A stereo pair bounds the scale by itself. The guessed depth would only bend its calibration.
  depth_prior_ = InverseDepthPriorFor(window_, options_.vision, is_open && !SeesInStereo(window_));
  if (!SolveWith(options_.window.max_iterations, tolerance, is_open) || !RebuildPriorIfMoved()) {
    return std::nullopt;
  }
  if (ShareOfOutliers(window_, options_.vision.outlier) > kBurst) DoubtTheImu();
  if (marginals_ && window_.frames().back().keyframe) {
    noise_.Update(window_, *marginals_);
    window_.set_noise(noise_.noise());
  }
  OutlierSummary outliers = RejectOutliers(window_, options_.vision.outlier);
  // The solve's information counts what has just been removed.
  if (outliers.outliers > kBurst * (outliers.inliers + outliers.outliers)) {
    marginals_ = PresentMarginals();
  }
  VLOG(1) << "solve: " << window_.frames().size() << " frames, " << window_.landmarks().size()
          << " landmarks, " << iterations_ << " iterations; " << outliers.inliers << " inliers, "
          << outliers.outliers << " outliers";
  if (options_.window.adaptive) size_ = AdaptedSize(size_, window_, options_.window);
  if (options_.prior.linearization == Linearization::kStrictFej && ScaleHasSettled(phase)) {
    FixAllLinearizationPoints();
  }
  return outliers;
}

// When motors start, the IMU's noise leaps before its residuals can show it: the solve follows the
// IMU, and the robust loss gives the features up. If a noisier IMU lets most of them fit after all,
// that is what happened.
void SlidingWindow::DoubtTheImu() {
  constexpr int kMostLeaps = 2;
  const double share = ShareOfOutliers(window_, options_.vision.outlier);
  Window trial = window_;
  NoiseEstimator noise = noise_;
  for (int leap = 0; leap < kMostLeaps && noise.Leap(); ++leap) {
    trial.set_noise(noise.noise());
    ForgetDistantDepths(trial);
    SolveSummary summary =
        Solve(trial, {kFullIterations, kConvergedGainAtStart, options_.prior.gauge, depth_prior_,
                      true, options_.solver.formulation});
    if (!summary.usable) return;
    if (ShareOfOutliers(trial, options_.vision.outlier) > share / 2) continue;
    VLOG(1) << "noise: the IMU's has leapt";
    window_ = std::move(trial);
    noise_ = noise;
    marginals_ = KeyframeMarginals(std::move(summary.information), window_);
    return;
  }
}

std::optional<Marginals> SlidingWindow::PresentMarginals() const {
  return KeyframeMarginals(StateInformation(window_, depth_prior_), window_);
}

// For when the scale may be far off.
bool SlidingWindow::SolveFully() { return SolveWith(kFullIterations, kFullyConvergedGain, true); }

bool SlidingWindow::SolveWith(int max_iterations, double tolerance, bool scale_may_jump) {
  SolveSummary summary =
      Solve(window_, {max_iterations, tolerance, options_.prior.gauge, depth_prior_, scale_may_jump,
                      options_.solver.formulation});
  iterations_ = summary.iterations;
  marginals_ =
      summary.usable ? KeyframeMarginals(std::move(summary.information), window_) : std::nullopt;
  return summary.usable;
}

ScaleEvidence SlidingWindow::MeasureScale(Phase phase) {
  const std::optional<double> inverse_depth = MedianInverseDepth(window_);
  if (inverse_depth) {
    const double guess = 1 / options_.vision.scene_depth;
    window_.set_typical_inverse_depth(
        std::clamp(*inverse_depth, guess / kDepthRange, guess * kDepthRange));
  }
  ScaleEvidence evidence{inverse_depth.has_value(), 0,
                         std::ssize(window_.frames()) >= options_.window.max_size};
  if (ScaleHasSettled(phase)) {
    if (marginals_ && window_.frames().back().keyframe) scale_monitor_.Update(window_, *marginals_);
    evidence.sigma = scale_monitor_.sigma();
  } else if (inverse_depth && !StereoGivesScale(window_, *inverse_depth)) {
    evidence.sigma =
        ScaleSigmaFromMotion(WantedScaleSigma(phase, evidence.window_is_full, options_.start));
  }
  return evidence;
}

// The solve's information is of the point before its last step. If that was an overshoot, the kinks
// in its path pass for acceleration, so the present point must confirm a scale that would settle.
double SlidingWindow::ScaleSigmaFromMotion(double wanted) const {
  const auto sigma_by = [&](const std::optional<Marginals>& marginals) {
    return marginals ? WindowScaleSigma(window_, *marginals) : HUGE_VAL;
  };
  const double sigma = sigma_by(marginals_);
  return sigma < wanted ? sigma_by(PresentMarginals()) : sigma;
}

bool SlidingWindow::SettleScale() {
  depth_prior_ = InverseDepthPriorFor(window_, options_.vision, false);
  if (!SolveFully()) return false;
  MeasureScale(Phase::kScaleSettled);
  return true;
}

void SlidingWindow::AnchorAt(const Estimate& first_pose) {
  MoveWindowTo(first_pose.state, window_);
  anchor_ = AnchorWithin(window_.frames().back().id, first_pose.covariance.topLeftCorner<6, 6>());
  SetStartPrior(window_, anchor_, options_.start);
  marginals_ = PresentMarginals();
}

std::optional<StateMatrix> SlidingWindow::NewestCovariance() const {
  if (!marginals_) return std::nullopt;
  const Frame& newest = window_.frames().back();
  StateMatrix covariance = CovarianceSinceOrigin(newest, *marginals_);
  if (!covariance.allFinite()) return std::nullopt;
  scale_monitor_.Widen(newest.State(), covariance);
  return covariance;
}

std::optional<Eigen::MatrixXd> SlidingWindow::CalibrationCovariance() const {
  if (!marginals_) return std::nullopt;
  return marginals_->Covariance(window_.calibration().layout().Ids());
}

void SlidingWindow::FixAllLinearizationPoints() {
  for (const BlockId id : window_.StateIds()) window_.BlockOf(id).FixLinearizationPoint();
  window_.EditLandmarks([](Landmark& landmark) {
    if (landmark.has_depth) landmark.block.FixLinearizationPoint();
  });
}

bool SlidingWindow::RebuildPriorIfMoved() {
  if (options_.prior.delay == 0 || ++keyframes_since_rebuild_ < kKeyframesBetweenRebuilds ||
      !HasMovedSince(window_, history_)) {
    return true;
  }
  VLOG(1) << "reopen: " << history_.size() << " marginalizations";
  Reopen(window_, history_);
  history_.clear();
  keyframes_since_rebuild_ = 0;
  Triangulate(window_);
  return SolveFully();
}

SlideOutcome SlidingWindow::DropSecondNewest() {
  SlideOutcome outcome;
  PriorRecord& record = outcome.priors.emplace_back(audit_.Begin(0));
  MarginSecondNew(window_, options_.prior, record);
  if (window_.prior()) audit_.End(window_, depth_prior_, record, outcome.warnings);
  return outcome;
}

SlideOutcome SlidingWindow::Slide(Phase phase) {
  SlideOutcome outcome;
  while (std::ssize(window_.frames()) - 1 > size_) {
    // What was learned at rest does not depend on the scale, so it may go into the prior.
    const bool hold = ScaleIsOpen(phase) && !window_.frames()[1].at_rest;
    if (hold && std::ssize(window_.frames()) <= options_.window.max_size) break;
    if (hold && ThinOut(window_)) continue;
    AppendStates(window_, 0, outcome.states);
    if (options_.prior.recover_factors) {
      if (const auto factors = recovery_.Recover(window_, depth_prior_)) {
        outcome.recovered.push_back(*factors);
      }
    }
    if (hold) {
      ForgetOldest();
      break;
    }
    MarginalizeOldest(phase, outcome);
  }
  return outcome;
}

void SlidingWindow::MarginalizeOldest(Phase phase, SlideOutcome& outcome) {
  const PriorOptions& options = options_.prior;
  if (!ScaleHasSettled(phase)) window_.DropObservations(window_.frames().front().id);
  PriorRecord& record = outcome.priors.emplace_back(audit_.Begin(iterations_));
  history_.push_back(MarginOld(window_, options, record));
  audit_.End(window_, depth_prior_, record, outcome.warnings);
  VLOG(1) << "marginalize: " << record.factor_count << " factors, into a prior of dimension "
          << record.dimension;
  for (Landmark& landmark : history_.back().marginalized) {
    AppendPoint(window_, landmark, outcome.points);
    landmark.reported = true;
  }
  const int held = options.delay > 0 ? options.delay : options_.diagnostics.history;
  if (std::ssize(history_) > held) history_.pop_front();
}

void SlidingWindow::ForgetOldest() {
  VLOG(1) << "forget: the oldest frame, since the scale is open";
  if (anchor_.frame <= window_.frames().front().id) {
    const Frame& heir = window_.frames()[1];
    scale_monitor_.NoteForgotten(window_);
    anchor_.frame = heir.id;
    if (marginals_) {
      anchor_ =
          AnchorWithin(heir.id, CovarianceSinceOrigin(heir, *marginals_).topLeftCorner<6, 6>());
    }
  }
  window_.DropOldestFrame();
  history_.clear();
  for (const BlockId id : window_.StateIds()) window_.BlockOf(id).FreeLinearizationPoint();
  SetStartPrior(window_, anchor_, options_.start);
}

void AppendStates(const Window& window, std::size_t index, std::vector<NavState>& states) {
  NavState state = Transformed(OutputFromWindow(window), window.frames()[index].State());
  states.push_back(state);
  if (index + 1 == window.frames().size()) return;
  const Frame& next = window.frames()[index + 1];
  const ImuScale scale = window.calibration().imu_scale();
  auto step = next.imu->steps().begin();
  for (const Nanoseconds stamp : next.passed) {
    while (state.stamp < stamp) Propagate(*step++, next.imu->gravity().norm(), state, scale);
    states.push_back(state);
  }
}

void AppendPoint(const Window& window, const Landmark& landmark, std::vector<MapPoint>& points) {
  if (landmark.reported || !landmark.has_depth ||
      landmark.inverse_depth() < 10 * landmark.inverse_depth_sigma) {
    return;
  }
  const Eigen::Vector3d ray = landmark.chart.Ray(landmark.block.data(), Eigen::Vector3d::Zero());
  points.push_back({landmark.track, OutputFromWindow(window) * (ray / landmark.inverse_depth())});
}

}  // namespace marvio
