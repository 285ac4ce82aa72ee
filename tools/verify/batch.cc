#include "marvio/tools/verify/batch.h"

#include <fmt/core.h>

#include "marvio/estimator/sliding/delayed_marginalization.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/verify/aligned_states.h"
#include "marvio/tools/verify/batch_solution.h"
#include "marvio/tools/verify/leak_check.h"

namespace marvio {
namespace {

constexpr double kBatchBar = 1;        // sigma, RMS
constexpr int kLongestBatch = 2000;    // keyframes; the most that diagnostics.history allows
constexpr double kFramesInHand = 0.2;  // s; the last keyframe may come this much later than due

double LargestOfKind(const Eigen::VectorXd& states, int kind) {
  const Eigen::MatrixXd by_frame = states.reshaped(kStateSize, Eigen::AutoSize);
  return by_frame.middleRows<3>(kind).colwise().norm().maxCoeff();
}

double LargestCrossTerm(Eigen::MatrixXd matrix) {
  for (int row = 0; row < matrix.rows(); row += 3) matrix.block<3, 3>(row, row).setZero();
  return matrix.cwiseAbs().maxCoeff();
}

std::string FormatBatchRow(int size, const BatchDifference& row) {
  return fmt::format("{:6}{:7}{:11.3f}{:11.3f}{:9.2f}{:10.3f}{:9.3f} to {:.3f}{:13.3f}\n", size,
                     row.keyframes, row.rms_sigmas, row.most_sigmas, 1e3 * row.position,
                     1e3 * row.rotation, row.least_sigma_ratio, row.most_sigma_ratio,
                     row.cross_covariance);
}

}  // namespace

std::optional<BatchDifference> CompareWithBatch(const SlidingWindow& sliding) {
  const Window& window = sliding.window();
  const std::vector<BlockId> blocks = FrameBlocks(window);
  Window batch = window;
  Reopen(batch, sliding.history());
  const auto of_batch = SolveInFull(batch, sliding.DepthPrior(), blocks);
  const auto of_window = AnchoredMarginals(StateInformation(window, sliding.DepthPrior()));
  if (!of_batch || !of_window) return std::nullopt;

  const Eigen::MatrixXd reference = AlignedCovariance(*of_batch, window, batch);
  const Eigen::MatrixXd claimed = AlignedCovariance(of_window->Covariance(blocks), window, window);
  const Eigen::VectorXd per_sigma = reference.diagonal().cwiseSqrt().cwiseInverse();
  const Eigen::VectorXd difference = AlignedDifference(window, batch);
  const Eigen::VectorXd sigmas = difference.cwiseProduct(per_sigma);
  const Eigen::VectorXd ratios = claimed.diagonal().cwiseSqrt().cwiseProduct(per_sigma);
  return BatchDifference{
      .keyframes = static_cast<int>(batch.frames().size()),
      .rms_sigmas = sigmas.norm() / std::sqrt(sigmas.size() - kGaugeSize),
      .most_sigmas = sigmas.cwiseAbs().maxCoeff(),
      .position = LargestOfKind(difference, kPosition),
      .rotation = LargestOfKind(difference, kRotation),
      .least_sigma_ratio = ratios.minCoeff(),
      .most_sigma_ratio = ratios.maxCoeff(),
      .cross_covariance = LargestCrossTerm(per_sigma.asDiagonal() * (claimed - reference) *
                                           per_sigma.asDiagonal())};
}

Finding VerifyBatch(const Scenario& scenario, OdometryOptions options, std::span<const int> sizes) {
  std::string table =
      "window  batch  rms/sigma  max/sigma   p (mm)  R (mrad)       sigma ratio  cross terms\n";
  options.diagnostics.history = kLongestBatch;
  const std::array end = {scenario.duration - 2 * options.keyframes.max_interval - kFramesInHand};
  double worst = 0;
  bool complete = true;
  LeakCheck leak;
  for (const int size : sizes) {
    options.window.size = size;
    std::optional<BatchDifference> row;
    VisitWindows(scenario, options, end, [&](const SlidingWindow& sliding, double /*seconds*/) {
      row = CompareWithBatch(sliding);
      leak.Measure(sliding);
    });
    complete = complete && row && std::isfinite(row->rms_sigmas);
    if (row) worst = std::max(worst, row->rms_sigmas);
    table += row ? FormatBatchRow(size, *row) : fmt::format("{:6}  no solution\n", size);
  }
  if (!complete) return {table, "a window had marginalized nothing by the end, or was singular"};
  return leak.Judge(
      {table,
       fmt::format("states differ by up to {:.3f} sigma RMS; the bar is {}", worst, kBatchBar),
       worst < kBatchBar});
}

}  // namespace marvio
