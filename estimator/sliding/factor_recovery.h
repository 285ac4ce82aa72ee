#pragma once

#include <optional>

#include "marvio/estimator/recovered_factors.h"
#include "marvio/estimator/window/inverse_depth_prior.h"

// Nonlinear factor recovery. The window's Gaussian is dense and tied to one linearization point; a
// mapper wants a few factors that it can linearize anywhere.
//
// A keyframe's roll and pitch and the relative poses along the window determine all that can be
// observed of the poses, with nothing to spare. Of all independent factors on them, those nearest
// to the dense Gaussian in KL divergence then have its marginal covariances.

namespace marvio {

// Of the error in RecoveredFactors, by both poses' tangents, at their linearization points.
Eigen::Matrix<double, 6, 2 * kPoseTangentSize> RelativePoseJacobian(const Block& from,
                                                                    const Block& to);

// Builds one chain of keyframes. Each relative pose is in it once. But all keyframes share nearly
// the same error of roll and pitch, and a marginal for each would count that knowledge hundreds of
// times. So a tilt factor holds only what the chain so far lacks.
class FactorRecovery {
 public:
  // For the oldest frame, as it is about to leave. Empty if the window is singular, or if the frame
  // has left once before and delayed marginalization took it back.
  std::optional<RecoveredFactors> Recover(const Window& window,
                                          const InverseDepthPrior& depth_prior);

 private:
  FrameId chain_end_ = -1;
  // What the factors given so far say of the tilt there, about the world's x and y axes.
  Eigen::Matrix2d chain_tilt_information_ = Eigen::Matrix2d::Zero();
};

}  // namespace marvio
