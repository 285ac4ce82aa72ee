#include "marvio/frontend/tracking/flow.h"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core/hal/intrin.hpp>

namespace marvio {
namespace {

using Eigen::Vector2f;

constexpr int kBlockSide = 8;
constexpr int kMaxFlowSteps = 6;
constexpr float kConvergedFlowStep = 0.15F;  // in pixels of the level
constexpr float kMinCorrelation = 0.75F;
constexpr float kSureCorrelation = 0.95F;
constexpr float kMaxRoundTripError = 1.0F;  // in pixels of the image
constexpr float kDamping = 0.005F;

// One row to a vector register, in sixteenths of a grey level: sums of products still fit 32 bits.
using Block = std::array<cv::v_int16x8, kBlockSide>;

bool Contains(const cv::Mat& level, const Vector2f& point) {
  return point.x() > -1 && point.y() > -1 && point.x() < level.cols && point.y() < level.rows;
}

// Bilinear interpolation. All pixels of a block that only shifts share their four weights.
Block SampleBlock(const cv::Mat& level, const Vector2f& centre) {
  constexpr int kOne = 128;
  const int x = cvRound((centre.x() - (kBlockSide - 1) / 2.0F) * kOne);
  const int y = cvRound((centre.y() - (kBlockSide - 1) / 2.0F) * kOne);
  const cv::v_uint16x8 right = cv::v_setall_u16(x & (kOne - 1));
  const cv::v_uint16x8 left = cv::v_setall_u16(kOne - (x & (kOne - 1)));
  const cv::v_uint16x8 down = cv::v_setall_u16(64 * (y & (kOne - 1)));
  const cv::v_uint16x8 up = cv::v_setall_u16(64 * (kOne - (y & (kOne - 1))));
  const auto blend_row = [&](int row) {
    const std::uint8_t* pixels = PixelAddress(level, x >> 7, (y >> 7) + row);
    return cv::v_add_wrap(cv::v_mul_wrap(cv::v_load_expand(pixels), left),
                          cv::v_mul_wrap(cv::v_load_expand(pixels + 1), right));
  };
  Block block;
  cv::v_uint16x8 upper = blend_row(0);
  for (int row = 0; row < kBlockSide; ++row) {
    const cv::v_uint16x8 lower = blend_row(row + 1);
    block[row] = cv::v_reinterpret_as_s16(
        cv::v_add_wrap(cv::v_mul_hi(upper, up), cv::v_mul_hi(lower, down)));
    upper = lower;
  }
  return block;
}

Block Difference(const Block& a, const Block& b) {
  Block difference;
  for (int row = 0; row < kBlockSide; ++row) difference[row] = cv::v_sub_wrap(a[row], b[row]);
  return difference;
}

float Dot(const Block& a, const Block& b) {
  cv::v_int32x4 sums = cv::v_setzero_s32();
  for (int row = 0; row < kBlockSide; ++row) sums = cv::v_dotprod(a[row], b[row], sums);
  return static_cast<float>(cv::v_reduce_sum(sums));
}

// A block whose products are taken as if its mean were zero, which removes the brightness offset.
class CentredBlock {
 public:
  explicit CentredBlock(const Block& block) : block_(block) {
    Block ones;
    ones.fill(cv::v_setall_s16(1));
    sum_ = Dot(block, ones);
  }

  float operator*(const CentredBlock& other) const {
    return Dot(block_, other.block_) - sum_ * other.sum_ / (kBlockSide * kBlockSide);
  }

  // Never zero: it includes the noise of rounding to whole grey levels.
  [[nodiscard]] float Energy() const {
    return *this * *this + kBlockSide * kBlockSide * 16 * 16 / 12.0F;
  }

