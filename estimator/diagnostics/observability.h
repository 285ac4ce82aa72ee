#pragma once

#include "marvio/estimator/window/inverse_depth_prior.h"

// In which directions the window's information stays silent.

namespace marvio {

// Orthonormal columns that shift the whole world along x, y and z and turn it about z, at the
// blocks' linearization points. `layout` holds no landmark and not the origin.
Eigen::MatrixXd GaugeDirections(const Window& window, const Layout& layout);

// The information with the origin integrated out, as if there had never been an anchor.
Information WithoutAnchor(const Information& information);

SpectrumRecord AnalyzeSpectrum(const Window& window, const InverseDepthPrior& depth_prior);

}  // namespace marvio
