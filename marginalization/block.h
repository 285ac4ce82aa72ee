#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <span>

namespace ceres {
class Manifold;
}

namespace marvio {

// Identifies a block for as long as it lives. An address could not, because memory is reused as the
// window slides. The caller chooses what `kind` and `index` mean, and never reuses an id.
struct BlockId {
  int kind = 0;
  std::int64_t index = 0;

  auto operator<=>(const BlockId&) const = default;
};

// A parameter block that carries its own linearization point.
//
// At first, Jacobians are taken at the block's current value. After FixLinearizationPoint() they
// are taken at the value that it had then, its first estimate, while the value itself moves on. All
// factors on the block thus agree with the prior about which directions are unobservable. These are
// the first-estimate Jacobians of Huang, Mourikis and Roumeliotis (2010), which Dong-Si and
// Mourikis (2011) apply to a sliding window. docs/glossary.md has the references.
class Block {
 public:
  static constexpr int kMaxSize = 9;
  using Values = std::array<double, kMaxSize>;

  Block() = default;

  // Only the first `fixable` numbers of `value` can have a first estimate. The others, such as the
  // biases after a velocity, are always linearized at their current value (Chen et al., 2023).
  // `manifold` must outlive the block, and is null for a vector space. Throws std::invalid_argument
  // if `value` has more than kMaxSize numbers, or fewer than `fixable`.
  Block(BlockId id, std::span<const double> value, int fixable,
        const ceres::Manifold* manifold = nullptr);

  [[nodiscard]] BlockId id() const { return id_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int tangent_size() const { return tangent_size_; }
  [[nodiscard]] const ceres::Manifold* manifold() const { return manifold_; }
  [[nodiscard]] const double* data() const { return value_.data(); }
  [[nodiscard]] double* data() { return value_.data(); }

  // A constant block is known exactly, and has no columns in any linear system.
  [[nodiscard]] bool constant() const { return constant_; }
  void set_constant(bool constant) { constant_ = constant; }

  [[nodiscard]] bool has_first_estimate() const { return has_first_estimate_; }
  void FreeLinearizationPoint() { has_first_estimate_ = false; }
  // Makes the current value the first estimate, unless the block already has one.
  void FixLinearizationPoint() {
    first_ = LinearizationPoint();
    has_first_estimate_ = fixable_ > 0;
  }

  // The point at which Jacobians are taken: the current value, with any first estimate in place of
  // its fixable part.
  [[nodiscard]] Values LinearizationPoint() const {
    Values point = value_;
    if (has_first_estimate_) std::copy_n(first_.begin(), fixable_, point.begin());
    return point;
  }

  // A copy whose value is this block's linearization point.
  [[nodiscard]] Block AtLinearizationPoint() const {
    Block copy = *this;
    copy.value_ = LinearizationPoint();
    return copy;
  }

  // Sets the value to value [+] increment. The increment has tangent_size() numbers.
  void Move(const double* increment);

  // Writes other [-] value, which has tangent_size() numbers, to `difference`.
  void DifferenceTo(const double* other, double* difference) const;

 private:
  BlockId id_;
  Values value_{};
  Values first_{};
  const ceres::Manifold* manifold_ = nullptr;
  int size_ = 0;
  int tangent_size_ = 0;
  int fixable_ = 0;
  bool has_first_estimate_ = false;
  bool constant_ = false;
};

// Finds a block by id, and throws if there is none.
using BlockLookup = std::function<const Block&(BlockId)>;

}  // namespace marvio
