#include "marvio/tools/recordings/tone_mapper.h"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

namespace marvio {
namespace {

// One scene, as a camera reports it whose values run from `offset` to `offset + range`.
cv::Mat SceneInCounts(double offset, double range) {
  cv::Mat scene(120, 160, CV_32FC1);
  cv::RNG(9).fill(scene, cv::RNG::UNIFORM, 0, 1);
  cv::Mat counts;
  scene.convertTo(counts, CV_16U, range, offset);
  return counts;
}

double GreyDifference(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF); }

double GreySpread(const cv::Mat& image) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(image, mean, deviation);
  return deviation[0];
}

TEST(ToneMapper, AnyDepthAndOffsetGiveTheSamePicture) {
  const cv::Mat full = ToneMapper().Map(SceneInCounts(0, 65535));
  EXPECT_GT(GreySpread(full), 55);
  for (const auto& [offset, range] :
       {std::pair(0, 1023), {0, 4095}, {0, 16383}, {7800, 400}, {29000, 900}}) {
    EXPECT_LE(GreyDifference(ToneMapper().Map(SceneInCounts(offset, range)), full), 2) << range;
  }
}

TEST(ToneMapper, ANarrowRangeIsNotAmplified) {
  const cv::Mat counts = SceneInCounts(8000, 40);
  EXPECT_NEAR(GreySpread(ToneMapper().Map(counts)) / GreySpread(counts), 0.9, 0.11);
}

TEST(ToneMapper, BordersFaultyPixelsAndWhatIsMaskedCostNoContrast) {
  cv::Mat counts = SceneInCounts(8000, 400);
  counts.colRange(0, 20) = 0;
  counts(cv::Rect(50, 50, 8, 8)) = 16383;
  cv::Mat mask(counts.size(), CV_8UC1, 255);
  counts.rowRange(100, 120) = 12000;
  mask.rowRange(100, 120) = 0;
  EXPECT_GT(GreySpread(ToneMapper(mask).Map(counts)(cv::Rect(70, 0, 90, 100))), 55);
}

TEST(ToneMapper, TheWindowStaysStillWhileItSuits) {
  ToneMapper mapper;
  const cv::Mat first = mapper.Map(SceneInCounts(8000, 1000));
  for (int i = 0; i < 50; ++i) {
    cv::Mat counts = SceneInCounts(8000, 1000);
    counts.rowRange(0, 20) = 8950 + 3 * i;
    ASSERT_EQ(GreyDifference(mapper.Map(counts).rowRange(20, 120), first.rowRange(20, 120)), 0);
  }
}

TEST(ToneMapper, AHotObjectChangesTheRestOnlyGradually) {
  ToneMapper mapper;
  cv::Mat before = mapper.Map(SceneInCounts(8000, 400));
  for (int i = 0; i < 60; ++i) {
    cv::Mat counts = SceneInCounts(8000, 400);
    if (i % 20 < 10) counts.rowRange(0, 20) = 12000;
    const cv::Mat mapped = mapper.Map(counts);
    ASSERT_LE(GreyDifference(mapped.rowRange(20, 120), before.rowRange(20, 120)), 3);
    before = mapped;
  }
}

TEST(ToneMapper, FollowsAnOffsetThatDriftsOrSteps) {
  for (const int drift : {-3, 3}) {
    ToneMapper mapper;
    cv::Mat before = mapper.Map(SceneInCounts(8000, 400));
    for (int i = 1; i < 400; ++i) {
      const cv::Mat mapped = mapper.Map(SceneInCounts(8000 + drift * i, 400));
      ASSERT_LE(GreyDifference(mapped, before), 3);
      ASSERT_GT(GreySpread(mapped), 55);
      before = mapped;
    }
    EXPECT_GT(GreySpread(mapper.Map(SceneInCounts(20000, 400))), 55);
  }
}

TEST(ToneMapper, RecoversAtOnceFromABlankOrDazzledStart) {
  const cv::Mat expected = ToneMapper().Map(SceneInCounts(0, 4095));
  for (const int range : {0, 10, 65535}) {
    ToneMapper mapper;
    mapper.Map(SceneInCounts(0, range));
    EXPECT_EQ(GreyDifference(mapper.Map(SceneInCounts(0, 4095)), expected), 0) << range;
  }
}

}  // namespace
}  // namespace marvio
