#pragma once

#include <ceres/cost_function.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

// Seeded draws from normal distributions.
class Draws {
 public:
  explicit Draws(unsigned seed) : engine_(seed) {}

  Eigen::VectorXd Vector(int size, double sigma);
  Eigen::Vector3d Vector3(double sigma) { return Vector(3, sigma); }
  NavState State();

 private:
  std::mt19937 engine_;
  std::normal_distribution<double> normal_;
};

// Of `function` at zero, by central differences.
Eigen::MatrixXd NumericJacobian(
    int columns, const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& function);

// Whether they differ by at most `tolerance` times the norm of `expected`.
testing::AssertionResult MatricesAgree(const Eigen::MatrixXd& actual,
                                       const Eigen::MatrixXd& expected, double tolerance);

// A cost function's parameter blocks. Those of seven numbers are poses.
using ParameterBlocks = std::vector<std::vector<double>>;

std::vector<double> PoseBlockOf(const NavState& state);
std::vector<double> MotionBlockOf(const NavState& state);

Eigen::VectorXd ResidualOf(const ceres::CostFunction& cost, const ParameterBlocks& blocks);

// Compares each block's Jacobian, in its tangent space, with numeric differentiation. It stands in
// for ceres::GradientChecker, which hands heap matrices to code built for another instruction set.
void ExpectExactJacobians(const ceres::CostFunction& cost, const ParameterBlocks& blocks);

// state [+] error and a [-] b, in the tangent order of imu_types.h.
NavState Perturbed(NavState state, const Eigen::VectorXd& error);
Eigen::VectorXd StateDifference(const NavState& a, const NavState& b);

// The same state in a world that is shifted and turned about z.
NavState InAnotherGauge(NavState state);

}  // namespace marvio
