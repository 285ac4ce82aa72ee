// The full formulation: the whole window as one ceres::Problem, as a textbook would write it.

#include <ceres/problem.h>
#include <ceres/solver.h>
#include <glog/logging.h>

#include <deque>

#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/marginalization/ceres_settings.h"
#include "marvio/marginalization/first_estimate_cost.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

constexpr std::size_t kLongestDenseWindow = 50;  // frames

// Copies of the blocks that the factors touch, sorted by id. Ceres orders blocks by their address,
// so they must lie side by side for results to be the same from run to run.
std::vector<Block> BlocksOf(std::span<const Factor> factors, const Window& window) {
  std::vector<BlockId> ids;
  for (const Factor& factor : factors) {
    ids.insert(ids.end(), factor.blocks.begin(), factor.blocks.end());
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<Block> blocks(ids.size());
  std::ranges::transform(ids, blocks.begin(), window.Lookup());
  return blocks;
}

// The Schur complement eliminates group 0 first. No two of its blocks may share a residual, so the
// landmarks that the prior ties together stay with the states.
int EliminationGroup(const Block& block, const Window& window) {
  const BlockId id = block.id();
  return id.kind == kLandmarkBlock && !window.landmarks().at(id.index).in_prior ? 0 : 1;
}

// A step may stretch the whole path, and inverse depths do not follow that linearly. Unless they
// are fitted again before the step is judged, Ceres rejects it and the scale only creeps.
void RefitLandmarksAfterEachStep(std::span<Block> blocks, const Window& window,
                                 ceres::Solver::Options& solver) {
  auto landmarks = std::make_shared<ceres::ParameterBlockOrdering>();
  for (Block& block : blocks) {
    if (EliminationGroup(block, window) == 0) landmarks->AddElementToGroup(block.data(), 0);
  }
  solver.use_inner_iterations = landmarks->NumElements() > 0;
  solver.inner_iteration_ordering = landmarks;
}

}  // namespace

std::optional<int> SolveFull(Window& window, const SolveOptions& options) {
  // The IMU factors, a reprojection for each observation, and the prior r0 + J (x [-] x0).
  std::vector<Factor> factors = AllFactors(window, options.depth_prior);
  if (options.gauge == Gauge::kRelative) {
    factors.push_back(AsFactor(Prior(KeyframeHold(window), window.Lookup())));
  }
  std::vector<Block> blocks = BlocksOf(factors, window);

  ceres::Problem problem(BorrowingProblemOptions());
  auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  for (Block& block : blocks) {
    AddBlock(block, block.id() == kOriginId && options.gauge == Gauge::kAnchored, problem);
    ordering->AddElementToGroup(block.data(), EliminationGroup(block, window));
  }

  Linearizer buffer;
  std::deque<FirstEstimateCost> costs;
  std::vector<double*> parameters;
  for (const Factor& factor : factors) {
    parameters.clear();
    for (const BlockId id : factor.blocks) {
      parameters.push_back(std::ranges::lower_bound(blocks, id, {}, &Block::id)->data());
    }
    problem.AddResidualBlock(&costs.emplace_back(factor, window.Lookup(), buffer),
                             const_cast<ceres::LossFunction*>(factor.loss.get()), parameters);
  }

  StopAfterSteps stop(options.max_iterations, options.tolerance);
  ceres::Solver::Options solver = GaussNewtonOptions(stop);
  if (window.frames().size() > kLongestDenseWindow) solver.linear_solver_type = ceres::SPARSE_SCHUR;
  solver.linear_solver_ordering = ordering;
  if (options.scale_may_jump) RefitLandmarksAfterEachStep(blocks, window, solver);
  ceres::Solver::Summary summary;
  ceres::Solve(solver, &problem, &summary);
  VLOG(2) << summary.BriefReport();
  VLOG(3) << summary.FullReport();
  if (!summary.IsSolutionUsable()) return std::nullopt;

  for (const Block& block : blocks) window.BlockOf(block.id()) = block;
  return static_cast<int>(summary.iterations.size()) - 1;
}

}  // namespace marvio
