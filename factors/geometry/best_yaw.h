#pragma once

#include <Eigen/Core>
#include <cmath>

namespace marvio {

// The turn about z that brings points `from` closest to points `to`. `products` is the sum of
// to * from' over them, with at least one of the two sets taken about its centre.
inline double BestYaw(const Eigen::Matrix3d& products) {
  return std::atan2(products(1, 0) - products(0, 1), products(0, 0) + products(1, 1));
}

}  // namespace marvio
