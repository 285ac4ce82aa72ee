#include "marvio/marginalization/block.h"

#include <ceres/manifold.h>

#include <stdexcept>

namespace marvio {

Block::Block(BlockId id, std::span<const double> value, int fixable,
             const ceres::Manifold* manifold)
    : id_(id),
      manifold_(manifold),
      size_(static_cast<int>(value.size())),
      tangent_size_(manifold != nullptr ? manifold->TangentSize() : size_),
      fixable_(fixable) {
  if (size_ > kMaxSize || fixable > size_) throw std::invalid_argument("block is too large");
  std::copy(value.begin(), value.end(), value_.begin());
}

void Block::Move(const double* increment) {
  const Values before = value_;
  if (manifold_ != nullptr) {
    manifold_->Plus(before.data(), increment, value_.data());
    return;
  }
  for (int i = 0; i < size_; ++i) value_[i] += increment[i];
}

void Block::DifferenceTo(const double* other, double* difference) const {
  if (manifold_ != nullptr) {
    manifold_->Minus(other, value_.data(), difference);
    return;
  }
  for (int i = 0; i < size_; ++i) difference[i] = other[i] - value_[i];
}

}  // namespace marvio
