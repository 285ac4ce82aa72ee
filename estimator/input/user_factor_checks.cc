#include "marvio/estimator/input/user_factor_checks.h"

#include <ceres/cost_function.h>
#include <ceres/loss_function.h>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "marvio/factors/geometry/state_blocks.h"
#include "marvio/marginalization/factor.h"

namespace marvio {
namespace {

// A Jacobian's error, relative to its row and to all of it. Numeric differences stay well below.
constexpr double kRowTolerance = 1e-3;
constexpr double kJacobianTolerance = 1e-6;
constexpr double kNudge = 0.1;  // m and m/s

// Columns shift the world along x, y and z, and turn it about the first pose named.
Eigen::MatrixX4d GaugeOf(const UserFactor& factor, std::span<const Block> blocks, int rows) {
  Eigen::MatrixX4d gauge = Eigen::MatrixX4d::Zero(rows, 4);
  const double* centre = nullptr;
  for (int row = 0, i = 0; const Block& block : blocks) {
    Eigen::Vector3d lever(block.data());  // a position or a velocity
    if (factor.states[i++].part == StatePart::kPose) {
      if (centre == nullptr) centre = block.data();
      lever -= PositionOf(centre);
      gauge.block<3, 3>(row, 0).setIdentity();
      gauge(row + kRotation + 2, 3) = 1;
    }
    gauge.block<3, 1>(row, 3) = Eigen::Vector3d::UnitZ().cross(lever);
    row += block.tangent_size();
  }
  return gauge;
}

void CheckGaugeAt(const UserFactor& factor, std::span<const Block> blocks) {
  Linearizer linearizer;
  if (!linearizer.Evaluate(*factor.cost, blocks, true)) return;
  const Linearizer::Jacobian& jacobian = linearizer.jacobian();
  const Eigen::MatrixX4d gauge = GaugeOf(factor, blocks, jacobian.cols());
  for (int row = 0; row < jacobian.rows(); ++row) {
    const double error =
        kRowTolerance * jacobian.row(row).norm() + kJacobianTolerance * jacobian.norm();
    for (int direction = 0; direction < gauge.cols(); ++direction) {
      const double change = std::abs(jacobian.row(row).dot(gauge.col(direction)));
      if (change > error * gauge.col(direction).norm()) {
        throw std::invalid_argument(fmt::format(
            "residual {} of a factor depends on global {}, which odometry cannot observe; express "
            "it in a keyframe's axes, relative to that keyframe, and check its Jacobians",
            row, direction < 3 ? "position" : "yaw"));
      }
    }
  }
}

// Shared by a factor's cost function and loss.
class Fuse {
 public:
  explicit Fuse(std::shared_ptr<std::vector<std::string>> faults) : faults_(std::move(faults)) {}

  // False if this call throws, or an earlier one did.
  template <class Call>
  bool Try(const char* part, Call call) {
    if (blown_) return false;
    std::string what;
    try {
      call();
      return true;
    } catch (const std::exception& error) {
      what = error.what();
    } catch (...) {
      what = "not a std::exception";
    }
    blown_ = true;
    faults_->push_back(fmt::format("a factor is left out, because its {} threw: {}", part, what));
    return false;
  }

 private:
  std::shared_ptr<std::vector<std::string>> faults_;
  bool blown_ = false;
};

class GuardedCost final : public ceres::CostFunction {
 public:
  GuardedCost(std::shared_ptr<const ceres::CostFunction> cost, std::shared_ptr<Fuse> fuse)
      : cost_(std::move(cost)), fuse_(std::move(fuse)) {
    set_num_residuals(cost_->num_residuals());
    *mutable_parameter_block_sizes() = cost_->parameter_block_sizes();
  }

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    bool valid = false;
    const auto evaluate = [&] { valid = cost_->Evaluate(parameters, residuals, jacobians); };
    if (fuse_->Try("cost function", evaluate)) return valid;
    std::fill_n(residuals, num_residuals(), 0);
    for (std::size_t i = 0; jacobians != nullptr && i < parameter_block_sizes().size(); ++i) {
      if (jacobians[i] == nullptr) continue;
      std::fill_n(jacobians[i], num_residuals() * parameter_block_sizes()[i], 0);
    }
    return true;
  }

 private:
  std::shared_ptr<const ceres::CostFunction> cost_;
  std::shared_ptr<Fuse> fuse_;
};

class GuardedLoss final : public ceres::LossFunction {
 public:
  GuardedLoss(std::shared_ptr<const ceres::LossFunction> loss, std::shared_ptr<Fuse> fuse)
      : loss_(std::move(loss)), fuse_(std::move(fuse)) {}

  void Evaluate(double squared_norm, double* rho) const override {
    if (!fuse_->Try("loss", [&] { loss_->Evaluate(squared_norm, rho); })) std::fill_n(rho, 3, 0);
  }

 private:
  std::shared_ptr<const ceres::LossFunction> loss_;
  std::shared_ptr<Fuse> fuse_;
};

}  // namespace

void CheckFactorShape(const UserFactor& factor) {
  if (!factor.cost || factor.states.empty() || factor.cost->num_residuals() < 1 ||
      factor.cost->parameter_block_sizes().size() != factor.states.size()) {
    throw std::invalid_argument("a factor needs a cost function and one state for each block");
  }
  for (std::size_t i = 0; const StateRef& state : factor.states) {
    const int size = state.part == StatePart::kPose ? kPoseSize : kMotionSize;
    if (factor.cost->parameter_block_sizes()[i++] != size ||
        std::ranges::count(factor.states, state) > 1) {
      throw std::invalid_argument(
          "a factor's blocks must differ, and have 7 numbers for a pose and 9 for a motion");
    }
  }
}

// A velocity or a displacement in the world's axes hides its yaw while it is zero. A second point,
// a little aside, has such a factor refused at once and not when the rig first moves.
void CheckFactorGauge(const UserFactor& factor, std::span<const Block> blocks) {
  std::vector<Block> point(blocks.begin(), blocks.end());
  for (Block& block : point) block.FreeLinearizationPoint();
  CheckGaugeAt(factor, point);
  for (int i = 0; Block& block : point) block.data()[0] += kNudge * ++i;
  CheckGaugeAt(factor, point);
}

UserFactor Guarded(const UserFactor& factor, std::shared_ptr<std::vector<std::string>> faults) {
  const auto fuse = std::make_shared<Fuse>(std::move(faults));
  return {std::make_shared<GuardedCost>(factor.cost, fuse),
          factor.loss ? std::make_shared<GuardedLoss>(factor.loss, fuse) : nullptr, factor.states};
}

}  // namespace marvio
