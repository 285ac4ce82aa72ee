#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <vector>

#include "marvio/frontend/detection/corners.h"
#include "marvio/frontend/image/smoothed_image.h"
#include "marvio/frontend/tracking/flow.h"
#include "marvio/frontend/tracking/patch_template.h"
#include "test/frontend/synthetic_images.h"

namespace marvio {
namespace {

using Eigen::Matrix2f;
using Eigen::Vector2f;

Pyramid PyramidOf(const cv::Mat& image) {
  Pyramid pyramid;
  pyramid.Build(image);
  return pyramid;
}

SmoothedImage Smoothed(const cv::Mat& image) {
  SmoothedImage smoothed;
  smoothed.Build(image);
  return smoothed;
}

std::vector<Corner> CornersOf(const cv::Mat& image) {
  SpacingGrid spacing;
  spacing.Reset(image.size(), 16);
  std::vector<Corner> corners;
  FindCorners(PyramidOf(image), Smoothed(image).noise(), spacing, 16, corners);
  return corners;
}

// A textured image, and its corners well inside it.
class Patches : public testing::Test {
 protected:
  Patches() {
    for (const Corner& corner : CornersOf(image_)) {
      if (cv::Rect2f(50, 50, 220, 140).contains({corner.pixel.x(), corner.pixel.y()})) {
        pixels_.push_back(corner.pixel);
      }
    }
    pixels_.resize(std::min<std::size_t>(pixels_.size(), 40));
  }

  void SetUp() override { ASSERT_EQ(pixels_.size(), 40U); }

