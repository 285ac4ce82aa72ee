#include "marvio/estimator/pipeline/image_agreement.h"

#include <gtest/gtest.h>

namespace marvio {
namespace {

OutlierSummary SummaryOf(int inliers, int outliers) {
  OutlierSummary summary;
  summary.inliers = inliers;
  summary.outliers = outliers;
  return summary;
}

TEST(ImageAgreement, NeedsTwoGoodKeyframesForEachBadOne) {
  ImageAgreement images;
  EXPECT_TRUE(images.Note(SummaryOf(50, 49), 0));
  EXPECT_FALSE(images.Note(SummaryOf(40, 60), 1));
  EXPECT_FALSE(images.Note(SummaryOf(100, 0), 2));
  EXPECT_TRUE(images.Note(SummaryOf(100, 0), 3));
}

TEST(ImageAgreement, RefutesAYoungWindowAtOnceAndAnOlderOneAfterFourKeyframes) {
  ImageAgreement images;
  for (int keyframe = 0; keyframe < 4; ++keyframe) {
    EXPECT_FALSE(images.IsRefuted(false));
    EXPECT_EQ(images.IsRefuted(true), keyframe > 0);
    images.Note(SummaryOf(10, 90), keyframe);
  }
  EXPECT_TRUE(images.IsRefuted(false));
}

TEST(ImageAgreement, AsksMoreOfTheFirstSolveAfterAStart) {
  const auto refutes = [](int inliers, int outliers) {
    ImageAgreement images;
    images.Begin(0);
    images.Note(SummaryOf(inliers, outliers), 1);
    return images.IsRefuted(true);
  };
  EXPECT_FALSE(refutes(60, 30));
  EXPECT_TRUE(refutes(60, 40));
  EXPECT_FALSE(refutes(10, 7)) << "among so few, that can be chance";
  ImageAgreement images;
  images.Begin(0);
  EXPECT_TRUE(images.Note(SummaryOf(60, 0), 1));
  EXPECT_TRUE(images.Note(SummaryOf(60, 50), 2));
}

TEST(ImageAgreement, TakesAFewFeaturesForBlindnessAndNotForContradiction) {
  ImageAgreement images;
  images.Begin(ToNanoseconds(1));
  EXPECT_FALSE(images.Note(SummaryOf(2, 4), ToNanoseconds(2)));
  EXPECT_TRUE(images.is_trusted());
  EXPECT_FALSE(images.HasEnoughToTrack());
  EXPECT_DOUBLE_EQ(images.SecondsBlind(ToNanoseconds(3)), 2);
}

}  // namespace
}  // namespace marvio
