// The condensed formulation. Ceres spends more on keeping a residual block than a reprojection
// costs, so it gets all reprojections and the prior as one linear block on the states.

#include <glog/logging.h>

#include "marvio/estimator/solver/path_stretch.h"
#include "marvio/estimator/solver/reduced_system.h"
#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/marginalization/increment_problem.h"

namespace marvio {
namespace {

constexpr int kMostHalvings = 4;
// Of a whole step's gain, the next would gain about this share.
constexpr double kLeftByAStep = 0.02;

std::vector<Block> AllBlocks(const Window& window) {
  std::vector<Block> blocks;
  blocks.reserve(window.landmarks().size() + 2 * window.frames().size());
  for (const BlockId id : window.StateIds()) blocks.push_back(window.BlockOf(id));
  for (const auto& [id, landmark] : window.landmarks()) blocks.push_back(landmark.block);
  return blocks;
}

// What one iteration on a window costs.
class IterationEffort {
 public:
  // The states' system is dense, and at these sizes takes about the square of their number.
  explicit IterationEffort(const Window& window)
      : of_states_(kForAnyWindow + kForEachFrameSquared * std::pow(window.frames().size(), 2)) {
    for (const auto& [id, landmark] : window.landmarks()) {
      // Eliminating a landmark costs about as much as one more.
      if (landmark.Counts()) observations_ += static_cast<double>(landmark.observations.size() + 1);
    }
  }

  // If it goes through the observations so many more times.
  [[nodiscard]] double With(int passes) const {
    return of_states_ + observations_ * (2 + passes) / 3;
  }

 private:
  static constexpr double kForAnyWindow = 700;
  static constexpr double kForEachFrameSquared = 12;

  double of_states_;
  double observations_ = 0;
};

// One linearization of a window, and the step from it.
class Step {
 public:
  Step(Window& window, std::span<const Factor> factors, const SolveOptions& options)
      : window_(window),
        factors_(factors),
        options_(options),
        reduced_(window, options.depth_prior),
        linearized_(factors, window.Lookup()) {}

  // On all states, where they were before the step.
  [[nodiscard]] Information StartInformation() const { return reduced_.With(linearized_, window_); }
  // What the step gains by the linear model, beyond moving the landmarks alone.
  [[nodiscard]] double gain() const { return increment_.gain; }

  // Through the observations, of which one with Jacobians counts twice.
  [[nodiscard]] int passes() const { return passes_; }

  bool Find() {
    if (!std::isfinite(reduced_.cost())) return false;
    layout_ = Layout(window_.StateIds(), window_.Lookup());
    Information linear = reduced_.states();
    if (options_.gauge == Gauge::kAnchored) {
      layout_ = WithoutOrigin(layout_);
    } else {
      linear.Add(KeyframeHold(window_));
    }
    std::optional<Increment> found = SolveIncrement(layout_, linearized_, linear, window_.Lookup());
    if (found) increment_ = std::move(*found);
    return found.has_value();
  }

  // Ceres judged the step on linearized reprojections. This halves it until the true cost agrees,
  // and returns the fraction taken: zero, with the window as it was, if none would do.
  double Take(double first_fraction) {
    const std::vector<Block> start = AllBlocks(window_);
    const auto stretch =
        options_.scale_may_jump ? std::optional<PathStretch>(window_) : std::nullopt;
    const auto undo = [&] {
      for (const Block& block : start) window_.BlockOf(block.id()) = block;
    };
    for (int halvings = -std::ilogb(first_fraction); halvings <= kMostHalvings; ++halvings) {
      const double fraction = std::ldexp(1.0, -halvings);
      if (stretch) {
        Move(fraction);
        stretch->CarryLandmarks(window_);
        if (HoldsOnceRefitted()) return fraction;
        undo();
        stretch->Undo(window_);
      }
      Move(fraction);
      if ((!stretch && Holds()) || HoldsOnceRefitted()) return fraction;
      undo();
    }
    return 0;
  }

 private:
  void Move(double fraction) {
    window_.Move(layout_, fraction * increment_.step);
    reduced_.MoveLandmarks(Gather(increment_.step, layout_, reduced_.states().layout), fraction,
                           window_);
  }

  bool Holds() {
    ++passes_;
    return Cost() < reduced_.cost() + linearized_.cost() + kHarmlessRise;
  }

  bool HoldsOnceRefitted() {
    passes_ += 2;
    ReducedSystem::RefitLandmarks(window_, options_.depth_prior);
    return Holds();
  }

  [[nodiscard]] double Cost() const {
    return ReducedSystem::CostAt(window_, options_.depth_prior) +
           CostOf(factors_, window_.Lookup());
  }

  Window& window_;
  std::span<const Factor> factors_;
  const SolveOptions& options_;
  ReducedSystem reduced_;
  LinearizedFactors linearized_;
  Layout layout_;
  Increment increment_;
  int passes_ = 0;
};

}  // namespace

SolveSummary SolveCondensed(Window& window, const SolveOptions& options) {
  const std::vector<Factor> factors = StateFactors(window);
  const IterationEffort effort(window);
  SolveSummary summary;
  double& fraction = summary.last_fraction = options.last_fraction;
  while (!summary.usable) {
    Step step(window, factors, options);
    if (!step.Find()) break;
    const bool is_done =
        ++summary.iterations == options.max_iterations || step.gain() < options.tolerance;
    const bool is_last = is_done || summary.effort + 2 * effort.With(1) > options.max_effort;
    // A step that had to be halved is mostly followed by another.
    fraction = step.Take(std::min(1.0, 2 * fraction));
    summary.effort += effort.With(step.passes());
    VLOG(2) << "iteration " << summary.iterations << " gains " << step.gain() << ", takes "
            << fraction;
    summary.usable = is_last || fraction == 0;
    // Cameras and IMU agree on the unobservable directions only where both were linearized.
    if (summary.usable) summary.information = step.StartInformation();
    summary.was_cut_short = is_last && !is_done && fraction > 0;
    summary.gain_left =
        std::max(std::pow(1 - fraction, 2), summary.was_cut_short ? kLeftByAStep : 0) * step.gain();
  }
  return summary;
}

}  // namespace marvio