  cv::Mat image_ = ShapesImage({320, 240}, 1);
  std::vector<Vector2f> pixels_;
};

TEST(Pyramid, KeepsARampInPlaceAndReplicatesItsEdges) {
  cv::Mat ramp(101, 203, CV_8UC1);
  for (int x = 0; x < ramp.cols; ++x) ramp.col(x) = x;
  const Pyramid pyramid = PyramidOf(ramp);
  ASSERT_EQ(pyramid.top_level(), 2);
  for (const int level : {1, 2}) {
    const cv::Mat& pixels = pyramid.level(level);
    EXPECT_NEAR(*PixelAddress(pixels, 20, 7), Pyramid::FromLevel({20, 7}, level).x(), 1);
    EXPECT_EQ(*PixelAddress(pixels, pixels.cols - 1 + Pyramid::kBorder, -Pyramid::kBorder),
              *PixelAddress(pixels, pixels.cols - 1, 0));
  }
}

TEST(Pyramid, FiltersEveryPixelOfAnOddOrAnEvenImage) {
  for (const int width : {100, 101}) {
    cv::Mat image(width, width, CV_8UC1);
    cv::RNG(width).fill(image, cv::RNG::UNIFORM, 0, 256);
    const Pyramid pyramid = PyramidOf(image);
    const auto tap = [width](int at, int i) { return std::clamp(2 * at - 1 + i, 0, width - 1); };
    constexpr std::array kWeights = {1, 3, 3, 1};
    for (int pixel = 0; pixel < 50 * 50; ++pixel) {
      int sum = 0;
      for (int i = 0; i < 16; ++i) {
        sum += kWeights[i / 4] * kWeights[i % 4] *
               *image.ptr(tap(pixel / 50, i / 4), tap(pixel % 50, i % 4));
      }
      ASSERT_EQ(*pyramid.level(1).ptr(pixel / 50, pixel % 50), (sum + 32) / 64) << pixel;
    }
  }
}

TEST(SpacingGrid, BlocksADiscAroundEachPixel) {
  SpacingGrid grid;
  grid.Reset({200, 100}, 20);
  grid.Occupy({100, 50});
  grid.Occupy({199, 99});
  EXPECT_FALSE(grid.IsFree({115, 50}));
  EXPECT_FALSE(grid.IsFree({90, 40}));
  EXPECT_FALSE(grid.IsFree({190, 95}));
  EXPECT_TRUE(grid.IsFree({125, 50}));
  EXPECT_TRUE(grid.IsFree({81, 31}));
}

TEST_F(Patches, NoiseIsEstimatedThroughTexture) {
  for (const double sigma : {2.0, 6.0}) {
    EXPECT_NEAR(Smoothed(WithNoise(image_, sigma, 2)).noise(), sigma, 0.25 * sigma);
  }
}

TEST_F(Patches, CornersAreFoundInADimImageButNotInNoise) {
  EXPECT_GT(CornersOf(WithNoise(image_ / 10, 1, 2)).size(), 100U);
  for (const double sigma : {0.0, 0.5, 2.0, 10.0}) {
    EXPECT_TRUE(CornersOf(WithNoise(cv::Mat(480, 752, CV_8UC1, 60), sigma, 3)).empty()) << sigma;
  }
}

TEST(Corners, ApexIsWhereTheEdgesMeet) {
  cv::Mat image(64, 64, CV_8UC1, 40);
  image(cv::Rect(30, 34, 34, 30)) = 200;
  const std::optional<Vector2f> apex = FindApex(Smoothed(image).pixels(), {32, 36});
  EXPECT_LE((apex.value_or(Vector2f::Zero()) - Vector2f(29.5, 33.5)).norm(), 1.5);
  EXPECT_FALSE(FindApex(image, {3, 30}));
}

TEST_F(Patches, FlowFindsALongShiftThroughAChangeOfExposure) {
  const Vector2f shift(11.25, -6.5);
  const Pyramid from = PyramidOf(image_);
  const Pyramid to = PyramidOf(0.5 * Warped(image_, Matrix2f::Identity(), shift) + 30);
  const auto found = std::ranges::count_if(pixels_, [&](const Vector2f& pixel) {
    const std::optional<Vector2f> match = FollowPatch(from, pixel, to, pixel, 3);
    return match && (*match - pixel - shift).norm() < 0.3;
  });
  EXPECT_GE(found, 37);
}

TEST_F(Patches, FlowSeldomMatchesAnotherScene) {
  const Pyramid from = PyramidOf(image_);
  const Pyramid to = PyramidOf(ShapesImage(image_.size(), 2));
  const auto found = std::ranges::count_if(pixels_, [&](const Vector2f& pixel) {
    return FollowPatch(from, pixel, to, pixel, 2).has_value();
  });
  EXPECT_LE(found, 4);  // some corners do look alike
}

TEST_F(Patches, TemplateRecoversAnAffineWarpThroughBlurAndExposure) {
  const Matrix2f shape{{1.08F, 0.1F}, {-0.05F, 0.95F}};
  const Vector2f shift(-20.3, 14.6);
  cv::Mat later = 0.6 * Warped(image_, shape, shift) + 40;
  cv::blur(later, later, {3, 1});
  double centre_error = 0;
  double shape_error = 0;
  int count = 0;
  for (const Vector2f& pixel : pixels_) {
    const Vector2f truth = shape * pixel + shift;
    const auto patch_template = PatchTemplate::Cut(image_, pixel);
    const auto match = patch_template
                           ? patch_template->Align(later, {truth + Vector2f(0.8, -0.6)}, 0.2F)
                           : std::nullopt;
    if (!match) continue;
    centre_error += (match->warp.centre - truth).norm();
    shape_error += (match->warp.shape - shape).norm();
    ++count;
  }
  ASSERT_GE(count, 37);
  EXPECT_LT(centre_error / count, 0.06);
  EXPECT_LT(shape_error / count, 0.03);
}

TEST_F(Patches, TemplateMatchesNeitherABlankImageNorANegative) {
  const cv::Mat blank(image_.size(), CV_8UC1, 90);
  const cv::Mat negative = 255 - image_;
  const auto patch_template = PatchTemplate::Cut(image_, pixels_[0]);
  EXPECT_TRUE(patch_template && patch_template->Align(image_, {pixels_[0]}, 0.04F));
  EXPECT_FALSE(patch_template && patch_template->Align(blank, {pixels_[0]}, 0.04F));
  EXPECT_FALSE(patch_template && patch_template->Align(negative, {pixels_[0]}, 0.04F));
}

TEST_F(Patches, TemplateCovariancePredictsTheScatterUnderNoise) {
  const SmoothedImage first = Smoothed(WithNoise(image_, 4, 100));
  double squared_error = 0;
  int count = 0;
  for (int seed = 1; seed <= 5; ++seed) {
    const SmoothedImage later = Smoothed(WithNoise(image_, 4, seed));
    for (const Vector2f& pixel : pixels_) {
      const auto patch_template = PatchTemplate::Cut(first.pixels(), pixel);
      const auto match =
          patch_template ? patch_template->Align(later.pixels(), {pixel}, 0.04F) : std::nullopt;
      if (!match) continue;
      const Vector2f error = match->warp.centre - pixel;
      squared_error += error.dot(match->covariance.llt().solve(error));
      ++count;
    }
  }
  EXPECT_EQ(count, 200);
  // Two for an exact model. It is wider on purpose: real residuals are less like white noise.
  EXPECT_GT(squared_error / count, 0.5);
  EXPECT_LT(squared_error / count, 2);
}

TEST_F(Patches, TemplateStaysInsideTheImage) {
  EXPECT_FALSE(PatchTemplate::Cut(image_, {8, 100}));
  EXPECT_FALSE(PatchTemplate::Cut(image_, {100, 231}));
  const auto patch_template = PatchTemplate::Cut(image_, {8.5, 100});
  EXPECT_TRUE(patch_template && patch_template->Align(image_, {{8.5, 100}}, 0.04F));
  EXPECT_FALSE(patch_template &&
               patch_template->Align(image_, {{8.5, 100}, 2 * Matrix2f::Identity()}, 0.04F));
}

}  // namespace
}  // namespace marvio
