#include <Eigen/Cholesky>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/factors/imu/imu_factor.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

constexpr double kTestGravity = 9.81;
constexpr double kStepSeconds = 0.005;
// A noisy gyroscope, so that tilt errors weigh in position and velocity.
constexpr ImuNoise kTestNoise{5e-3, 1e-2, 1e-4, 3e-3};

std::vector<ImuStep> LivelySteps(int count) {
  std::vector<ImuStep> steps;
  for (int i = 0; i < count; ++i) {
    const double t = i * kStepSeconds;
    steps.push_back({ToNanoseconds(kStepSeconds),
                     {std::sin(5 * t), 1.5 - t, 2 * std::cos(3 * t)},
                     {3 * std::cos(4 * t), t - 2, 9 + std::sin(7 * t)},
                     ToNanoseconds(kStepSeconds)});
  }
  return steps;
}

Preintegration Integrated(std::span<const ImuStep> steps, const NavState& start,
                          const ImuScale& scale = {}) {
  Preintegration imu(kTestNoise, kTestGravity, start, scale);
  imu.Integrate(steps);
  return imu;
}

// Where the rig truly went, if the IMU read `steps` with one draw of its noise and bias walk.
NavState DrawTrueEnd(NavState state, std::span<const ImuStep> steps, Draws& draws) {
  const double root = std::sqrt(kStepSeconds);
  for (ImuStep step : steps) {
    step.gyro -= draws.Vector3(kTestNoise.gyro_density / root);
    step.accel -= draws.Vector3(kTestNoise.accel_density / root);
    Propagate(step, kTestGravity, state);
    state.gyro_bias += draws.Vector3(kTestNoise.gyro_random_walk * root);
    state.accel_bias += draws.Vector3(kTestNoise.accel_random_walk * root);
  }
  return state;
}

// Each entry of the sample covariance has a standard deviation of 0.02 or, on the diagonal, 0.026.
void ExpectUnitCovariance(const std::function<Eigen::VectorXd()>& draw) {
  constexpr int kRuns = 3000;
  StateMatrix covariance = StateMatrix::Zero();
  for (int run = 0; run < kRuns; ++run) {
    const Eigen::Vector<double, kStateSize> sample = draw();
    covariance += sample * sample.transpose() / kRuns;
  }
  EXPECT_LT((covariance - StateMatrix::Identity()).cwiseAbs().maxCoeff(), 0.1) << covariance;
}

ParameterBlocks ImuBlocks(const NavState& start, const NavState& end, const ImuScale& scale = {}) {
  const auto block = [](const Eigen::Matrix3d& matrix) {
    return std::vector(matrix.data(), matrix.data() + matrix.size());
  };
  return {PoseBlockOf(start), MotionBlockOf(start), PoseBlockOf(end),
          MotionBlockOf(end), block(scale.gyro),    block(scale.accel)};
}

constexpr int kScaleCount = 2 * ImuScale::kBlockSize;

ImuScale Changed(const ImuScale& scale, const Eigen::VectorXd& change) {
  return {scale.gyro + Eigen::Matrix3d(change.data()),
          scale.accel + Eigen::Matrix3d(change.data() + ImuScale::kBlockSize)};
}

ImuScale DrawScale(Draws& draws) { return Changed({}, draws.Vector(kScaleCount, 0.02)); }

TEST(Preintegration, FollowsACircle) {
  // At 2 m/s and 1 rad/s the radius is 2 m, and the IMU feels 2 m/s^2 towards the centre.
  const std::vector<ImuStep> steps(200,
                                   {ToNanoseconds(kStepSeconds), {0, 0, 1}, {0, 2, kTestGravity}});
  NavState start;
  start.velocity = {2, 0, 0};
  const NavState end = Integrated(steps, start).Predict(start);
  const double sine = std::sin(1.0);
  const double cosine = std::cos(1.0);
  EXPECT_EQ(end.stamp, ToNanoseconds(1));
  EXPECT_TRUE(MatricesAgree(end.position, 2 * Eigen::Vector3d(sine, 1 - cosine, 0), 1e-5));
  EXPECT_TRUE(MatricesAgree(end.velocity, 2 * Eigen::Vector3d(cosine, sine, 0), 1e-5));
  EXPECT_TRUE(MatricesAgree(Log(end.world_from_imu), Eigen::Vector3d::UnitZ(), 1e-12));
}

TEST(Preintegration, PredictsWhatStepByStepPropagationGives) {
  const std::vector<ImuStep> steps = LivelySteps(60);
  NavState state = Draws(1).State();
  const NavState predicted = Integrated(steps, state).Predict(state);
  for (const ImuStep& step : steps) Propagate(step, kTestGravity, state);
  EXPECT_LT(StateDifference(predicted, state).norm(), 1e-12);
}

