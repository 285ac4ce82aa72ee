#include "marvio/factors/geometry/rotation.h"

#include "marvio/factors/geometry/pose_manifold.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

// On both sides of each switch between a series and a closed form, and close to a half turn.
constexpr std::array kTestAngles = {1e-12, 9e-9, 3e-8, 0.0099, 0.0101, 1.0, 3.14};

Eigen::Vector3d TestAxis() { return Eigen::Vector3d(2, -3, 6) / 7; }

TEST(Rotation, ExpTurnsAboutTheAxis) {
  EXPECT_EQ(Exp(Eigen::Vector3d::Zero()), Eigen::Quaterniond::Identity());
  for (const double angle : kTestAngles) {
    const Eigen::Quaterniond expected(Eigen::AngleAxisd(angle, TestAxis()));
    EXPECT_TRUE(MatricesAgree(Exp(angle * TestAxis()).coeffs(), expected.coeffs(), 1e-15));
  }
}

TEST(Rotation, LogUndoesExpForEitherSignOfTheQuaternion) {
  for (const double angle : kTestAngles) {
    const Eigen::Quaterniond rotation = Exp(angle * TestAxis());
    const Eigen::Quaterniond negated(-rotation.coeffs());
    EXPECT_TRUE(MatricesAgree(Log(rotation), angle * TestAxis(), 1e-14));
    EXPECT_TRUE(MatricesAgree(Log(negated), angle * TestAxis(), 1e-14));
  }
}

TEST(Rotation, LeftJacobianIsTheDerivativeOfExp) {
  for (const double angle : kTestAngles) {
    const Eigen::Vector3d turn = angle * TestAxis();
    const auto change = [&](const Eigen::VectorXd& step) -> Eigen::VectorXd {
      return Log(Exp(turn + step) * Exp(-turn));
    };
    EXPECT_TRUE(MatricesAgree(LeftJacobian(turn), NumericJacobian(3, change), 1e-8));
  }
}

Eigen::VectorXd PosePlus(const std::vector<double>& pose, const Eigen::VectorXd& step) {
  Eigen::VectorXd moved(kPoseSize);
  PoseManifold().Plus(pose.data(), step.data(), moved.data());
  return moved;
}

TEST(PoseManifold, PerturbsInTheWorldFrameAndMinusUndoesIt) {
  Draws draws(1);
  const NavState state = draws.State();
  const Eigen::VectorXd error = draws.Vector(kStateSize, 0.5);
  const std::vector<double> expected = PoseBlockOf(Perturbed(state, error));
  const Eigen::VectorXd moved = PosePlus(PoseBlockOf(state), error);
  EXPECT_TRUE(MatricesAgree(moved, Eigen::Vector<double, kPoseSize>(expected.data()), 1e-15));

  Eigen::VectorXd difference(kPoseTangentSize);
  PoseManifold().Minus(moved.data(), PoseBlockOf(state).data(), difference.data());
  EXPECT_TRUE(MatricesAgree(difference, error.head(kPoseTangentSize), 1e-14));
}

TEST(PoseManifold, JacobiansMatchNumericDifferentiation) {
  const std::vector<double> pose = PoseBlockOf(Draws(2).State());
  Eigen::Matrix<double, kPoseSize, kPoseTangentSize, Eigen::RowMajor> plus;
  PoseManifold().PlusJacobian(pose.data(), plus.data());
  const auto moved = [&](const Eigen::VectorXd& step) { return PosePlus(pose, step); };
  EXPECT_TRUE(MatricesAgree(plus, NumericJacobian(kPoseTangentSize, moved), 1e-8));

  Eigen::Matrix<double, kPoseTangentSize, kPoseSize, Eigen::RowMajor> minus;
  PoseManifold().MinusJacobian(pose.data(), minus.data());
  const auto difference = [&](const Eigen::VectorXd& step) {
    const Eigen::VectorXd other = Eigen::Vector<double, kPoseSize>(pose.data()) + step;
    Eigen::VectorXd result(kPoseTangentSize);
    PoseManifold().Minus(other.data(), pose.data(), result.data());
    return result;
  };
  EXPECT_TRUE(MatricesAgree(minus, NumericJacobian(kPoseSize, difference), 1e-8));
}

}  // namespace
}  // namespace marvio
