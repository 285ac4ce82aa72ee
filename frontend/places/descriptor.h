#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "marvio/frontend/image/camera_image.h"

// What a feature looks like, as 256 comparisons of brightness (Calonder, Lepetit, Strecha and Fua,
// "BRIEF", ECCV 2010). The samples are laid out on the sphere of directions, upright by gravity, so
// the descriptor does not change with the camera's roll or with where the lens puts the feature.

namespace marvio {

using Descriptor = std::array<std::uint64_t, 4>;

inline int HammingDistance(const Descriptor& a, const Descriptor& b) {
  int distance = 0;
  for (std::size_t i = 0; i < a.size(); ++i) distance += std::popcount(a[i] ^ b[i]);
  return distance;
}

// The image needs its pyramid, and stabilized axes whose z points up.
Descriptor Describe(const CameraImage& image, const Eigen::Vector2f& pixel);

struct DescriptorMatch {
  int query = 0;
  int stored = 0;
};

// Pairs each stored descriptor with the nearest of the queries, if that is near and clearly nearer
// than the next.
std::vector<DescriptorMatch> MatchDescriptors(std::span<const Descriptor> queries,
                                              std::span<const Descriptor> stored);

}  // namespace marvio
