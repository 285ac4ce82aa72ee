#include "marvio/tools/verify/full_problem.h"

#include <ceres/sized_cost_function.h>

#include <Eigen/SparseCholesky>

#include "marvio/marginalization/increment_problem.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

constexpr int kFullSolveRounds = 10;
constexpr int kIterationsInRound = 3;
// A step of one sigma lowers the cost by 1/2, so this is a fifth of one.
constexpr double kNegligibleGain = 0.02;

// A InverseDepthPrior on one landmark, whose third number is its inverse depth.
class InverseDepthCost final : public ceres::SizedCostFunction<1, kLandmarkSize> {
 public:
  InverseDepthCost(double mean, double weight) : mean_(mean), weight_(weight) {}

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    residuals[0] = weight_ * (parameters[0][2] - mean_);
    if (jacobians != nullptr) WriteJacobian(Eigen::RowVector3d(0, 0, weight_), jacobians, 0);
    return true;
  }

 private:
  double mean_;
  double weight_;
};

std::vector<Factor> AllFactors(const Window& window, const InverseDepthPrior& pull) {
  std::vector<Factor> factors = window.MotionFactors();
  factors.push_back(AsFactor(*window.prior));
  for (const auto& [id, landmark] : window.landmarks) {
    if (!landmark.Counts()) continue;
    for (const Observation& observation : landmark.observations) {
      factors.push_back(window.Reprojection(landmark, observation).factor);
    }
    const double weight = pull.WeightOf(landmark);
    if (weight == 0) continue;
    factors.push_back(
        {std::make_shared<InverseDepthCost>(pull.mean, weight), nullptr, {landmark.block.id()}});
  }
  return factors;
}

Layout AllVariables(const Window& window) {
  std::vector<BlockId> ids = window.StateIds();
  std::erase(ids, kOriginId);
  for (const auto& [id, landmark] : window.landmarks) {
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

std::optional<Eigen::MatrixXd> SolveInFull(Window& window, const InverseDepthPrior& pull,
                                           std::span<const BlockId> wanted) {
  const Layout layout = AllVariables(window);
  for (const BlockId id : layout.Ids()) window.BlockOf(id).FreeLinearizationPoint();
  // Each round integrates the IMU again, where the last one has moved a bias.
  for (int round = 0; round < kFullSolveRounds; ++round) {
    window.Refresh();
    const Increment increment = SolveIncrement(layout, AllFactors(window, pull), {},
                                               window.Lookup(), {kIterationsInRound, true});
    if (!increment.usable) return std::nullopt;
    window.Move(layout, increment.step);
    if (increment.initial_cost - increment.final_cost < kNegligibleGain) break;
  }
  return SparseCovariance(SparseJacobian(AllFactors(window, pull), layout, window.Lookup()), layout,
                          wanted);
}

}  // namespace marvio
