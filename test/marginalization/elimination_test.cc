// On linear problems, marginalizing must lose nothing and add nothing.

#include <deque>

#include "marvio/marginalization/marginals.h"
#include "marvio/marginalization/semidefinite_cholesky.h"
#include "marvio/marginalization/spectrum.h"
#include "test/marginalization/linear_graph.h"

namespace marvio {
namespace {

using Elimination = PriorFormTest;
INSTANTIATE_FOR_BOTH_FORMS(Elimination);

// Three positions on a line, with unit noise: a = 1, b - a = 2 and c - a = 4. At zero,
//
//       |  3 -1 -1 |        |  5 |
//   H = | -1  1  0 |,   g = | -2 |.
//       | -1  0  1 |        | -4 |
//
// Eliminating a takes 1/3 from each entry of the rest and adds 5/3 to its gradient. That links b
// and c, which no factor did.
TEST_P(Elimination, MatchesThreePosesWorkedByHand) {
  LinearGraph graph;
  const std::array poses = {graph.AddBlock(1), graph.AddBlock(1), graph.AddBlock(1)};
  for (const BlockId id : poses) *graph[id].data() = 0;
  const auto [a, b, c] = poses;
  const Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 1);
  graph.AddFactor({{a, one}}, one);
  graph.AddFactor({{b, one}, {a, -one}}, 2 * one);
  graph.AddFactor({{c, one}, {a, -one}}, 4 * one);

  const Information prior = graph.InformationOf(graph.Marginalize(GetParam(), {a}));
  EXPECT_EQ(prior.layout.Ids(), (std::vector{b, c}));
  EXPECT_LT(LargestDifference(prior.hessian, Eigen::Matrix2d{{2, -1}, {-1, 2}} / 3), 1e-14);
  EXPECT_LT(LargestDifference(prior.gradient, Eigen::Vector2d(-1, -7) / 3), 1e-14);
  ExpectSameMoments(graph.Solve(prior), {Eigen::Vector2d(3, 5), Eigen::Matrix2d{{2, 1}, {1, 2}}});
}

// Twelve blocks in a chain with some links across it, of which every third leaves.
struct SparseSystem {
  SparseSystem(unsigned seed, double decades) : graph(seed) {
    std::mt19937 random(seed);
    std::vector<BlockId> ids;
    for (unsigned i = 0; i < 12; ++i) {
      const double unit = std::pow(10, std::uniform_real_distribution(-decades, decades)(random));
      ids.push_back(graph.AddBlock(1 + static_cast<int>(random() % 6), unit));
      (i % 3 == 0 ? leaving : staying).push_back(ids[i]);
      if (i > 0) graph.AddRandomFactor({ids[i], ids[i - 1]}, 8);
      if (i > 2) graph.AddRandomFactor({ids[random() % i], ids[i]}, 2);
    }
  }

  void ExpectExactPrior(PriorForm form) const {
    const Prior prior = graph.Marginalize(form, leaving);
    const Moments expected = graph.SolveInFull(staying);
    ExpectSameMoments(graph.Solve(graph.InformationOf(prior)), expected);
    ExpectSameMoments(graph.Solve(Information(prior.Root())), expected);
  }

  LinearGraph graph;
  std::vector<BlockId> leaving;
  std::vector<BlockId> staying;
};

TEST_P(Elimination, MatchesFullSolvesOfSparseSystems) {
  for (unsigned seed = 0; seed < 10; ++seed) SparseSystem(seed, 0).ExpectExactPrior(GetParam());
}

// The diagonal of H spans up to 28 decades.
TEST_P(Elimination, MatchesFullSolvesOfBadlyScaledSystems) {
  for (unsigned seed = 0; seed < 10; ++seed) SparseSystem(seed, 7).ExpectExactPrior(GetParam());
}

TEST_P(Elimination, MatchesFullSolvesWhereLeavingBlocksAreUndetermined) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SparseSystem system(seed, seed % 2 == 0 ? 0 : 7);
    LinearGraph& graph = system.graph;
    // One with fewer rows than unknowns, and one whose many rows see only two of its directions.
    const BlockId glimpsed = graph.AddBlock(3);
    graph.AddRandomFactor({glimpsed, system.staying[0]}, 2);
    const BlockId flat = graph.AddBlock(4);
    const BlockId witness = graph.AddBlock(2);
    graph.AddRandomFactor({witness, system.staying[1]}, 4);
    graph.AddFactor({{flat, graph.RandomMatrix(6, 2) * graph.RandomMatrix(2, 4)},
                     {witness, graph.RandomMatrix(6, 2)}},
                    graph.RandomMatrix(6, 1));
    system.leaving.insert(system.leaving.end(), {glimpsed, flat});
    system.staying.push_back(witness);
    system.ExpectExactPrior(GetParam());
  }
}

TEST_P(Elimination, LeavesAnUnobservedDirectionFree) {
  LinearGraph graph;
  std::vector<BlockId> ids(5);
  for (BlockId& id : ids) id = graph.AddBlock(3);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const Eigen::MatrixXd weight = graph.RandomMatrix(4, 3);
    graph.AddFactor({{ids[i], weight}, {ids[(i + 1) % 5], -weight}}, graph.RandomMatrix(4, 1));
  }
  const Prior prior = graph.Marginalize(GetParam(), {ids[0], ids[2]});
  const Eigen::MatrixXd shifts = Eigen::Matrix3d::Identity().replicate(3, 1);
  EXPECT_EQ(prior.Root().jacobian.rows(), 6);
  EXPECT_LT((prior.hessian() * shifts).norm(), 1e-12);
  EXPECT_LT((shifts.transpose() * graph.InformationOf(prior).gradient).norm(), 1e-12);
}

