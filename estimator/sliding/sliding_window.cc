#include "marvio/estimator/sliding/sliding_window.h"

#include "marvio/estimator/sliding/adaptive_window.h"
#include "marvio/estimator/sliding/delayed_marginalization.h"
#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

// A step that gains less for each new observation moves features by under a pixel. The
// linearization holds that far, and the next keyframe's solve takes up what is left.
constexpr double kConvergedGainEach = 1.3;
constexpr double kConvergedGainAtStart = 5;
constexpr double kFullyConvergedGain = 0.5;
constexpr int kFullIterations = 12;
constexpr int kKeyframesBetweenRebuilds = 5;
// Once the window is full, a scale this many times less certain than wanted must do: to wait on
// would be to forget the very acceleration that showed it.
constexpr double kScaleSlack = 2.5;
constexpr double kScaleLoss = 4;  // and at this many times, a settled scale counts as lost
// The scene's typical depth stays within this factor of the guess. It only steadies new landmarks.
constexpr double kDepthRange = 20;

}  // namespace

SlidingWindow::SlidingWindow(Calibration calibration, const OdometryOptions& options)
    : calibration_(std::move(calibration)), options_(options), audit_(options.diagnostics) {
  Clear();
}

void SlidingWindow::Clear() {
  window_ = EmptyWindow(calibration_, options_);
  departures_.clear();
  size_ = options_.window.size;
  scale_is_settled_ = false;
  scale_is_open_ = true;
  scale_is_lost_ = false;
  scale_monitor_ = {};
}

InverseDepthPrior SlidingWindow::DepthPrior() const {
  return InverseDepthPriorFor(window_, options_.vision, scale_is_open_);
}

void SlidingWindow::AnchorAt(const Estimate& first_pose) {
  MoveWindowTo(first_pose.state, window_);
  std::fill_n(window_.origin.data(), kGaugeSize, 0);
  anchor_ = AnchorWithin(window_.frames.back().id, first_pose.covariance.topLeftCorner<6, 6>());
  SetStartPrior(window_, anchor_, calibration_, options_);
  marginals_ = AnchoredMarginals(StateInformation(window_, DepthPrior()));
}

std::optional<OutlierSummary> SlidingWindow::Update() {
  if (!SolveWindow() || !RebuildPriorIfMoved()) return std::nullopt;
  OutlierSummary verdict = RejectOutliers(window_, options_.vision.outlier);
  const bool was_open = scale_is_open_;
  JudgeScale();
  // The pull towards the guessed depth must be out of the estimate before the prior freezes it.
  if (was_open && scale_is_settled_ && !SolveFully()) return std::nullopt;
  if (options_.window.adaptive) size_ = AdaptedSize(size_, window_, options_.window);
  if (options_.prior.linearization == Linearization::kStrictFej && scale_is_settled_)
    FixAllLinearizationPoints();
  return verdict;
}

bool SlidingWindow::SolveWindow() {
  Triangulate(window_);
  const double tolerance =
      kConvergedGainAtStart +
      (scale_is_open_ ? 0 : kConvergedGainEach * window_.frames.back().sightings);
  return SolveWith({options_.window.max_iterations, tolerance, options_.prior.gauge, DepthPrior(),
                    scale_is_open_});
}

// For when the scale may be far off: it has just lost its pull, or its prior.
bool SlidingWindow::SolveFully() {
  return SolveWith(
      {kFullIterations, kFullyConvergedGain, options_.prior.gauge, DepthPrior(), true});
}

bool SlidingWindow::SolveWith(const SolveOptions& options) {
  const SolveSummary summary = Solve(window_, options);
  iterations_ = summary.iterations;
  marginals_ = summary.usable ? AnchoredMarginals(summary.information) : std::nullopt;
  return summary.usable;
}

std::optional<StateMatrix> SlidingWindow::NewestCovariance() const {
  if (!marginals_) return std::nullopt;
  const Frame& newest = window_.frames.back();
  StateMatrix covariance = marginals_->Covariance(std::array{newest.pose.id(), newest.motion.id()});
  if (!covariance.allFinite()) return std::nullopt;
  scale_monitor_.Widen(newest.State(), covariance);
  return covariance;
}

void SlidingWindow::JudgeScale() {
  const std::optional<double> inverse_depth = MedianInverseDepth(window_);
  if (inverse_depth) {
    const double guess = 1 / options_.vision.scene_depth;
    window_.typical_inverse_depth =
        std::clamp(*inverse_depth, guess / kDepthRange, guess * kDepthRange);
  }
  if (!scale_is_settled_) {
    scale_is_settled_ =
        inverse_depth && (StereoGivesScale(window_, *inverse_depth) || MotionGivesScale());
    scale_is_open_ = inverse_depth && !scale_is_settled_;
  }
  if (!scale_is_settled_ || !marginals_ || !window_.frames.back().keyframe) return;
  scale_monitor_.Update(window_, *marginals_);
  scale_is_lost_ = scale_monitor_.sigma() >
                   options_.start.scale_sigma * (scale_is_lost_ ? kScaleSlack : kScaleLoss);
}

