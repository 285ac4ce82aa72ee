#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

#include "marvio/frontend/image/pyramid.h"

namespace marvio {

// Coarse-to-fine Lucas-Kanade alignment of 8x8 patches that only shift, blind to gain and offset.
// It stops at half resolution: it has only to bring a feature within reach of its PatchTemplate.

// Where the neighbourhood of `pixel` in `from` lies in `to`. The search starts from `guess` on
// `start_level`, and reaches about two of that level's pixels. A doubtful match must also lead
// back to `pixel`.
std::optional<Eigen::Vector2f> FollowPatch(const Pyramid& from, const Eigen::Vector2f& pixel,
                                           const Pyramid& to, const Eigen::Vector2f& guess,
                                           int start_level);

// The level on which BestGuess() compares patches. Guesses should be one of its pixels apart.
inline constexpr int kGuessLevel = 2;

// Which of `guesses` in `to` looks most like `pixel` in `from`.
std::optional<Eigen::Vector2f> BestGuess(const Pyramid& from, const Eigen::Vector2f& pixel,
                                         const Pyramid& to,
                                         std::span<const Eigen::Vector2f> guesses);

}  // namespace marvio
