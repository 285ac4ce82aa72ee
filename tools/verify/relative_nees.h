#pragma once

#include <span>

#include "marvio/tools/verify/finding.h"
#include "marvio/tools/verify/scenario.h"

namespace marvio {

// As RecoveredFactors defines it.
Eigen::Vector<double, 6> LocalPoseError(const Eigen::Isometry3d& measured,
                                        const Eigen::Isometry3d& actual);

// One recording is a single draw of the drift, but holds many motions of one second. This measures
// the NEES of each keyframe's pose relative to the window's frame nearest one second before it.
// `truth` is sorted by time, and its own errors count against the estimator.
Finding VerifyRelativeNees(const Scenario& scenario, std::span<const NavState> truth,
                           const OdometryOptions& options);

}  // namespace marvio