TEST(Preintegration, BiasJacobianMatchesIntegratingAgain) {
  const NavState start = Draws(2).State();
  const Preintegration imu = Integrated(LivelySteps(60), start);
  const auto change = [&](const Eigen::VectorXd& biases) -> Eigen::VectorXd {
    NavState other = start;
    other.gyro_bias += biases.head<3>();
    other.accel_bias += biases.tail<3>();
    return StateDifference(imu.Reintegrated(kTestNoise, other, {}).Delta(other), imu.Delta(start))
        .head<9>();
  };
  // It takes the mean of a step's two rotation matrices for the one half way.
  EXPECT_TRUE(MatricesAgree(imu.jacobian().leftCols<6>(), NumericJacobian(6, change), 1e-4));
}

TEST(Preintegration, BiasCorrectionIsGoodUntilItIsStale) {
  NavState start = Draws(3).State();
  const Preintegration imu = Integrated(LivelySteps(60), start);
  const NavState uncorrected = imu.Delta(start);
  start.gyro_bias += Eigen::Vector3d(1e-3, -1e-3, 5e-4);
  start.accel_bias += Eigen::Vector3d(0.05, 0.02, -0.05);
  ASSERT_FALSE(imu.IsStale(start, {}));
  const NavState exact = imu.Reintegrated(kTestNoise, start, {}).Delta(start);
  EXPECT_LT(StateDifference(imu.Delta(start), exact).head<9>().norm(),
            1e-3 * StateDifference(uncorrected, exact).head<9>().norm());

  start.gyro_bias.x() += 0.1;
  EXPECT_TRUE(imu.IsStale(start, {}));
  EXPECT_FALSE(imu.Reintegrated(kTestNoise, start, {}).IsStale(start, {}));
}

TEST(Preintegration, PredictsWithItsScaleAsIfTheReadingsWereCorrected) {
  Draws draws(9);
  const ImuScale scale = DrawScale(draws);
  const NavState start = draws.State();
  std::vector<ImuStep> steps = LivelySteps(60);
  const NavState predicted = Integrated(steps, start, scale).Predict(start);
  for (ImuStep& step : steps) {
    step.gyro = scale.gyro * (step.gyro - start.gyro_bias) + start.gyro_bias;
    step.accel = scale.accel * (step.accel - start.accel_bias) + start.accel_bias;
  }
  EXPECT_LT(StateDifference(predicted, Integrated(steps, start).Predict(start)).norm(), 1e-12);
}

TEST(Preintegration, JacobianAtAnotherScaleMatchesIntegratingAgain) {
  Draws draws(10);
  const NavState start = draws.State();
  const ImuScale scale = DrawScale(draws);
  const Preintegration imu = Integrated(LivelySteps(60), start, scale);
  const Eigen::MatrixXd numeric = NumericJacobian(
      Preintegration::kErrorCount, [&](const Eigen::VectorXd& change) -> Eigen::VectorXd {
        NavState other = start;
        other.gyro_bias += change.head<3>();
        other.accel_bias += change.segment<3>(3);
        const Preintegration again =
            imu.Reintegrated(kTestNoise, other, Changed(scale, change.tail(kScaleCount)));
        return StateDifference(again.Delta(other), imu.Delta(start)).head<9>();
      });
  for (int column = 0; column < numeric.cols(); column += 3) {
    EXPECT_TRUE(
        MatricesAgree(imu.jacobian().middleCols<3>(column), numeric.middleCols(column, 3), 1e-4))
        << "column " << column;
  }
}

TEST(Preintegration, ScaleCorrectionIsGoodUntilItIsStale) {
  Draws draws(11);
  const NavState start = draws.State();
  const Preintegration imu = Integrated(LivelySteps(60), start, DrawScale(draws));
  const ImuScale near = Changed(imu.scale(), 1e-3 * draws.Vector(kScaleCount, 1).normalized());
  ASSERT_FALSE(imu.IsStale(start, near));
  const NavState exact = imu.Reintegrated(kTestNoise, start, near).Delta(start);
  EXPECT_LT(StateDifference(imu.Delta(imu.CorrectionFor(start, near)), exact).norm(),
            1e-3 * StateDifference(imu.Delta(start), exact).norm());

  for (const ImuScale& far :
       {ImuScale{1.01 * near.gyro, near.accel}, ImuScale{near.gyro, 1.01 * near.accel}}) {
    EXPECT_TRUE(imu.IsStale(start, far));
    EXPECT_FALSE(imu.Reintegrated(kTestNoise, start, far).IsStale(start, far));
  }
}

