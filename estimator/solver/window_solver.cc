#include "marvio/estimator/solver/window_solver.h"

#include <limits>

#include "marvio/estimator/solver/reduced_system.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/marginalization/increment_problem.h"

namespace marvio {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kMostHalvings = 4;
constexpr double kGaugeHold = 1e10;  // information, 1/m^2 and 1/rad^2

Layout WithoutOrigin(const Layout& layout) {
  return layout.Select([](BlockId id) { return id != kOriginId; });
}

Information Restricted(const Information& information, Layout layout) {
  Information part(std::move(layout));
  part.Add(information);
  return part;
}

// The frame that a relative gauge holds: the newest that has a first estimate, which is usually the
// last keyframe. After a rest it is the oldest. A change of scale would drag that away from its
// first estimate, and the Jacobians would take the kink in the path for an acceleration.
const Frame& GaugeReference(const Window& window) {
  const auto last_keyframe = window.frames.rbegin() + (window.frames.size() > 1 ? 1 : 0);
  const auto pinned = std::find_if(last_keyframe, window.frames.rend(), [](const Frame& frame) {
    return frame.pose.has_first_estimate();
  });
  return pinned != window.frames.rend() ? *pinned : *last_keyframe;
}

// Nothing observes global position and yaw, so the solve must hold something: the origin, or a
// keyframe. The hold acts on the step alone and never reaches the prior.
//
// With the origin held, each correction of the past shifts the whole window away from its first
// estimates, and the Jacobians get wrong baselines. With a keyframe held, each first estimate
// stands rightly next to the one before, and the origin takes the shift.
Information WithGaugeHeld(const Information& states, const Window& window, Gauge gauge) {
  if (gauge == Gauge::kAnchored) return Restricted(states, WithoutOrigin(states.layout));
  Information held = states;
  const int pose = held.layout.Find(GaugeReference(window).pose.id())->offset;
  for (const int i : kGaugeRows) held.hessian(pose + i, pose + i) += kGaugeHold;
  return held;
}

// Cameras alone leave some directions free, and Cholesky needs them damped. As in
// Levenberg-Marquardt that shortens the step and leaves the solution where it is.
std::optional<SquareRoot> DampedRoot(const Information& information) {
  const Eigen::VectorXd scale = information.hessian.diagonal().cwiseAbs().array() + 1;
  for (const double damping : {1e-12, 1e-9, 1e-6}) {
    if (auto root = CholeskyRoot(information, damping * scale)) return root;
  }
  return std::nullopt;
}

double CostOf(std::span<const Factor> factors, const Window& window) {
  Linearizer linearizer;
  const BlockLookup lookup = window.Lookup();
  double cost = 0;
  for (const Factor& factor : factors) {
    if (!linearizer.EvaluateWeighted(factor, lookup, false)) return kInfinity;
    cost += linearizer.cost();
  }
  return cost;
}

Information Combine(const ReducedSystem& reduced, std::span<const Factor> factors,
                    const Window& window) {
  const BlockLookup lookup = window.Lookup();
  Information information = Restricted(reduced.states(), Layout(window.StateIds(), lookup));
  Linearizer linearizer;
  for (const Factor& factor : factors) {
    if (const auto rows = Linearize(factor, lookup, linearizer)) information.Add(*rows);
  }
  return information;
}

// While the scale is open, a step that gains next to nothing may stretch the path by a third.
// Inverse depths do not follow that linearly, and would all look like outliers.
void RefitLandmarks(Window& window, const InverseDepthPrior& pull) {
  const ReducedSystem reduced(window, pull);
  reduced.MoveLandmarks(Eigen::VectorXd::Zero(reduced.states().layout.dimension()), 1, window);
}

// One linearization and the step from it, which can be shortened after the fact.
class Step {
 public:
  Step(const Window& window, std::span<const Factor> factors, const SolveOptions& options)
      : options_(options),
        reduced_(window, options.pull),
        cost_(reduced_.cost() + CostOf(factors, window)) {}

  [[nodiscard]] const ReducedSystem& reduced() const { return reduced_; }
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] double gain() const { return increment_.initial_cost - increment_.final_cost; }

  bool Find(const Window& window, std::span<const Factor> factors) {
    const Gauge gauge = options_.gauge;
    const auto root = DampedRoot(WithGaugeHeld(reduced_.states(), window, gauge));
    if (!root || !std::isfinite(cost_)) return false;
    layout_ = Layout(window.StateIds(), window.Lookup());
    if (gauge == Gauge::kAnchored) layout_ = WithoutOrigin(layout_);
    increment_ = SolveIncrement(layout_, factors, *root, window.Lookup(), {});
    return increment_.usable;
  }

  // Turning about one axis adds up, so a negative fraction takes part of the step back exactly.
  void Take(double fraction, Window& window) const {
    window.Move(layout_, fraction * increment_.step);
    reduced_.MoveLandmarks(Gather(increment_.step, layout_, reduced_.states().layout), fraction,
                           window);
    if (options_.scale_may_jump) RefitLandmarks(window, options_.pull);
  }

 private:
  const SolveOptions& options_;
  ReducedSystem reduced_;
  double cost_;
  Layout layout_;
  Increment increment_;
};

}  // namespace

SolveSummary Solve(Window& window, const SolveOptions& options) {
  window.Refresh();
  const std::vector<Factor> factors = window.MotionFactors();
  SolveSummary summary;
  auto step = std::make_unique<Step>(window, factors, options);
  while (true) {
    if (!step->Find(window, factors)) return summary;
    if (++summary.iterations == options.max_iterations || step->gain() < options.tolerance) break;
    step->Take(1, window);

    // Ceres judged the step on linearized reprojections. The next linearization shows the truth.
    auto next = std::make_unique<Step>(window, factors, options);
    for (int i = 1; i <= kMostHalvings && !(next->cost() < step->cost() + kHarmlessRise); ++i) {
      step->Take(-std::ldexp(1.0, -i), window);
      next = std::make_unique<Step>(window, factors, options);
    }
    step = std::move(next);
  }
  // Before the last step: cameras and IMU agree on the unobservable directions only at one point.
  summary.information = Combine(step->reduced(), factors, window);
  step->Take(1, window);
  summary.usable = true;
  return summary;
}

Information StateInformation(const Window& window, const InverseDepthPrior& pull) {
  return Combine(ReducedSystem(window, pull), window.MotionFactors(), window);
}

std::optional<Marginals> AnchoredMarginals(const Information& information) {
  return Marginals::Of(Restricted(information, WithoutOrigin(information.layout)));
}

}  // namespace marvio
