#include "marvio/estimator/sliding/factor_recovery.h"

#include <ceres/autodiff_cost_function.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/marginalization/increment_problem.h"
#include "marvio/marginalization/spectrum.h"
#include "marvio/tools/output/pose_graph_file.h"
#include "marvio/tools/simulator/feed.h"
#include "marvio/tools/verify/batch_solution.h"
#include "marvio/tools/verify/relative_nees.h"
#include "test/estimator/trial.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

SimulationOptions Lasting(double duration) {
  SimulationOptions simulation;
  simulation.duration = duration;
  return simulation;
}

// A run with factor recovery, drawn as the estimator assumes it.
struct RecoveryRun {
  explicit RecoveryRun(const SimulationOptions& nominal, OdometryOptions options = {})
      : simulation(DrawAsAssumed(nominal, options)) {
    options.prior.recover_factors = true;
    Odometry odometry(nominal.calibration, options);
    Feed(simulation, odometry, [&](const FrameResult& result, const NavState& /*truth*/) {
      factors.insert(factors.end(), result.recovered.begin(), result.recovered.end());
      if (!result.keyframe) return;
      window = odometry.sliding_window().window();
      depth_prior = odometry.sliding_window().DepthPrior();
    });
  }

  Simulation simulation;
  std::vector<RecoveredFactors> factors;
  std::optional<Window> window;  // at the last keyframe
  InverseDepthPrior depth_prior;
};

// The covariance of the oldest frame's tilt and of each relative pose, by other means than the
// estimator's: the plain problem of all measurements, and numerical derivatives.
Eigen::MatrixXd DenseChainCovariance(Window& window, const InverseDepthPrior& depth_prior) {
  constexpr double kStep = 1e-6;
  std::vector<BlockId> poses;
  for (const Frame& frame : window.frames()) poses.push_back(frame.pose.id());
  const Eigen::MatrixXd covariance = SolveInFull(window, depth_prior, poses).value();
  Eigen::MatrixXd jacobian(covariance.rows() - kGaugeSize, covariance.cols());
  for (int column = 0; column < jacobian.cols(); ++column) {
    std::deque<Frame> moved = window.frames();
    const Eigen::Vector<double, 6> step = kStep * Eigen::Vector<double, 6>::Unit(column % 6);
    moved[column / 6].pose.Move(step.data());
    jacobian.col(column).head<2>() << (column == kRotation), (column == kRotation + 1);
    for (int i = 0; i + 1 < std::ssize(moved); ++i) {
      jacobian.col(column).segment<6>(2 + 6 * i) =
          LocalPoseError(RelativePose(window.frames()[i].State(), window.frames()[i + 1].State()),
                         RelativePose(moved[i].State(), moved[i + 1].State())) /
          kStep;
    }
  }
  return jacobian * covariance * jacobian.transpose();
}

double KlDivergence(const Eigen::MatrixXd& covariance, const Eigen::MatrixXd& information) {
  const Eigen::MatrixXd product = information * covariance;
  return (product.trace() - static_cast<double>(product.rows()) - std::log(product.determinant())) /
         2;
}

TEST(FactorRecovery, GivesTheDenseMarginalsAndTheLeastDivergence) {
  RecoveryRun run(Lasting(8));
  const Eigen::MatrixXd dense = DenseChainCovariance(run.window.value(), run.depth_prior);
  const RecoveredFactors factors =
      FactorRecovery().Recover(run.window.value(), run.depth_prior).value();
  const Eigen::Matrix3d turn = factors.from.world_from_imu.toRotationMatrix();
  const Eigen::Matrix3d tilt = turn * factors.tilt_information * turn.transpose();
  EXPECT_LT(tilt.col(2).norm(), 1e-12 * tilt.norm()) << "it must hold nothing on yaw";
  EXPECT_NEAR(KlDivergence(dense.topLeftCorner(2, 2), tilt.topLeftCorner(2, 2)), 0, 1e-6);
  EXPECT_NEAR(KlDivergence(dense.block(2, 2, 6, 6), factors.relative_information), 0, 1e-6);

  const auto divergence = [&](double tilt_weight, double relative_weight) {
    const Eigen::Index others = dense.rows() - 8;
    Eigen::MatrixXd sparse = Eigen::MatrixXd::Zero(dense.rows(), dense.cols());
    sparse.topLeftCorner(2, 2) = tilt_weight * tilt.topLeftCorner(2, 2);
    sparse.block(2, 2, 6, 6) = relative_weight * factors.relative_information;
    sparse.bottomRightCorner(others, others) = dense.bottomRightCorner(others, others).inverse();
    return KlDivergence(dense, sparse);
  };
  EXPECT_NEAR(Recorded("divergence", factors.divergence), divergence(1, 1), 1e-2);
  for (const double weight : {0.9, 1.1}) {
    EXPECT_GT(divergence(weight, 1), divergence(1, 1));
    EXPECT_GT(divergence(1, weight), divergence(1, 1));
  }
}

