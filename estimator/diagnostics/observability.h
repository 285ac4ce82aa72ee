#pragma once

#include "marvio/estimator/window/inverse_depth_prior.h"

// In which directions the prior and the window hold no information.

namespace marvio {

// Information under this share of a system's largest eigenvalue is rounding error. A prior gathers
// that error over all its marginalizations, so the bar is far above the precision of a double.
inline constexpr double kRoundingShare = 1e-12;

// Orthonormal columns that shift the whole world along x, y and z and turn it about z, at the
// blocks' linearization points. They are zero for all but poses and motions, so the origin and
// the landmarks must be integrated out, or be free to follow.
Eigen::MatrixXd GaugeDirections(const Window& window, const Layout& layout);

// The information with the origin integrated out, as if there had never been an anchor.
Information WithoutAnchor(const Information& information);

// The information that the prior and the window's factors together hold on global position and yaw,
// over their largest eigenvalue. No sensor gives any, so above kRoundingShare it is invented.
double GaugeLeak(const Window& window, const InverseDepthPrior& depth_prior);

// The prior's eigenvalues and null directions, the gauge leak, and the window's weakest direction.
// It takes several eigendecompositions.
SpectrumRecord AnalyzeSpectrum(const Window& window, const InverseDepthPrior& depth_prior);

}  // namespace marvio
