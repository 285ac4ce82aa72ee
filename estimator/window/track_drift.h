#pragma once

#include "marvio/estimator/window/window.h"

// The window takes the errors of observations to be independent, but a real tracker's last. A
// feature slides off its point as the view of it changes, and a stereo match repeats the same error
// frame after frame. Counted as independent, such errors are taken for motion or for a wrong
// calibration, and since a smaller world makes them cheaper, they shrink the scale.

namespace marvio {

// Lowers the weight of the landmark's newest observation by as much as its error is old news.
// That is nothing for a tracker whose errors have proved independent.
void DiscountLastingErrors(const Window& window, Landmark& landmark);

}  // namespace marvio