// The edges of one run share its errors of calibration, so the mean is over several.
TEST(FactorRecovery, RelativePosesAreAsWrongAsTheyClaim) {
  double nees = 0;
  int edges = 0;
  for (int seed = 1; seed <= 6; ++seed) {
    SimulationOptions simulation = Lasting(30);
    simulation.seed = seed;
    RecoveryRun run(simulation);
    for (const RecoveredFactors& factors : run.factors) {
      const Eigen::Vector<double, 6> error =
          LocalPoseError(RelativePose(factors.from, factors.to),
                         RelativePose(run.simulation.StateAt(factors.from.stamp),
                                      run.simulation.StateAt(factors.to.stamp)));
      nees += error.dot(factors.relative_information * error);
      ++edges;
    }
  }
  EXPECT_NEAR(Recorded("edge_nees", nees / edges), 6, 2);
}

int CountChains(std::span<const RecoveredFactors> chain) {
  int chains = 0;
  for (std::int64_t end = -1; const RecoveredFactors& factors : chain) {
    EXPECT_GE(factors.from_frame, end) << "a keyframe came twice";
    chains += std::exchange(end, factors.to_frame) != factors.from_frame ? 1 : 0;
  }
  return chains;
}

TEST(FactorRecovery, GivesEachKeyframeOnceThoughDelayTakesThemBack) {
  OdometryOptions options;
  options.prior.delay = 30;
  options.start.scale_sigma = 10;
  EXPECT_EQ(CountChains(RecoveryRun(Lasting(8), options).factors), 1);
}

TEST(FactorRecovery, StartsANewChainAfterARestart) {
  OdometryOptions options;
  options.imu.max_dead_reckoning = 0.5;
  SimulationOptions dark = Lasting(16);
  dark.shortages = {{{6, 8}, 0}};
  EXPECT_EQ(CountChains(RecoveryRun(dark, options).factors), 2);
}

// An edge as g2o defines it: the translation and the quaternion's vector part of
// inverse(measured) * inverse(from) * to.
struct G2oEdge {
  template <class T>
  bool operator()(const T* from, const T* to, T* residuals) const {
    using Vector = Eigen::Map<const Eigen::Vector3<T>>;
    const Eigen::Quaternion<T> from_inverse = Eigen::Quaternion<T>(from + 3).conjugate();
    const Eigen::Quaternion<T> undo = RotationOf(measured.data()).conjugate().cast<T>();
    const Eigen::Quaternion<T> turn = undo * from_inverse * Eigen::Quaternion<T>(to + 3);
    Eigen::Vector<T, 6> error;
    error << undo * (from_inverse * (Vector(to) - Vector(from)) -
                     PositionOf(measured.data()).cast<T>()),
        turn.vec();
    if (turn.w() < 0.0) error.template tail<3>() *= T{-1.0};
    Eigen::Map<Eigen::Vector<T, 6>>{residuals} = root.cast<T>().lazyProduct(error);
    return true;
  }

  std::array<double, kPoseSize> measured{};
  Eigen::Matrix<double, 6, 6> root = Eigen::Matrix<double, 6, 6>::Zero();
};

// What a mapper reads from the exported file. A prior is an edge from a vertex held at the origin.
class ExportedGraph {
 public:
  explicit ExportedGraph(std::span<const RecoveredFactors> chain) {
    const ScratchFolder folder;
    const std::filesystem::path path = folder / "graph.g2o";
    PoseGraphFile file(path);
    for (const RecoveredFactors& recovered : chain) file.Add(recovered);
    file.Flush();
    AddVertex(kWorld, {0, 0, 0, 0, 0, 0, 1});
    vertices.at(kWorld).set_constant(true);
    std::ifstream lines(path);
    for (std::string line; std::getline(lines, line);) Read(std::istringstream(line));
  }

  [[nodiscard]] BlockLookup Lookup() const {
    return [this](BlockId id) -> const Block& { return vertices.at(id.index); };
  }

  [[nodiscard]] Layout AllVertices() const {
    std::vector<BlockId> ids;
    ids.reserve(vertices.size());
    for (const auto& [id, block] : vertices) ids.push_back(block.id());
    return {ids, Lookup()};
  }

