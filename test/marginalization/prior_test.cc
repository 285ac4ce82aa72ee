// Linearization points and robust weights, and the prior as Ceres sees it.

#include <ceres/loss_function.h>
#include <ceres/manifold.h>
#include <ceres/sized_cost_function.h>

#include "marvio/marginalization/increment_problem.h"
#include "marvio/marginalization/prior_cost.h"
#include "test/marginalization/linear_graph.h"

namespace marvio {
namespace {

// r = x y, and no value for a negative x.
class ProductCost final : public ceres::SizedCostFunction<1, 2> {
 public:
  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    const double* xy = parameters[0];
    *residuals = xy[0] * xy[1];
    if (jacobians != nullptr) std::reverse_copy(xy, xy + 2, jacobians[0]);
    return xy[0] >= 0;
  }
};

TEST(Linearizer, TakesResidualsAtValuesAndJacobiansAtFirstEstimates) {
  Block block({}, std::array{2.0, 3.0}, 1);
  block.FixLinearizationPoint();
  block.Move(std::array{3.0, 4.0}.data());
  block.FixLinearizationPoint();
  Linearizer linearizer;
  ASSERT_TRUE(linearizer.Evaluate(ProductCost(), {&block, 1}, true));
  EXPECT_EQ(linearizer.residual()[0], 5 * 7);
  // Only x is fixable, and fixing its linearization point again changed nothing.
  EXPECT_EQ(LargestDifference(linearizer.jacobian(), Eigen::RowVector2d(7, 2)), 0);

  block.FreeLinearizationPoint();
  ASSERT_TRUE(linearizer.Evaluate(ProductCost(), {&block, 1}, true));
  EXPECT_EQ(LargestDifference(linearizer.jacobian(), Eigen::RowVector2d(7, 5)), 0);
}

using PriorPoint = PriorFormTest;
INSTANTIATE_FOR_BOTH_FORMS(PriorPoint);

TEST_P(PriorPoint, AFactorThatRefusesItsPointAddsNothing) {
  LinearGraph graph;
  const BlockId id = graph.AddBlock(2);
  *graph[id].data() = -1;
  MarginalizationInfo info(graph.Lookup(), GetParam());
  EXPECT_FALSE(info.Add(Factor{std::make_shared<ProductCost>(), nullptr, {id}}));
  EXPECT_EQ(info.Marginalize({}).layout().dimension(), 0);
}

TEST_P(PriorPoint, DiffusesOneBlockAlongOneDirectionAndKeepsItsMean) {
  LinearGraph graph;
  const BlockId other = graph.AddBlock(3);
  const BlockId walking = graph.AddBlock(2);
  graph.AddRandomFactor({other, walking}, 8);
  const Prior prior = graph.Marginalize(GetParam(), {});
  const Eigen::Vector2d sigma(0.6, -2);
  Moments expected = graph.Solve(graph.InformationOf(prior));
  expected.covariance.bottomRightCorner<2, 2>() += sigma * sigma.transpose();
  const Prior diffused = prior.Diffused(walking, sigma);
  ExpectSameMoments(graph.Solve(graph.InformationOf(diffused)), expected);
  ExpectSameMoments(graph.Solve(Information(diffused.Root())), expected);
}

TEST_P(PriorPoint, StaysTheFirstEstimateThroughLaterMarginalizations) {
  LinearGraph graph;
  const BlockId kept = graph.AddBlock(2);
  const Block first = graph[kept];
  graph.AddRandomFactor({kept}, 3);
  Prior prior = graph.Marginalize(GetParam(), {});
  const std::uint64_t digest = prior.Digest();
  graph[kept].FixLinearizationPoint();
  const auto move_and_marginalize = [&] {
    graph[kept].Move(graph.RandomMatrix(2, 1).data());
    const BlockId passing = graph.AddBlock(2);
    MarginalizationInfo info(graph.Lookup(), GetParam());
    info.Add(prior);
    info.Add(graph.AddRandomFactor({kept, passing}, 4));
    prior = info.Marginalize({&passing, 1});
    ExpectSameMoments(graph.Solve(graph.InformationOf(prior)), graph.SolveInFull({kept}));
  };
  for (int i = 0; i < 3; ++i) move_and_marginalize();
  EXPECT_EQ(prior.linearization_point()[0].LinearizationPoint(), first.LinearizationPoint());
  EXPECT_EQ(prior.Digest(), digest);

  graph[kept].FreeLinearizationPoint();
  move_and_marginalize();
  EXPECT_EQ(prior.Displacement(graph.Lookup()).norm(), 0);
  EXPECT_NE(prior.Digest(), digest);
}

TEST_P(PriorPoint, AMarginalNeedsNoValueOfTheBlocksThatLeave) {
  LinearGraph graph;
  const std::vector<BlockId> ids = {graph.AddBlock(2), graph.AddBlock(3)};
  graph.AddRandomFactor(ids, 8);
  const Prior prior = graph.Marginalize(GetParam(), {});
  for (const BlockId id : ids) graph[id].Move(graph.RandomMatrix(3, 1).data());
  const Prior marginal = prior.Marginal(Layout({ids[1]}, graph.Lookup()));
  ExpectSameMoments(graph.Solve(graph.InformationOf(marginal)), graph.SolveInFull({ids[1]}));
}

TEST_P(PriorPoint, RobustWeightsFreeze) {
  LinearGraph graph;
  const BlockId id = graph.AddBlock(1);
  Factor factor = graph.AddFactor({{id, Eigen::MatrixXd::Ones(1, 1)}}, Eigen::VectorXd::Zero(1));
  factor.loss = std::make_shared<ceres::HuberLoss>(2);
  // At 8 sigma Huber's squared weight is 2 / 8.
  *graph[id].data() = 8;
  MarginalizationInfo info(graph.Lookup(), GetParam());
  EXPECT_DOUBLE_EQ(info.Add(factor).value(), 64);
  const Prior prior = info.Marginalize({});

  *graph[id].data() = 1;
  const Information information = graph.InformationOf(prior);
  EXPECT_NEAR(information.hessian(0, 0), 0.25, 1e-15);
  EXPECT_NEAR(information.gradient[0], 0.25, 1e-14);
}

TEST_P(PriorPoint, CostFunctionKeepsItsJacobianOnAManifold) {
  const ceres::EigenQuaternionManifold manifold;
  LinearGraph graph;
  const BlockId turn = graph.AddBlock(4);
  const BlockId shift = graph.AddBlock(2);
  graph[turn] = Block(turn, std::array{0.5, -0.5, 0.5, 0.5}, 4, &manifold);
  const SquareRoot rows{Layout({turn, shift}, graph.Lookup()), graph.RandomMatrix(7, 5),
                        graph.RandomMatrix(7, 1)};
  const Information expected(rows);
  MarginalizationInfo info(graph.Lookup(), GetParam());
  info.Add(expected);
  const Prior prior = info.Marginalize({});

  const Eigen::VectorXd step = 0.3 * graph.RandomMatrix(5, 1);
  graph[turn].Move(step.data());
  graph[shift].Move(&step[3]);
  Linearizer linearizer;
  const SquareRoot root = Linearize(AsFactor(prior), graph.Lookup(), linearizer).value();
  const Information actual(root);
  EXPECT_LT(LargestDifference(actual.hessian, expected.hessian), 1e-12);
  EXPECT_LT(LargestDifference(actual.gradient, expected.gradient + expected.hessian * step), 1e-12);

  Information sum(prior.layout());
  EXPECT_NEAR(prior.AddTo(sum, graph.Lookup()),
              (root.residual.squaredNorm() - prior.Root().residual.squaredNorm()) / 2, 1e-12);
}

TEST_P(PriorPoint, CeresFindsTheBatchSolutionFromThePrior) {
  LinearGraph graph;
  const std::vector<BlockId> ids = {graph.AddBlock(3), graph.AddBlock(3), graph.AddBlock(3)};
  graph.AddRandomFactor({ids[0], ids[1]}, 8);
  const Prior prior = graph.Marginalize(GetParam(), {ids[0]});
  graph[ids[1]].Move(graph.RandomMatrix(3, 1).data());
  const std::vector<Factor> factors = {AsFactor(prior), graph.AddRandomFactor({ids[2], ids[1]}, 5)};
  Linearizer linearizer;
  const SquareRoot linear =
      Linearize(graph.AddRandomFactor({ids[2]}, 2), graph.Lookup(), linearizer).value();

  Eigen::VectorXd values(6);
  values << Eigen::Vector3d(graph[ids[1]].data()), Eigen::Vector3d(graph[ids[2]].data());
  const Increment increment =
      SolveIncrement(Layout({ids[1], ids[2]}, graph.Lookup()), {factors, graph.Lookup()},
                     Information(linear), graph.Lookup())
          .value();
  EXPECT_LT(LargestDifference(values + increment.step, graph.SolveInFull({ids[1], ids[2]}).mean),
            1e-9);
}

TEST(SolveIncrement, AlsoStepsTheBlocksThatCeresNeverSees) {
  LinearGraph graph;
  const std::vector<BlockId> ids = {graph.AddBlock(2), graph.AddBlock(3), graph.AddBlock(4),
                                    graph.AddBlock(3)};
  const std::array factors = {graph.AddRandomFactor({ids[1], ids[3]}, 7),
                              graph.AddRandomFactor({ids[0], ids[1], ids[2]}, 30)};
  const LinearizedFactors all(factors, graph.Lookup());
  const Layout layout(ids, graph.Lookup());
  const Increment increment = SolveIncrement(layout, {std::span(factors).first(1), graph.Lookup()},
                                             Information(all.entries().back().rows), graph.Lookup())
                                  .value();

  Eigen::VectorXd values(layout.dimension());
  for (const Layout::Slot& slot : layout.slots()) {
    graph[slot.id].Move(&increment.step[slot.offset]);
    std::copy_n(graph[slot.id].data(), slot.size, &values[slot.offset]);
  }
  EXPECT_LT(LargestDifference(values, graph.SolveInFull(ids).mean), 1e-9);
  EXPECT_NEAR(increment.gain, all.cost() - CostOf(factors, graph.Lookup()), 1e-7);
}

}  // namespace
}  // namespace marvio
