#include "test/marginalization/linear_graph.h"

#include <ceres/cost_function.h>

#include <Eigen/LU>
#include <limits>
#include <utility>

namespace marvio {
namespace {

class SumOfTerms final : public ceres::CostFunction {
 public:
  SumOfTerms(std::vector<LinearGraph::Term> terms, Eigen::VectorXd measured)
      : terms_(std::move(terms)), measured_(std::move(measured)) {
    set_num_residuals(static_cast<int>(measured_.size()));
    for (const LinearGraph::Term& term : terms_) {
      mutable_parameter_block_sizes()->push_back(static_cast<int>(term.jacobian.cols()));
    }
  }

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    Eigen::Map<Eigen::VectorXd> residual(residuals, num_residuals());
    residual = -measured_;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const Eigen::MatrixXd& jacobian = terms_[i].jacobian;
      residual += jacobian * Eigen::Map<const Eigen::VectorXd>(parameters[i], jacobian.cols());
      if (jacobians == nullptr || jacobians[i] == nullptr) continue;
      Eigen::Map<Linearizer::Jacobian>(jacobians[i], jacobian.rows(), jacobian.cols()) = jacobian;
    }
    return true;
  }

 private:
  std::vector<LinearGraph::Term> terms_;
  Eigen::VectorXd measured_;
};

// Of the cost x' H x / 2 + g' x. Where H is singular, the result holds for all else.
Moments Minimum(const Eigen::MatrixXd& hessian, const Eigen::VectorXd& gradient) {
  Eigen::FullPivLU<Eigen::MatrixXd> lu(hessian);
  lu.setThreshold(1e-12);
  const Eigen::MatrixXd inverse = lu.solve(Eigen::MatrixXd::Identity(lu.rows(), lu.rows()));
  return {-inverse * gradient, inverse};
}

}  // namespace

BlockId LinearGraph::AddBlock(int size, double unit) {
  const BlockId id{0, std::ssize(blocks_)};
  const Eigen::VectorXd value = RandomMatrix(size, 1) / unit;
  blocks_[id] = Block(id, std::span(value.data(), size), size);
  units_[id] = unit;
  return id;
}

Factor LinearGraph::AddFactor(const std::vector<Term>& terms, const Eigen::VectorXd& measured) {
  Factor factor{std::make_shared<SumOfTerms>(terms, measured), nullptr, {}};
  for (const Term& term : terms) factor.blocks.push_back(term.block);
  rows_.push_back({terms, measured, factor});
  return factor;
}

Factor LinearGraph::AddRandomFactor(const std::vector<BlockId>& blocks, int rows) {
  std::vector<Term> terms;
  terms.reserve(blocks.size());
  for (const BlockId id : blocks) {
    terms.push_back({id, units_.at(id) * RandomMatrix(rows, blocks_.at(id).size())});
  }
  return AddFactor(terms, RandomMatrix(rows, 1));
}

Moments LinearGraph::SolveInFull(const std::vector<BlockId>& wanted) const {
  std::map<BlockId, int> offsets;
  int size = 0;
  for (const auto& [id, block] : blocks_) offsets[id] = std::exchange(size, size + block.size());
  Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(size);
  for (const Rows& rows : rows_) {
    Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(rows.measured.size(), size);
    for (const Term& term : rows.terms) {
      jacobian.middleCols(offsets[term.block], term.jacobian.cols()) =
          term.jacobian / units_.at(term.block);
    }
    hessian += jacobian.transpose() * jacobian;
    gradient -= jacobian.transpose() * rows.measured;
  }
  std::vector<int> columns;
  for (const BlockId id : wanted) {
    for (int i = 0; i < blocks_.at(id).size(); ++i) columns.push_back(offsets[id] + i);
  }
  const Moments all = Minimum(hessian, gradient);
  return {all.mean(columns), all.covariance(columns, columns)};
}

Moments LinearGraph::Solve(const Information& information) const {
  Eigen::VectorXd values(information.layout.dimension());
  Eigen::VectorXd units(values.size());
  for (const Layout::Slot& slot : information.layout.slots()) {
    std::copy_n(blocks_.at(slot.id).data(), slot.size, &values[slot.offset]);
    units.segment(slot.offset, slot.size).setConstant(units_.at(slot.id));
  }
  Moments moments = Minimum(information.hessian.cwiseQuotient(units * units.transpose()),
                            information.gradient.cwiseQuotient(units));
  moments.mean += values.cwiseProduct(units);
  return moments;
}

Prior LinearGraph::Marginalize(PriorForm form, const std::vector<BlockId>& leaving) const {
  MarginalizationInfo info(Lookup(), form);
  for (const Rows& rows : rows_) info.Add(rows.factor);
  return info.Marginalize(leaving);
}

BlockLookup LinearGraph::Lookup() const {
  return [this](BlockId id) -> const Block& { return blocks_.at(id); };
}

Eigen::MatrixXd LinearGraph::RandomMatrix(int rows, int columns) {
  Eigen::MatrixXd matrix(rows, columns);
  for (double& entry : matrix.reshaped()) entry = std::normal_distribution<double>()(random_);
  return matrix;
}

double LargestDifference(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return std::numeric_limits<double>::infinity();
  return (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

void ExpectSameMoments(const Moments& actual, const Moments& expected) {
  EXPECT_LT(LargestDifference(actual.mean, expected.mean), 1e-9);
  EXPECT_LT(LargestDifference(actual.covariance, expected.covariance), 1e-9);
}

}  // namespace marvio