  void Optimize() {
    const Layout layout = AllVertices();
    for (int round = 0; round < 20; ++round) {
      const Increment increment = SolveIncrement(layout, {edges, Lookup()}, {}, Lookup()).value();
      for (const Layout::Slot& slot : layout.slots()) {
        vertices.at(slot.id.index).Move(&increment.step[slot.offset]);
      }
    }
  }

  [[nodiscard]] Eigen::Matrix2d TiltCovariance(FrameId id) const {
    Information information(AllVertices());
    Linearizer linearizer;
    for (const Factor& edge : edges) information.Add(Linearize(edge, Lookup(), linearizer).value());
    return Marginals::Of(information)
        .value()
        .Covariance(std::array{BlockId{kPoseBlock, id}})
        .block<2, 2>(3, 3);
  }

  std::map<FrameId, Block> vertices;
  std::vector<Factor> edges;

 private:
  static constexpr FrameId kWorld = -1;

  void AddVertex(FrameId id, const std::array<double, kPoseSize>& pose) {
    vertices[id] = Block({kPoseBlock, id}, pose, 0, ThePoseManifold());
  }

  void Read(std::istringstream line) {
    std::string tag;
    FrameId from = 0;
    FrameId to = 0;
    G2oEdge edge;
    line >> tag >> from;
    if (tag.starts_with("EDGE")) line >> to;
    for (double& number : edge.measured) line >> number;
    if (tag == "VERTEX_SE3:QUAT") AddVertex(from, edge.measured);
    if (!tag.starts_with("EDGE")) return;
    if (tag == "EDGE_SE3_PRIOR") to = std::exchange(from, kWorld);
    Eigen::MatrixXd upper = Eigen::MatrixXd::Zero(6, 6);
    for (int row = 0; row < 6; ++row) {
      for (int column = row; column < 6; ++column) line >> upper(row, column);
    }
    ASSERT_TRUE(line && vertices.contains(from) && vertices.contains(to)) << line.str();
    const Eigen::MatrixXd root = ScaledSpectrum(upper.selfadjointView<Eigen::Upper>()).Root();
    edge.root.topRows(root.rows()) = root;
    using Cost = ceres::AutoDiffCostFunction<G2oEdge, 6, kPoseSize, kPoseSize>;
    edges.push_back({std::make_shared<Cost>(new G2oEdge(edge)),
                     nullptr,
                     {{kPoseBlock, from}, {kPoseBlock, to}}});
  }
};

TEST(PoseGraph, KnowsNoMoreOfRollAndPitchThanTheWindow) {
  const RecoveryRun run(Lasting(20));
  const FrameId last = run.factors.back().to_frame;
  const Eigen::Matrix2d of_graph = ExportedGraph(run.factors).TiltCovariance(last);
  const Eigen::MatrixXd of_window =
      AnchoredMarginals(StateInformation(run.window.value(), run.depth_prior))
          .value()
          .Covariance(std::array{BlockId{kPoseBlock, last}});
  // With each keyframe's full marginal, the graph's sigmas would be several times smaller.
  for (const int axis : {0, 1}) {
    EXPECT_NEAR(
        Recorded("tilt_ratio", std::sqrt(of_graph(axis, axis) / of_window(3 + axis, 3 + axis))), 1,
        0.15);
  }
}

TEST(PoseGraph, IsSolvedFromAPerturbedStart) {
  RecoveryRun run(Lasting(15));
  ExportedGraph graph(run.factors);
  ExportedGraph perturbed = graph;
  Random random(1, RandomStream::kMotion);
  for (auto& [id, vertex] : perturbed.vertices) {
    const Eigen::Vector<double, 6> step = 0.2 * random.Normal<6>();
    if (!vertex.constant()) vertex.Move(step.data());
  }
  graph.Optimize();
  perturbed.Optimize();
  for (const RecoveredFactors& factors : run.factors) {
    const Block& solved = perturbed.vertices.at(factors.from_frame);
    Eigen::Vector<double, 6> difference;
    solved.DifferenceTo(graph.vertices.at(factors.from_frame).data(), difference.data());
    EXPECT_LT(difference.norm(), 1e-5);
    EXPECT_LT((PositionOf(solved.data()) - factors.from.position).norm(), 0.1);
    const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
    const Eigen::Quaterniond truth = run.simulation.StateAt(factors.from.stamp).world_from_imu;
    EXPECT_LT((RotationOf(solved.data()).conjugate() * up - truth.conjugate() * up).norm(), 0.01);
  }
}

}  // namespace
}  // namespace marvio
