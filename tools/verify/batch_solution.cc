#include "marvio/tools/verify/batch_solution.h"

#include <Eigen/SparseCholesky>

#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/window_factors.h"

namespace marvio {
namespace {

constexpr int kFullSolveRounds = 10;
constexpr int kIterationsInRound = 3;
// A step of one sigma lowers the cost by 1/2, so this is a fifth of one.
constexpr double kNegligibleGain = 0.02;

Layout AllVariables(const Window& window) {
  std::vector<BlockId> ids = window.StateIds();
  std::erase(ids, kOriginId);
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.Counts()) ids.push_back(landmark.block.id());
  }
  return {std::move(ids), window.Lookup()};
}

Eigen::SparseMatrix<double> SparseJacobian(std::span<const Factor> factors, const Layout& layout,
                                           const BlockLookup& lookup) {
  std::vector<Eigen::Triplet<double>> entries;
  Linearizer linearizer;
  int height = 0;
  for (const Factor& factor : factors) {
    const std::optional<SquareRoot> rows = Linearize(factor, lookup, linearizer);
    if (!rows) continue;
    const std::vector<Layout::Run> runs = layout.SharedWith(rows->layout);
    for (int row = 0; row < rows->jacobian.rows(); ++row, ++height) {
      for (const Layout::Run& run : runs) {
        for (int i = 0; i < run.size; ++i) {
          entries.emplace_back(height, run.here + i, rows->jacobian(row, run.there + i));
        }
      }
    }
  }
  Eigen::SparseMatrix<double> jacobian(height, layout.dimension());
  jacobian.setFromTriplets(entries.begin(), entries.end());
  return jacobian;
}

std::optional<Eigen::MatrixXd> SparseCovariance(const Eigen::SparseMatrix<double>& jacobian,
                                                const Layout& layout,
                                                std::span<const BlockId> wanted) {
  const Eigen::SimplicialLLT<Eigen::SparseMatrix<double>> cholesky(jacobian.transpose() * jacobian);
  if (cholesky.info() != Eigen::Success) return std::nullopt;
  std::vector<int> columns;
  for (const BlockId id : wanted) {
    const Layout::Slot& slot = *layout.Find(id);
    for (int i = 0; i < slot.size; ++i) columns.push_back(slot.offset + i);
  }
  Eigen::MatrixXd covariance(columns.size(), columns.size());
  for (int i = 0; i < covariance.cols(); ++i) {
    const Eigen::VectorXd unit = Eigen::VectorXd::Unit(layout.dimension(), columns[i]);
    covariance.col(i) = cholesky.solve(unit).eval()(columns);
  }
  return covariance;
}

}  // namespace

std::optional<Eigen::MatrixXd> PlainCovariance(const Window& window,
                                               const InverseDepthPrior& depth_prior,
                                               std::span<const BlockId> wanted) {
  const Layout layout = AllVariables(window);
  return SparseCovariance(SparseJacobian(AllFactors(window, depth_prior), layout, window.Lookup()),
                          layout, wanted);
}

std::optional<Eigen::MatrixXd> SolveInFull(Window& window, const InverseDepthPrior& depth_prior,
                                           std::span<const BlockId> wanted) {
  for (const BlockId id : AllVariables(window).Ids()) window.BlockOf(id).FreeLinearizationPoint();
  // Each round integrates the IMU again, where the last one has moved a bias.
  for (int round = 0; round < kFullSolveRounds; ++round) {
    window.Refresh();
    const double cost = TotalCost(window, depth_prior);
    if (!SolveFull(window, {kIterationsInRound, 0, Gauge::kAnchored, depth_prior})) {
      return std::nullopt;
    }
    if (cost - TotalCost(window, depth_prior) < kNegligibleGain) break;
  }
  return PlainCovariance(window, depth_prior, wanted);
}

}  // namespace marvio
