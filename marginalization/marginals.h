#pragma once

#include <optional>
#include <span>

#include "marvio/marginalization/information.h"

namespace marvio {

// The marginal covariances of a Gaussian. Its information matrix is factored once, and each query
// then costs one triangular solve.
class Marginals {
 public:
  // Returns nothing if the information matrix is singular.
  static std::optional<Marginals> Of(Information information);

  [[nodiscard]] const Layout& layout() const { return layout_; }

  // The joint marginal covariance of `wanted`, in that order and in the tangent space. Throws
  // std::logic_error if layout() lacks one of them.
  [[nodiscard]] Eigen::MatrixXd Covariance(std::span<const BlockId> wanted) const;

  // The covariance of `weights' dx`, for an increment dx in layout().
  [[nodiscard]] Eigen::MatrixXd CovarianceOf(Eigen::MatrixXd weights) const;

 private:
  Layout layout_;
  Eigen::MatrixXd root_;  // its lower triangle L has L L' = H
};

}  // namespace marvio