TEST_P(Elimination, PassesNothingOnFromABlockThatExplainsAllRows) {
  LinearGraph graph;
  const BlockId leaving = graph.AddBlock(3);
  graph.AddRandomFactor({leaving, graph.AddBlock(2)}, 3);
  const Information prior = graph.InformationOf(graph.Marginalize(GetParam(), {leaving}));
  EXPECT_LT(prior.hessian.norm() + prior.gradient.norm(), 1e-10);
}

TEST_P(Elimination, ConditionsOnAConstantBlock) {
  LinearGraph graph;
  const BlockId known = graph.AddBlock(1);
  const BlockId other = graph.AddBlock(1);
  graph[known].set_constant(true);
  const Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 1);
  graph.AddFactor({{known, -one}, {other, one}}, one);
  ExpectSameMoments(graph.Solve(graph.InformationOf(graph.Marginalize(GetParam(), {}))),
                    {(*graph[known].data() + 1) * one, one});
}

TEST_P(Elimination, APrivateBlockMayLeaveAheadOfTheOthers) {
  LinearGraph graph;
  const std::vector<BlockId> poses = {graph.AddBlock(3), graph.AddBlock(3), graph.AddBlock(3)};
  MarginalizationInfo info(graph.Lookup(), GetParam());
  for (int i = 0; i < 4; ++i) {
    const BlockId landmark = graph.AddBlock(3);
    MarginalizationInfo alone(graph.Lookup(), GetParam());
    for (const BlockId pose : poses) alone.Add(graph.AddRandomFactor({pose, landmark}, 3));
    info.AddWithout(alone, landmark);
  }
  ExpectSameMoments(graph.Solve(graph.InformationOf(info.Marginalize({poses.data(), 1}))),
                    graph.SolveInFull({poses[1], poses[2]}));
}

// A window of five blocks. Estimates move between marginalizations, and blocks in the prior keep
// their first estimates, so this also checks how the prior is carried from x0 to x.
TEST_P(Elimination, ASlidingWindowEqualsTheBatchSolution) {
  LinearGraph graph;
  std::deque<BlockId> window = {graph.AddBlock(3)};
  std::vector<Factor> factors = {graph.AddRandomFactor({window[0]}, 4)};
  std::optional<Prior> prior;
  const auto gather = [&](const std::function<bool(const Factor&)>& wanted) {
    MarginalizationInfo info(graph.Lookup(), GetParam());
    if (prior) info.Add(*prior);
    for (const Factor& factor : factors) {
      if (wanted(factor)) info.Add(factor);
    }
    return info;
  };
  for (int step = 0; step < 30; ++step) {
    window.push_back(graph.AddBlock(3));
    factors.push_back(graph.AddRandomFactor({window.end()[-2], window.back()}, 4));
    factors.push_back(graph.AddRandomFactor({window.back(), window.front()}, 2));
    const Moments moments = graph.Solve(gather([](const Factor&) { return true; }).Joint());
    ExpectSameMoments(moments, graph.SolveInFull({window.begin(), window.end()}));
    for (int i = 0; i < std::ssize(window); ++i) {
      std::copy_n(&moments.mean[3 * i], 3, graph[window[i]].data());
    }
    if (window.size() < 5) continue;

    const auto leaves = [&](const Factor& factor) { return factor.Touches(window.front()); };
    prior = gather(leaves).Marginalize(std::array{window.front()});
    for (const BlockId id : prior->layout().Ids()) graph[id].FixLinearizationPoint();
    std::erase_if(factors, leaves);
    window.pop_front();
  }
}

TEST(Covariance, GivesTheMarginalInTheOrderAskedFor) {
  SparseSystem system(1, 0);
  const Information joint =
      system.graph.InformationOf(system.graph.Marginalize(PriorForm::kSchur, {}));
  const std::vector<BlockId> wanted = {system.staying[5], system.leaving[0]};
  EXPECT_LT(LargestDifference(Marginals::Of(joint).value().Covariance(wanted),
                              system.graph.SolveInFull(wanted).covariance),
            1e-9);
  EXPECT_FALSE(Marginals::Of(Information(joint.layout)));
}

// Three variables that two measurements see, and one state that the same two and a third see.
TEST(SemidefiniteCholesky, EliminatesASingularBlockAndAddsNothing) {
  Eigen::Matrix<double, 3, 4> jacobian;
  jacobian << 3e3, 1e3, 4, 7e2, 2e3, -5e3, 1, 9e2, 0, 0, 0, 1;
  const Eigen::Matrix4d joint = jacobian.transpose() * jacobian;
  Eigen::Matrix3d root = joint.topLeftCorner<3, 3>();
  SemidefiniteCholesky(root);
  const Eigen::Vector3d coupling =
      root.triangularView<Eigen::Lower>().solve(joint.topRightCorner<3, 1>());
  EXPECT_NEAR(joint(3, 3) - coupling.squaredNorm(), 1, 1e-9) << "only the third is left";
}

TEST(ScaledSpectrum, TellsASoftDirectionFromAMissingOne) {
  const Eigen::Vector3d stiff(1e8, -1e8, 0);
  const Eigen::Vector3d soft(0, 0, 1e-4);
  EXPECT_EQ(ScaledSpectrum(stiff * stiff.transpose() + soft * soft.transpose()).rank(), 2);
  EXPECT_EQ(ScaledSpectrum(Eigen::Matrix3d::Zero()).rank(), 0);
}

}  // namespace
}  // namespace marvio
