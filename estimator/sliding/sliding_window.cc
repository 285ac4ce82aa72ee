#include "marvio/estimator/sliding/sliding_window.h"

#include <glog/logging.h>

#include <utility>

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
constexpr double kConvergedGainEachWhileOpen = 0.25;
constexpr double kConvergedGainAtStart = 5;
constexpr double kFullyConvergedGain = 0.5;
constexpr int kFullIterations = 12;
constexpr int kKeyframesBetweenRebuilds = 5;
constexpr int kSoundIntervals = 4;     // after these, a fault that the samples showed is over
constexpr double kManyOutliers = 0.3;  // as a share
constexpr double kMostUsualOutliers = 0.2;
constexpr double kFurthestScene = 2000;  // m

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
  open_scale_sigma_ = 0;
  leaves_guess_out_ = false;
  conflict_.reset();
  size_ = options_.window.size;
}

void SlidingWindow::GiveUp(BlockId block) {
  const Prior& prior = *window_.prior();
  const Layout staying = prior.layout().Select([block](BlockId id) { return id != block; });
  window_.SetPrior({std::make_shared<Prior>(prior.Marginal(staying)), window_.absorbed()});
  window_.BlockOf(block).set_constant(true);
  history_.clear();
}

void SlidingWindow::KeepNewest() {
  window_.MakeNewestAKeyframe();
  if (!window_.frames().back().imu) return;
  sound_intervals_ =
      IsBridged(*window_.frames().back().imu) ? 0 : std::min(sound_intervals_ + 1, kSoundIntervals);
  noise_.Watch(window_.frames().back().imu->steps());
  window_.set_noise(noise_.noise());
}

// A step may then stretch the whole path, and a small gain may be the first of many.
bool SlidingWindow::ScaleMayJump(Phase phase) const {
  constexpr double kRoughlyKnown = 0.1;
  return ScaleIsOpen(phase) && !(open_scale_sigma_ > 0 && open_scale_sigma_ < kRoughlyKnown);
}

bool SlidingWindow::BeginUpdate(Phase phase) {
  const bool is_open = ScaleIsOpen(phase);
  const bool may_jump = ScaleMayJump(phase);
  const double gain_each = is_open ? kConvergedGainEachWhileOpen : kConvergedGainEach;
  const double tolerance =
      kConvergedGainAtStart + (may_jump ? 0 : gain_each * window_.frames().back().observations);
  Triangulate(window_);
  // A stereo pair bounds the scale by itself. The guessed depth would only bend its calibration.
  const bool guesses =
      !std::exchange(leaves_guess_out_, false) && is_open && !SeesInStereo(window_);
  depth_prior_ = InverseDepthPriorFor(window_, options_.vision, guesses);
  if (!SolveWith(options_.window.max_iterations, tolerance, may_jump, AllowedEffort()) ||
      !RebuildPriorIfMoved()) {
    return false;
  }
  const OutlierShare share = NewestOutliers();
  outlier_share_ = share.newest;
  if (share.IsConflict()) {
    OpenConflict(phase, share);
  } else {
    NoteUsualOutliers();
  }
  return true;
}