TEST(Preintegration, JoiningTwoIntervalsEqualsIntegratingOne) {
  const std::vector<ImuStep> steps = LivelySteps(60);
  const NavState start = Draws(4).State();
  const Preintegration whole = Integrated(steps, start);
  Preintegration joined = Integrated(std::span(steps).first(25), start);
  joined.Integrate(std::span(steps).subspan(25));
  EXPECT_EQ(joined.steps().size(), steps.size());
  EXPECT_LT(StateDifference(joined.Predict(start), whole.Predict(start)).norm(), 1e-14);
  EXPECT_TRUE(MatricesAgree(joined.NoiseCovariance(), whole.NoiseCovariance(), 1e-14));
  EXPECT_TRUE(MatricesAgree(joined.jacobian(), whole.jacobian(), 1e-14));
}

TEST(Preintegration, OneStepHasTheCovarianceOfWhiteNoise) {
  const std::vector<ImuStep> fall = {{.duration = ToNanoseconds(0.01)}};
  const StateMatrix covariance = Integrated(fall, {}).NoiseCovariance();
  const double variance = kTestNoise.accel_density * kTestNoise.accel_density;
  EXPECT_NEAR(covariance(kVelocity, kVelocity) / variance, 1e-2, 1e-15);
  EXPECT_NEAR(covariance(kPosition, kVelocity) / variance, 1e-4 / 2, 1e-15);
  EXPECT_NEAR(covariance(kPosition, kPosition) / variance, 1e-6 / 3, 1e-15);
}

TEST(Preintegration, TrustsStepsAcrossLostSamplesLess) {
  std::vector<ImuStep> steps = LivelySteps(60);
  const StateMatrix dense = Integrated(steps, {}).NoiseCovariance();
  for (ImuStep& step : steps) step.sample_spacing = ToNanoseconds(0.3);
  const StateMatrix sparse = Integrated(steps, {}).NoiseCovariance();
  for (int i = 0; i < kGyroBias; ++i) EXPECT_GT(sparse(i, i), 100 * dense(i, i));
}

TEST(Preintegration, PredictedCovarianceMatchesMonteCarlo) {
  Draws draws(5);
  const std::vector<ImuStep> steps = LivelySteps(40);
  const NavState start = draws.State();
  const StateMatrix root = draws.Vector(kStateSize * kStateSize, 1e-3).reshaped(15, 15);
  const Preintegration imu = Integrated(steps, start);
  const Eigen::LLT<StateMatrix> predicted(imu.PredictCovariance(start, root * root.transpose()));
  ExpectUnitCovariance([&]() -> Eigen::VectorXd {
    const NavState true_start = Perturbed(start, root * draws.Vector(kStateSize, 1));
    return predicted.matrixL().solve(
        StateDifference(DrawTrueEnd(true_start, steps, draws), imu.Predict(start)));
  });
}

TEST(ImuFactor, ResidualAtTheTruthIsWhiteInMonteCarlo) {
  Draws draws(6);
  const std::vector<ImuStep> steps = LivelySteps(40);
  const NavState start = draws.State();
  const ImuFactor factor(std::make_shared<Preintegration>(Integrated(steps, start)));
  ExpectUnitCovariance(
      [&] { return ResidualOf(factor, ImuBlocks(start, DrawTrueEnd(start, steps, draws))); });
}

TEST(ImuFactor, JacobiansMatchNumericDifferentiation) {
  Draws draws(7);
  for (int run = 0; run < 5; ++run) {
    // Integrated at other biases and another scale, and far from a zero residual.
    const ImuScale integrated = DrawScale(draws);
    const auto imu =
        std::make_shared<Preintegration>(Integrated(LivelySteps(60), draws.State(), integrated));
    const NavState start = draws.State();
    Eigen::VectorXd error = draws.Vector(kStateSize, 0.3);
    error.tail<6>() *= 1e-3;
    ExpectExactJacobians(ImuFactor(imu, {0.05, draws.Vector(3, 5)}, {-0.03, draws.Vector(3, 5)}),
                         ImuBlocks(start, Perturbed(imu->Predict(start), error), DrawScale(draws)));
  }
}

TEST(ImuFactor, IsBlindToGlobalPositionAndYaw) {
  Draws draws(8);
  const NavState start = draws.State();
  const NavState end = draws.State();
  const ImuFactor factor(std::make_shared<Preintegration>(Integrated(LivelySteps(60), start)),
                         {0.05, draws.Vector(3, 5)}, {-0.03, draws.Vector(3, 5)});
  EXPECT_TRUE(
      MatricesAgree(ResidualOf(factor, ImuBlocks(InAnotherGauge(start), InAnotherGauge(end))),
                    ResidualOf(factor, ImuBlocks(start, end)), 1e-12));
}

}  // namespace
}  // namespace marvio