 private:
  Block block_;
  float sum_;
};

CentredBlock Gradient(const cv::Mat& level, const Vector2f& centre, const Vector2f& axis) {
  return CentredBlock(
      Difference(SampleBlock(level, centre + axis / 2), SampleBlock(level, centre - axis / 2)));
}

struct FlowMatch {
  Vector2f point;
  float correlation;
};

// The inverse compositional form: gradients and Hessian are the patch's own, and computed once.
class ShiftingPatch {
 public:
  ShiftingPatch(const cv::Mat& level, const Vector2f& centre)
      : values_(SampleBlock(level, centre)),
        dx_(Gradient(level, centre, Vector2f::UnitX())),
        dy_(Gradient(level, centre, Vector2f::UnitY())),
        energy_(values_.Energy()),
        gain_coupling_(Vector2f(dx_ * values_, dy_ * values_) / energy_) {
    const float mixed = dx_ * dy_;
    Eigen::Matrix2f hessian{{dx_.Energy(), mixed}, {mixed, dy_.Energy()}};
    hessian -= energy_ * gain_coupling_ * gain_coupling_.transpose();
    hessian.diagonal().array() += kDamping * hessian.trace();  // or an edge slides along itself
    inverse_hessian_ = hessian.inverse();
  }

  [[nodiscard]] std::optional<FlowMatch> Align(const cv::Mat& level, Vector2f point) const {
    for (int i = 1; Contains(level, point); ++i) {
      const CentredBlock sampled(SampleBlock(level, point));
      const float inverse_gain = std::sqrt(energy_ / sampled.Energy());
      const float overlap = values_ * sampled;
      const Vector2f gradient = Vector2f(dx_ * sampled, dy_ * sampled) - overlap * gain_coupling_;
      const Vector2f step = inverse_hessian_ * gradient * inverse_gain;
      point -= step;
      if (i == kMaxFlowSteps || step.squaredNorm() < kConvergedFlowStep * kConvergedFlowStep) {
        return FlowMatch{point, overlap * inverse_gain / energy_};
      }
    }
    return std::nullopt;
  }

 private:
  CentredBlock values_;
  CentredBlock dx_;
  CentredBlock dy_;
  float energy_;
  Vector2f gain_coupling_;  // the part of each gradient that a change of gain would explain
  Eigen::Matrix2f inverse_hessian_;
};

// A coarse level that finds nothing, as at a depth edge, leaves the guess to the finer ones.
std::optional<FlowMatch> AlignCoarseToFine(const Pyramid& from, const Vector2f& pixel,
                                           const Pyramid& to, Vector2f guess, int start_level) {
  std::optional<FlowMatch> found;
  for (int level = std::min({start_level, from.top_level(), to.top_level()}); level > 0; --level) {
    const Vector2f centre = Pyramid::ToLevel(pixel, level);
    if (!Contains(from.level(level), centre)) return std::nullopt;
    found = ShiftingPatch(from.level(level), centre)
                .Align(to.level(level), Pyramid::ToLevel(guess, level));
    if (found && found->correlation >= kMinCorrelation) {
      guess = found->point = Pyramid::FromLevel(found->point, level);
    } else {
      found.reset();
    }
  }
  return found;
}

}  // namespace

std::optional<Vector2f> FollowPatch(const Pyramid& from, const Vector2f& pixel, const Pyramid& to,
                                    const Vector2f& guess, int start_level) {
  const std::optional<FlowMatch> forward = AlignCoarseToFine(from, pixel, to, guess, start_level);
  if (!forward) return std::nullopt;
  if (forward->correlation < kSureCorrelation) {
    const std::optional<FlowMatch> backward = AlignCoarseToFine(to, forward->point, from, pixel, 1);
    if (!backward || (backward->point - pixel).norm() > kMaxRoundTripError) return std::nullopt;
  }
  return forward->point;
}

std::optional<Vector2f> BestGuess(const Pyramid& from, const Vector2f& pixel, const Pyramid& to,
                                  std::span<const Vector2f> guesses) {
  const Vector2f centre = Pyramid::ToLevel(pixel, kGuessLevel);
  if (!Contains(from.level(kGuessLevel), centre)) return std::nullopt;
  const CentredBlock patch(SampleBlock(from.level(kGuessLevel), centre));
  std::optional<Vector2f> best;
  float best_score = 0;
  for (const Vector2f& guess : guesses) {
    const Vector2f point = Pyramid::ToLevel(guess, kGuessLevel);
    if (!Contains(to.level(kGuessLevel), point)) continue;
    const CentredBlock sampled(SampleBlock(to.level(kGuessLevel), point));
    const float score = patch * sampled / std::sqrt(sampled.Energy());
    if (score > best_score) {
      best_score = score;
      best = guess;
    }
  }
  return best;
}

}  // namespace marvio
