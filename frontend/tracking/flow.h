#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

#include "marvio/frontend/image/pyramid.h"

namespace marvio {

// Coarse-to-fine optical flow (Lucas and Kanade, 1981) of 8x8 patches. The model is a translation,
// and is invariant to gain and offset. It stops at half resolution, since it only has to bring a
// feature close enough for PatchTemplate::Align().

// Returns where the patch around `pixel` in `from` lies in `to`, or nothing if it is not found. The
// search starts from `guess` on `start_level`, and reaches about two of that level's pixels. A
// match that correlates weakly must also pass a forward-backward check. All positions are in pixels
// of the full image.
std::optional<Eigen::Vector2f> FollowPatch(const Pyramid& from, const Eigen::Vector2f& pixel,
                                           const Pyramid& to, const Eigen::Vector2f& guess,
                                           int start_level);

// The level on which BestGuess() compares patches. Guesses should be one of its pixels apart.
inline constexpr int kGuessLevel = 2;

// Returns the guess at which `to` correlates best with the patch around `pixel` in `from`, or
// nothing if no correlation is positive.
std::optional<Eigen::Vector2f> BestGuess(const Pyramid& from, const Eigen::Vector2f& pixel,
                                         const Pyramid& to,
                                         std::span<const Eigen::Vector2f> guesses);

}  // namespace marvio
