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

// Names a block for as long as it lives. Memory is reused as the window slides; ids never are.
struct BlockId {
  int kind = 0;
  std::int64_t index = 0;

  auto operator<=>(const BlockId&) const = default;
};

// A parameter block that carries its own linearization point.
//
// Until it is pinned, Jacobians are taken at the current value. From then on they are taken at
// the value it had when pinned, its first estimate, so that all factors on the block agree with
// the prior about which directions cannot be observed.
class Block {
 public:
  static constexpr int kMaxSize = 9;
  using Values = std::array<double, kMaxSize>;

  Block() = default;

  // FixLinearizationPoint() fixes the leading `fixable` numbers only. A null manifold is a vector
  // space.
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
  void FixLinearizationPoint() {
    first_ = LinearizationPoint();
    has_first_estimate_ = fixable_ > 0;
  }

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

  // value = value [+] increment
  void Move(const double* increment);

  // difference = other [-] value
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