// The solve's information is of the point before its last step. If that was an overshoot, the kinks
// in its path pass for acceleration, so the present point must confirm it.
bool SlidingWindow::MotionGivesScale() const {
  const bool is_full = std::ssize(window_.frames) >= options_.window.max_size;
  const double wanted = options_.start.scale_sigma * (is_full ? kScaleSlack : 1);
  const auto shows_scale = [&](const std::optional<Marginals>& marginals) {
    return marginals && WindowScaleSigma(window_, *marginals) < wanted;
  };
  return shows_scale(marginals_) &&
         shows_scale(AnchoredMarginals(StateInformation(window_, DepthPrior())));
}

void SlidingWindow::FixAllLinearizationPoints() {
  for (Frame& frame : window_.frames) {
    frame.pose.FixLinearizationPoint();
    frame.motion.FixLinearizationPoint();
  }
  for (auto& [id, landmark] : window_.landmarks) {
    if (landmark.has_depth) landmark.block.FixLinearizationPoint();
  }
}

bool SlidingWindow::RebuildPriorIfMoved() {
  if (options_.prior.delay == 0 || ++keyframes_since_rebuild_ < kKeyframesBetweenRebuilds ||
      !HasMovedSince(window_, departures_)) {
    return true;
  }
  Reopen(window_, departures_);
  departures_.clear();
  keyframes_since_rebuild_ = 0;
  Triangulate(window_);
  return SolveFully();
}

void SlidingWindow::DropSecondNewest(FrameResult& result) {
  PriorRecord record = audit_.Begin(0);
  MarginSecondNew(window_, options_.prior, record);
  if (window_.prior) audit_.End(window_, DepthPrior(), record, result.warnings);
  result.priors.push_back(std::move(record));
}

void SlidingWindow::Slide(FrameResult& result, std::vector<NavState>& finished) {
  while (std::ssize(window_.frames) - 1 > size_) {
    // What was learned at rest does not depend on the scale, so it may go into the prior.
    const bool hold = scale_is_open_ && !window_.frames[1].at_rest;
    if (hold && std::ssize(window_.frames) <= options_.window.max_size) return;
    if (hold && ThinOut(window_)) continue;
    AppendStates(window_, 0, finished);
    if (options_.prior.recover_factors) {
      if (const auto factors = recovery_.Recover(window_, DepthPrior())) {
        result.recovered.push_back(*factors);
      }
    }
    if (hold) {
      ForgetOldest();
      return;
    }
    MarginalizeOldest(result);
  }
}

void SlidingWindow::MarginalizeOldest(FrameResult& result) {
  const PriorOptions& options = options_.prior;
  if (!scale_is_settled_) DropObservations(window_, window_.frames.front().id);
  PriorRecord record = audit_.Begin(iterations_);
  departures_.push_back(MarginOld(window_, options, record));
  audit_.End(window_, DepthPrior(), record, result.warnings);
  result.priors.push_back(std::move(record));
  for (Landmark& landmark : departures_.back().marginalized) {
    AppendPoint(window_, landmark, result.points);
    landmark.reported = true;
  }
  const int held = options.delay > 0 ? options.delay : options_.diagnostics.history;
  if (std::ssize(departures_) > held) departures_.pop_front();
}

void SlidingWindow::ForgetOldest() {
  if (anchor_.frame <= window_.frames.front().id) {
    const Block& heir = window_.frames[1].pose;
    scale_monitor_.NoteForgotten(window_);
    anchor_.frame = heir.id().index;
    if (marginals_) {
      anchor_ = AnchorWithin(anchor_.frame, marginals_->Covariance(std::array{heir.id()}));
    }
  }
  DiscardOldest(window_);
  departures_.clear();
  for (const BlockId id : window_.StateIds()) window_.BlockOf(id).FreeLinearizationPoint();
  SetStartPrior(window_, anchor_, calibration_, options_);
}

void AppendStates(const Window& window, std::size_t index, std::vector<NavState>& states) {
  NavState state = window.frames[index].State();
  states.push_back(state);
  if (index + 1 == window.frames.size()) return;
  const Frame& next = window.frames[index + 1];
  auto step = next.imu->steps().begin();
  for (const Nanoseconds stamp : next.passed) {
    while (state.stamp < stamp) Propagate(*step++, next.imu->gravity().norm(), state);
    states.push_back(state);
  }
}

void AppendPoint(const Window& window, const Landmark& landmark, std::vector<MapPoint>& points) {
  const double inverse_depth = landmark.block.data()[2];
  if (landmark.reported || !landmark.has_depth ||
      inverse_depth < 10 * landmark.inverse_depth_sigma) {
    return;
  }
  const Eigen::Vector3d ray = landmark.chart.Ray(landmark.block.data(), Eigen::Vector3d::Zero());
  points.push_back({landmark.track, OutputFromWindow(window) * (ray / inverse_depth)});
}

}  // namespace marvio
