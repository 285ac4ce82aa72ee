#pragma once

#include <optional>

#include "marvio/estimator/window/camera_poses.h"

// First guesses of landmarks' depths, and how far those can be trusted.

namespace marvio {

// Puts a landmark on the ray of its first observation, in a fresh chart.
void PlaceLandmark(const CameraPoses& poses, double inverse_depth, Landmark& landmark);

// Decides for each landmark outside the prior whether its baseline measures its depth, and
// triangulates those whose depth was not known before. Also sets their shares of the depth prior.
void Triangulate(Window& window);

// Of the landmarks that have depth and that the newest frame sees; empty if those are too few.
std::optional<double> MedianInverseDepth(const Window& window);

// The widest angle, in radians, between the landmark's first ray and another.
double LargestParallax(const CameraPoses& poses, const Landmark& landmark);

// From the disparity of the first frame that has the landmark in both cameras, if any does. It
// needs no motion to be known.
std::optional<double> StereoInverseDepth(const CameraPoses& poses, const Landmark& landmark);

// Whether the newest frame sees enough landmarks in both cameras.
bool SeesInStereo(const Window& window);

}  // namespace marvio
