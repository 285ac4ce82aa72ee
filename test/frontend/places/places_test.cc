#include <gtest/gtest.h>

#include <random>

#include "marvio/frontend/places/descriptor.h"
#include "marvio/frontend/places/stored_patch.h"
#include "marvio/frontend/places/upright_pose.h"
#include "test/frontend/room.h"

namespace marvio {
namespace {

TEST(UprightPose, IsFoundAmongOutliersAndOnlyWhereItIsPossible) {
  std::mt19937 random(1);
  const auto vector = [&] {
    std::normal_distribution<double> normal;
    return Eigen::Vector3d{normal(random), normal(random), normal(random)};
  };
  const UprightPose truth{{1, -2, 0.5}, 2.5};
  const UprightPose twin{{-3, 0, 0.5}, -1};  // a look-alike, with more matches than the truth
  std::vector<PointAndRay> pairs;
  for (int i = 0; i < 100; ++i) {
    const Eigen::Vector3d point = 5 * vector();
    const UprightPose& pose = i < 30 ? truth : twin;
    const Eigen::Vector3d ray =
        Eigen::AngleAxisd(-pose.yaw, Eigen::Vector3d::UnitZ()) * (point - pose.position);
    pairs.push_back({point, (i < 70 ? ray : vector()).normalized()});
  }
  EXPECT_EQ(FitUprightPose(pairs, 1e-4, [](const UprightPose&) { return true; }).inliers.size(),
            40);
  const UprightFit fit =
      FitUprightPose(pairs, 1e-4, [](const UprightPose& pose) { return pose.yaw > 0; });
  EXPECT_EQ(fit.inliers.size(), 30);
  EXPECT_LT((fit.pose.position - truth.position).norm(), 1e-6);
  EXPECT_NEAR(fit.pose.yaw, truth.yaw, 1e-6);
}

// The parameter is the camera's pitch, from level to straight down.
class DescriptorAtPitch : public testing::TestWithParam<double> {};
INSTANTIATE_TEST_SUITE_P(, DescriptorAtPitch, testing::Values(0.0, 1.57));

TEST_P(DescriptorAtPitch, KnowsAPointAfterARollAndAStep) {
  const RigCamera camera{{CameraModel::kPinhole, 320, 320, 260, 260, 160, 160, {-0.2, 0.05}},
                         Eigen::Isometry3d::Identity(),
                         {}};
  const RoomCamera room(camera);
  const Eigen::Isometry3d first(Eigen::AngleAxisd(-1.57 - GetParam(), Eigen::Vector3d::UnitX()));
  const Eigen::Isometry3d second = first * Eigen::Translation3d(0.2, 0.1, 0.1) *
                                   Eigen::AngleAxisd(1.1, Eigen::Vector3d::UnitZ());
  std::array<std::vector<Descriptor>, 2> descriptors;
  for (int view = 0; view < 2; ++view) {
    const Eigen::Isometry3d& pose = view == 0 ? first : second;
    CameraImage image(0, camera);
    image.SetImage(room.Render(pose), Eigen::Quaterniond(pose.linear()));
    image.BuildPyramid();
    for (int i = 0; i < 64; ++i) {
      const Eigen::Vector3d point = room.PointAt(first, {90 + 20 * (i % 8), 90 + 20 * (i >> 3)});
      descriptors[view].push_back(Describe(image, room.PixelOf(pose, point).cast<float>()));
    }
  }
  const std::vector<DescriptorMatch> matches = MatchDescriptors(descriptors[0], descriptors[1]);
  EXPECT_GT(std::ranges::count_if(matches, [](const auto& m) { return m.query == m.stored; }), 48);
}

TEST(StoredPatch, AlignsAsATemplateFromTheWholeImageDoes) {
  const cv::Mat image = ShapesImage({100, 100}, 1);
  for (const Eigen::Vector2f& centre :
       {Eigen::Vector2f(40.49F, 50.5F), Eigen::Vector2f(31.51F, 60)}) {
    const PatchTemplate stored = StoredPatch::Cut(image, centre).value().ToTemplate().value();
    const PatchWarp guess{centre + Eigen::Vector2f(0.7F, -0.6F)};
    EXPECT_LT((stored.Align(image, guess, 0.1F).value().warp.centre - centre).norm(), 0.03);
  }
  EXPECT_FALSE(StoredPatch::Cut(image, {5, 50}));
}

}  // namespace
}  // namespace marvio
