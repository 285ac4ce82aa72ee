#pragma once

#include <optional>
#include <span>

#include "marvio/tools/verify/finding.h"
#include "marvio/tools/verify/scenario.h"

// Does the window, with its prior, say what all measurements together say?

namespace marvio {

// The window's states against the batch solution, gauge-aligned. Sigmas are the batch's.
struct BatchDifference {
  int keyframes = 0;  // in the batch
  double rms_sigmas = 0;
  double most_sigmas = 0;
  double position = 0;  // the largest, m
  double rotation = 0;  // the largest, rad
  // The window's standard deviations over the batch's, drift since the first pose included.
  double least_sigma_ratio = 0;
  double most_sigma_ratio = 0;
  // The largest difference of a covariance between two blocks, over the product of the sigmas.
  double cross_covariance = 0;
};

// Undoes all history that `sliding` holds, and solves the result in full. Empty if either
// problem is singular.
std::optional<BatchDifference> CompareWithBatch(const SlidingWindow& sliding);

// Compares at the scenario's end, for each window size.
Finding VerifyBatch(const Scenario& scenario, OdometryOptions options, std::span<const int> sizes);

}  // namespace marvio
