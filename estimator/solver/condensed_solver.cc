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

Information WithGaugeHeld(const Information& states, const Window& window, Gauge gauge) {
  if (gauge == Gauge::kAnchored) return WithOriginHeld(states);
  Information held = states;
  held.Add(KeyframeHold(window));
  return held;
}

// Cameras alone leave some directions free, and Cholesky needs them damped. As in
// Levenberg-Marquardt that shortens the step and leaves the solution where it is.
std::optional<SquareRoot> DampedRoot(const Information& information) {
  const Eigen::ArrayXd scale = information.hessian.diagonal().cwiseAbs();
  // A frame that sees only new landmarks gets nothing from them but rounding errors, of either
  // sign.
  for (const double floor : {1e-12, 1e-9, 1e-6, 1e-3, 1.0}) {
    if (auto root = CholeskyRoot(information, std::min(floor, 1e-6) * scale + floor)) return root;
  }
  return std::nullopt;
}

// One step of the landmarks alone.
void RefitLandmarks(Window& window, const InverseDepthPrior& depth_prior) {
  const ReducedSystem reduced(window, depth_prior);
  reduced.MoveLandmarks(Eigen::VectorXd::Zero(reduced.states().layout.dimension()), 1, window);
}

std::vector<Block> AllBlocks(const Window& window) {
  std::vector<Block> blocks;
  blocks.reserve(window.landmarks().size() + 2 * window.frames().size());
  for (const BlockId id : window.StateIds()) blocks.push_back(window.BlockOf(id));
  for (const auto& [id, landmark] : window.landmarks()) blocks.push_back(landmark.block);
  return blocks;
}

// One linearization of a window, and the step from it.
class Step {
 public:
  Step(Window& window, std::span<const Factor> factors, const SolveOptions& options)
      : window_(window),
        factors_(factors),
        options_(options),
        reduced_(window, options.depth_prior),
        factors_cost_(CostOf(factors, window.Lookup())) {}

  [[nodiscard]] const ReducedSystem& reduced() const { return reduced_; }
  // What the step gains by the linear model, beyond moving the landmarks alone.
  [[nodiscard]] double gain() const { return increment_.initial_cost - increment_.final_cost; }

  bool Find() {
    const auto root = DampedRoot(WithGaugeHeld(reduced_.states(), window_, options_.gauge));
    if (!root || !std::isfinite(reduced_.cost() + factors_cost_ + root->residual.sum())) {
      return false;
    }
    layout_ = Layout(window_.StateIds(), window_.Lookup());
    if (options_.gauge == Gauge::kAnchored) layout_ = WithoutOrigin(layout_);
    increment_ = SolveIncrement(layout_, factors_, *root, window_.Lookup());
    return increment_.usable;
  }

  // Ceres judged the step on linearized reprojections. This halves it until the true cost agrees,
  // and returns the fraction taken: zero, with the window as it was, if none would do.
  double Take() {
    const std::vector<Block> start = AllBlocks(window_);
    const auto stretch =
        options_.scale_may_jump ? std::optional<PathStretch>(window_) : std::nullopt;
    const auto undo = [&] {
      for (const Block& block : start) window_.BlockOf(block.id()) = block;
    };
    for (int halvings = 0; halvings <= kMostHalvings; ++halvings) {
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

  [[nodiscard]] bool Holds() const {
    return Cost() < reduced_.cost() + factors_cost_ + kHarmlessRise;
  }

  bool HoldsOnceRefitted() {
    RefitLandmarks(window_, options_.depth_prior);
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
  double factors_cost_;
  Layout layout_;
  Increment increment_;
};

}  // namespace

SolveSummary SolveCondensed(Window& window, const SolveOptions& options) {
  const std::vector<Factor> factors = StateFactors(window);
  SolveSummary summary;
  while (!summary.usable) {
    Step step(window, factors, options);
    if (!step.Find()) break;
    const bool is_last =
        ++summary.iterations == options.max_iterations || step.gain() < options.tolerance;
    // Before the step: cameras and IMU agree on the unobservable directions only at one point.
    if (is_last) summary.information = step.reduced().With(factors, window);
    const double fraction = step.Take();
    VLOG(2) << "iteration " << summary.iterations << " gains " << step.gain() << ", takes "
            << fraction;
    if (fraction == 0 && !is_last) summary.information = step.reduced().With(factors, window);
    summary.gain_left = std::pow(1 - fraction, 2) * step.gain();
    summary.usable = is_last || fraction == 0;
  }
  return summary;
}

}  // namespace marvio