OutlierSummary SlidingWindow::FinishUpdate(Phase phase) {
  if (marginals_ && window_.frames().back().keyframe) {
    noise_.Update(window_, *marginals_, usual_outliers_);
    window_.set_noise(noise_.noise());
  }
  OutlierSummary outliers = RejectOutliers(window_, options_.vision.outlier);
  // The solve's information counts what has just been removed.
  if (outliers.outliers > kManyOutliers * (outliers.inliers + outliers.outliers)) {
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

void SlidingWindow::NoteClockStep() {
  if (window_.ReopenTimeOffset(kClockStepSigma)) history_.clear();
}

OutlierShare SlidingWindow::NewestOutliers() const {
  const double threshold = options_.vision.outlier;
  return {threshold, ShareOfOutliers(window_, threshold), usual_outliers_};
}

void SlidingWindow::NoteUsualOutliers() {
  constexpr double kRate = 0.1;
  usual_outliers_ += kRate * (std::min(outlier_share_, kMostUsualOutliers) - usual_outliers_);
}

bool SlidingWindow::HasJustBlamedASensor() const {
  constexpr Nanoseconds kShortTime = ToNanoseconds(1);
  return sensor_blamed_ && window_.frames().back().stamp - *sensor_blamed_ < kShortTime;
}

void SlidingWindow::OpenConflict(Phase phase, const OutlierShare& share) {
  constexpr int kConflictIterations = 6;
  Suspicions suspicions;
  // While the scale is open, any freedom helps the solve, and proves nothing of the clock. And a
  // clock steps once, so a conflict that goes on has another cause.
  suspicions.clock_may_step = ScaleHasSettled(phase) && !HasJustBlamedASensor();
  // While its scale is open, one camera cannot say in metres how wrong the IMU would have to be.
  const bool has_metres = !ScaleIsOpen(phase) || SeesInStereo(window_);
  suspicions.samples_look_sound = has_metres && sound_intervals_ == kSoundIntervals;
  // With no depth to go by, an IMU that errs for a while can turn the whole scene inside out.
  if (NoiseEstimator louder = noise_; !ScaleHasSettled(phase) && louder.Leap()) {
    suspicions.louder_noise = louder.noise();
  }
  const SolveOptions solve{
      kConflictIterations,        kConvergedGainAtStart, options_.prior.gauge, depth_prior_, true,
      options_.solver.formulation};
  conflict_ = std::make_unique<Conflict>(window_, solve, share, suspicions);
}

bool SlidingWindow::SettleConflict(double effort) {
  if (!conflict_) return true;
  effort_ += conflict_->Work(effort);
  if (!conflict_->is_done()) return false;
  Adopt(std::exchange(conflict_, nullptr)->TakeResult());
  return true;
}

void SlidingWindow::Adopt(Resolution resolution) {
  const Culprit culprit = resolution.culprit;
  VLOG(1) << "conflict: " << kCulpritNames[static_cast<int>(culprit)] << " at fault";
  window_ = std::move(resolution.window);
  if (culprit == Culprit::kImages) return NoteUsualOutliers();
  const Nanoseconds stamp = window_.frames().back().stamp;
  is_stuck_ = false;
  marginals_ = KeyframeMarginals(std::move(resolution.information), window_);
  if (culprit != Culprit::kSolve) sensor_blamed_ = stamp;
  if (culprit == Culprit::kClock) history_.clear();
  if (culprit == Culprit::kImuNoise) noise_.Leap();
  if (resolution.imu_error) noise_.NoteFault(*resolution.imu_error, stamp);
}

std::optional<Marginals> SlidingWindow::PresentMarginals() const {
  return KeyframeMarginals(StateInformation(window_, depth_prior_), window_);
}

// A window of the size that was asked for gets the iterations that were. One that has grown by
// itself leaves to the next keyframe what does not fit into this frame.
double SlidingWindow::AllowedEffort() const {
  return std::ssize(window_.frames()) > options_.window.size + 2 ? kEffortOfAFrame : HUGE_VAL;
}

// For when the scale may be far off.
bool SlidingWindow::SolveFully(double max_effort) {
  return SolveWith(kFullIterations, kFullyConvergedGain, true, max_effort);
}

bool SlidingWindow::SolveWith(int max_iterations, double tolerance, bool scale_may_jump,
                              double max_effort) {
  SolveSummary summary =
      Solve(window_, {max_iterations, tolerance, options_.prior.gauge, depth_prior_, scale_may_jump,
                      options_.solver.formulation, max_effort});
  iterations_ = summary.iterations;
  last_effort_ = summary.effort;
  effort_ += summary.effort;
  is_stuck_ = summary.gain_left > kMostGainLeft;
  marginals_ =
      summary.usable ? KeyframeMarginals(std::move(summary.information), window_) : std::nullopt;
  return summary.usable;
}

ScaleEvidence SlidingWindow::MeasureScale(Phase phase, double aided_sigma) {
  const std::optional<double> inverse_depth = MedianInverseDepth(window_);
  if (inverse_depth) {
    window_.set_typical_inverse_depth(
        std::clamp(*inverse_depth, 1 / kFurthestScene, 1 / kNearestDepth));
  }
  ScaleEvidence evidence{inverse_depth.has_value(), 0,
                         std::ssize(window_.frames()) >= options_.window.max_size};
  evidence.would_forget = evidence.window_is_full && !CanThinOut(window_);
  open_scale_sigma_ = 0;
  if (ScaleHasSettled(phase)) {
    if (marginals_ && window_.frames().back().keyframe) {
      scale_monitor_.Update(window_, *marginals_, aided_sigma);
    }
    evidence.sigma = scale_monitor_.sigma();
  } else if (is_stuck_) {
    evidence.sigma = HUGE_VAL;
  } else if (inverse_depth && !StereoSettlesScale(window_, *inverse_depth)) {
    evidence.sigma = ScaleSigmaFromMotion(
        evidence.would_forget ? HUGE_VAL
                              : WantedScaleSigma(phase, evidence.window_is_full, options_.start));
    VLOG(1) << "scale: a sigma of " << evidence.sigma << " at "
            << window_.frames().back().State().velocity.norm() << " m/s";
    open_scale_sigma_ = evidence.sigma;
    ReviseGuessOfDepth(evidence.sigma);
  }
  return evidence;
}

// The guess slowly gives way to the measurement, as far as that is the better of the two.
void SlidingWindow::ReviseGuessOfDepth(double scale_sigma) {
  constexpr double kRate = 0.3;
  double& guess = options_.vision.scene_depth;
  guess /= std::pow(guess * window_.typical_inverse_depth(),
                    kRate / (1 + std::pow(scale_sigma / kGuessSigma, 2)));
}

// The solve's information is of the point before its last step. If that was an overshoot, the kinks
// in its path pass for acceleration, so the present point must confirm a scale that would settle.
// It must do so without the depth prior, which is no measurement.
double SlidingWindow::ScaleSigmaFromMotion(double wanted) const {
  constexpr double kFaint = 0.03;  // but enough to keep each landmark finite
  const auto sigma_by = [&](const std::optional<Marginals>& marginals) {
    return marginals ? WindowScaleSigma(window_, *marginals) : HUGE_VAL;
  };
  const double sigma = sigma_by(marginals_);
  if (sigma >= wanted) return sigma;
  const InverseDepthPrior faint{depth_prior_.mean, kFaint * depth_prior_.weight_without_depth, 0};
  return sigma_by(KeyframeMarginals(StateInformation(window_, faint), window_));
}

bool SlidingWindow::CanSolveAgain() const {
  return last_effort_ * (1 + 2.0 / std::max(iterations_, 1)) <= kEffortOfAFrame;
}

bool SlidingWindow::PutOffSettling() {
  leaves_guess_out_ = HasGuess() && !CanSolveAgain();
  return leaves_guess_out_;
}

bool SlidingWindow::SettleScale() {
  const bool solves = HasGuess() || CanSolveAgain();
  depth_prior_ = InverseDepthPriorFor(window_, options_.vision, false);
  if (solves) {
    if (!SolveFully(AllowedEffort())) return false;
    // The prior is about to take what this solve has left, and a landmark may have run away.
    RejectOutliers(window_, options_.vision.outlier);
  }
  if (marginals_) scale_monitor_.Begin(window_, *marginals_, open_scale_sigma_);
  MeasureScale(Phase::kScaleSettled);
  return true;
}

void SlidingWindow::AnchorAt(const Estimate& first_pose, FrameId frame) {
  scale_monitor_.Turn(Aligning(window_.frames().back().State(), first_pose.state).linear());
  MoveWindowTo(first_pose.state, window_);
  anchor_ = AnchorWithin(frame, first_pose.covariance.topLeftCorner<6, 6>());
  SetStartPrior(window_, anchor_, options_.start);
  marginals_ = PresentMarginals();
}

std::optional<StateMatrix> SlidingWindow::NewestCovariance() const {
  if (!marginals_) return std::nullopt;
  const Frame& newest = window_.frames().back();
  StateMatrix covariance = CovarianceSinceOrigin(newest, *marginals_);
  scale_monitor_.Widen(newest.State(), covariance);
  if (!covariance.allFinite()) return std::nullopt;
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
  if (options_.prior.delay == 0) return true;
  // A prior that can be rebuilt is the first suspect of any conflict.
  const bool is_due =
      ++keyframes_since_rebuild_ >= kKeyframesBetweenRebuilds || NewestOutliers().IsConflict();
  if (!is_due || !HasMovedSince(window_, history_)) return true;
  VLOG(1) << "reopen: " << history_.size() << " marginalizations";
  Reopen(window_, history_);
  history_.clear();
  keyframes_since_rebuild_ = 0;
  Triangulate(window_);
  return SolveFully(HUGE_VAL);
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
    const bool has_moved = !window_.frames()[1].at_rest;
    const bool hold = has_moved && ScaleIsOpen(phase);
    const bool would_wait = hold || (has_moved && LacksParallax(window_, options_.keyframes));
    if (would_wait && std::ssize(window_.frames()) <= options_.window.max_size) break;
    if (would_wait && ThinOut(window_)) continue;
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
  PriorOptions options = options_.prior;
  if (!ScaleHasSettled(phase)) {
    window_.DropObservations(window_.frames().front().id);
    options.ended_tracks = false;
  }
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
