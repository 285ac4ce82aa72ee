#pragma once

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

#include "marvio/marginalization/marginalization_info.h"

namespace marvio {

// The mean and covariance of some blocks, side by side in the order of their ids, and with
// each block multiplied by its unit.
struct Moments {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

// Vector blocks with linear factors on them, for which marginalization must be exact.
class LinearGraph {
 public:
  struct Term {
    BlockId block;
    Eigen::MatrixXd jacobian;
  };

  explicit LinearGraph(unsigned seed = 1) : random_(seed) {}

  // At a random value. Random factors see the block through `unit`, which scales their Jacobians.
  BlockId AddBlock(int size, double unit = 1);

  // r = sum of jacobian * block, less `measured`.
  Factor AddFactor(const std::vector<Term>& terms, const Eigen::VectorXd& measured);
  Factor AddRandomFactor(const std::vector<BlockId>& blocks, int rows);

  // From all factors at once, by plain dense algebra that shares nothing with the code under test.
  [[nodiscard]] Moments SolveInFull(const std::vector<BlockId>& wanted) const;
  // From a Gaussian on increments to the blocks' values.
  [[nodiscard]] Moments Solve(const Information& information) const;

  [[nodiscard]] Information InformationOf(const Prior& prior) const { return prior.At(Lookup()); }
  // With all factors.
  [[nodiscard]] Prior Marginalize(PriorForm form, const std::vector<BlockId>& leaving) const;

  [[nodiscard]] Block& operator[](BlockId id) { return blocks_.at(id); }
  [[nodiscard]] BlockLookup Lookup() const;
  Eigen::MatrixXd RandomMatrix(int rows, int columns);

 private:
  struct Rows {
    std::vector<Term> terms;
    Eigen::VectorXd measured;
    Factor factor;
  };

  std::mt19937 random_;
  std::map<BlockId, Block> blocks_;
  std::map<BlockId, double> units_;
  std::vector<Rows> rows_;
};

// The largest difference of any two entries.
double LargestDifference(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b);

void ExpectSameMoments(const Moments& actual, const Moments& expected);

using PriorFormTest = testing::TestWithParam<PriorForm>;

#define INSTANTIATE_FOR_BOTH_FORMS(suite)                                  \
  INSTANTIATE_TEST_SUITE_P(                                                \
      , suite, testing::Values(PriorForm::kSchur, PriorForm::kSquareRoot), \
      [](const auto& form) { return form.param == PriorForm::kSchur ? "Schur" : "SquareRoot"; })

}  // namespace marvio
