#include "marvio/frontend/detection/corners.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <opencv2/core/hal/intrin.hpp>
#include <tuple>

namespace marvio {
namespace {

using Eigen::Vector2f;

// The search runs on the half-size image, in tiles of blocks of 2x2 pixels. A corner is a window of
// 3x3 blocks, so neighbouring tiles overlap by two.
constexpr int kTileBlocks = 10;
constexpr int kTileCorners = kTileBlocks - 2;
constexpr int kBlockPixels = 4;        // in pixels of the full image
constexpr int kLoadedBlocks = 12;      // whole vector registers
constexpr float kMinStrength = 0.22F;  // above what pure noise reaches
// Rounding the half-size image disturbs it as much as noise of this variance in the full one.
constexpr float kHalfSizeRounding = 0.85F;
constexpr float kEdgeShare = 0.04F;
constexpr float kApexDamping = 0.1F;
constexpr float kMaxApexShift = 4;  // pixels

using BlockSums = Eigen::Array<float, kLoadedBlocks, kTileBlocks>;  // (x, y)
using TileScores = Eigen::Array<float, kTileCorners, kTileCorners>;

struct StructureTensors {
  BlockSums xx, xy, yy;
};

StructureTensors SumGradientProducts(const cv::Mat& half, int left, int top) {
  const auto load = [&](int x, int y) {
    return cv::v_reinterpret_as_s16(cv::v_load_expand(PixelAddress(half, left + x, top + y)));
  };
  StructureTensors sums;
  for (int row = 0; row < kTileBlocks; ++row) {
    for (int column = 0; column < kLoadedBlocks; column += 4) {
      cv::v_int32x4 xx = cv::v_setzero_s32();
      cv::v_int32x4 xy = xx;
      cv::v_int32x4 yy = xx;
      for (const int y : {2 * row, 2 * row + 1}) {
        const int x = 2 * column;
        const cv::v_int16x8 dx = cv::v_sub_wrap(load(x + 1, y), load(x - 1, y));
        const cv::v_int16x8 dy = cv::v_sub_wrap(load(x, y + 1), load(x, y - 1));
        xx = cv::v_dotprod(dx, dx, xx);
        xy = cv::v_dotprod(dx, dy, xy);
        yy = cv::v_dotprod(dy, dy, yy);
      }
      cv::v_store(&sums.xx(column, row), cv::v_cvt_f32(xx));
      cv::v_store(&sums.xy(column, row), cv::v_cvt_f32(xy));
      cv::v_store(&sums.yy(column, row), cv::v_cvt_f32(yy));
    }
  }
  return sums;
}

// Weights (1 2 1) both ways. The divisor also undoes the block's area and the gradient's span.
TileScores WindowMean(const BlockSums& sums) {
  const Eigen::Array<float, kTileCorners, kTileBlocks> across =
      sums.middleRows<kTileCorners>(0) + 2 * sums.middleRows<kTileCorners>(1) +
      sums.middleRows<kTileCorners>(2);
  return (across.middleCols<kTileCorners>(0) + 2 * across.middleCols<kTileCorners>(1) +
          across.middleCols<kTileCorners>(2)) *
         (1.0F / (16 * 4 * 4));
}

// The structure tensor's smaller eigenvalue, divided by what disturbs it: the noise, and a share of
// the trace. A faint but clean corner then outranks a kink in a strong edge, which is seldom a
// fixed point of the scene.
TileScores Strengths(const StructureTensors& sums, float noise) {
  const TileScores xx = WindowMean(sums.xx);
  const TileScores xy = WindowMean(sums.xy);
  const TileScores yy = WindowMean(sums.yy);
  const TileScores trace = xx + yy;
  const TileScores smaller = 0.5F * (trace - ((xx - yy).square() + 4 * xy.square()).sqrt());
  return smaller / (noise * noise + kHalfSizeRounding + kEdgeShare * trace);
}

// Takes a tile's strongest corners, and suppresses all others within `reach` blocks of each.
void PickCorners(TileScores scores, const Eigen::Array2i& first_block,
                 const Eigen::Array2i& end_block, int reach, const SpacingGrid& spacing,
                 std::vector<Corner>& corners) {
  const Eigen::Array2i inside = (end_block - first_block).min(kTileCorners);
  scores.bottomRows(kTileCorners - inside.x()) = 0;
  scores.rightCols(kTileCorners - inside.y()) = 0;
  while (true) {
    const float best = scores.maxCoeff();
    if (!(best > kMinStrength)) return;
    const int index = std::find(scores.data(), scores.data() + scores.size(), best) - scores.data();
    const Eigen::Array2i block(index % kTileCorners, index / kTileCorners);
    const Vector2f pixel = ((first_block + block).cast<float>() + 0.5F) * kBlockPixels - 0.5F;
    if (spacing.IsFree(pixel)) corners.push_back({pixel, best});
    const Eigen::Array2i low = (block - reach).max(0);
    const Eigen::Array2i size = (block + reach + 1).min(kTileCorners) - low;
    scores.block(low.x(), low.y(), size.x(), size.y()) = 0;
  }
}

}  // namespace

void FindCorners(const Pyramid& pyramid, float noise, const SpacingGrid& spacing, float distance,
                 std::vector<Corner>& corners) {
  constexpr int kMarginBlocks = 3;  // leaves room for a patch
  const cv::Mat& half = pyramid.level(1);
  const Eigen::Array2i end = Eigen::Array2i(half.cols, half.rows) / 2 - kMarginBlocks;
  const int reach = cvCeil(distance / kBlockPixels);
  corners.clear();
  for (int y = kMarginBlocks; y < end.y(); y += kTileCorners) {
    for (int x = kMarginBlocks; x < end.x(); x += kTileCorners) {
      const Eigen::Array2i first(x, y);
      const Eigen::Array2i middle = (first + kTileCorners / 2).min(end) * kBlockPixels;
      // Skips a tile that is all but covered by the features around it.
      if (2 * reach >= kTileCorners && !spacing.IsFree(middle.cast<float>())) continue;
      PickCorners(Strengths(SumGradientProducts(half, 2 * (x - 1), 2 * (y - 1)), noise), first, end,
                  reach, spacing, corners);
    }
  }
  std::ranges::sort(corners, [](const Corner& a, const Corner& b) {
    return std::tie(a.strength, a.pixel.y(), a.pixel.x()) >
           std::tie(b.strength, b.pixel.y(), b.pixel.x());
  });
}

std::optional<Vector2f> FindApex(const cv::Mat& image, const Vector2f& pixel) {
  constexpr int kApexSide = 12;
  constexpr float kReach = (kApexSide - 1) / 2.0F;
  using Values = Eigen::Array<float, kApexSide, kApexSide>;
  const cv::Rect area(cvRound(pixel.x() - kReach) - 1, cvRound(pixel.y() - kReach) - 1,
                      kApexSide + 2, kApexSide + 2);
  if ((area & cv::Rect({}, image.size())) != area) return std::nullopt;
  using Bytes = Eigen::Array<std::uint8_t, kApexSide + 2, kApexSide + 2>;
  const Eigen::Array<float, kApexSide + 2, kApexSide + 2> values =
      Eigen::Map<const Bytes, 0, Eigen::OuterStride<>>(PixelAddress(image, area.x, area.y),
                                                       Eigen::OuterStride<>(image.step[0]))
          .cast<float>();
  const Values dx =
      values.block<kApexSide, kApexSide>(2, 1) - values.block<kApexSide, kApexSide>(0, 1);
  const Values dy =
      values.block<kApexSide, kApexSide>(1, 2) - values.block<kApexSide, kApexSide>(1, 0);
  const Values x =
      Eigen::Array<float, kApexSide, 1>::LinSpaced(-kReach, kReach).replicate<1, kApexSide>();
  const Values across_edge = dx * x + dy * x.transpose();
  const float mixed = (dx * dy).sum();
  Eigen::Matrix2f tensor{{dx.square().sum(), mixed}, {mixed, dy.square().sum()}};
  // Edges that are nearly parallel meet far away; stay near the texture instead.
  tensor.diagonal().array() += kApexDamping * tensor.determinant() / (tensor.trace() + 1) + 1;
  const Vector2f shift =
      tensor.inverse() * Vector2f((dx * across_edge).sum(), (dy * across_edge).sum());
  // Whole steps keep the patch on the pixel grid, where cutting it interpolates nothing.
  return Vector2f(area.x + 1 + kReach, area.y + 1 + kReach) +
         shift.array().round().max(-kMaxApexShift).min(kMaxApexShift).matrix();
}

}  // namespace marvio
