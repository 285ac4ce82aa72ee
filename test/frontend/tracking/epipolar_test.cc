#include "marvio/frontend/tracking/epipolar.h"

#include <gtest/gtest.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <opencv2/core.hpp>

namespace marvio {
namespace {

using Eigen::Vector3f;

constexpr float kPixelAngle = 1 / 460.0F;
constexpr int kPairCount = 160;

// The pairs are in order from left to right.
std::vector<BearingPair> PairsAfter(const Vector3f& travel, float gyro_error) {
  cv::RNG random(1);
  const Eigen::AngleAxisf turn(gyro_error, Vector3f(1, 2, 2) / 3);
  std::vector<BearingPair> pairs;
  for (int i = 0; i < kPairCount; ++i) {
    const Vector3f ray(1.6F * i / kPairCount - 0.8F, random.uniform(-0.5F, 0.5F), 1);
    const Vector3f point = random.uniform(2.0F, 8.0F) * ray;
    Vector3f noise;
    for (float& value : noise) value = 0.15F * kPixelAngle * random.gaussian(1);
    pairs.push_back(
        {turn * ray.normalized(), ((point - travel).normalized() + noise).normalized()});
  }
  return pairs;
}

auto CountRejected(const EpipolarCheck& check, std::span<const BearingPair> pairs) {
  return std::ranges::count_if(
      pairs, [&](const BearingPair& pair) { return check.Error(pair) > check.threshold(); });
}

TEST(EpipolarCheck, KeepsInliersInAnyMotion) {
  for (const Vector3f& travel : {Vector3f(0, 0, 0), Vector3f(0.2, 0, 0), Vector3f(0, 0.02, 0.3)}) {
    for (const float gyro_error : {0.0F, 0.025F}) {
      const std::vector<BearingPair> pairs = PairsAfter(travel, gyro_error);
      EpipolarCheck check;
      check.Fit(pairs, kPixelAngle);
      EXPECT_EQ(CountRejected(check, pairs), 0) << travel.transpose() << ", " << gyro_error;
    }
  }
}

TEST(EpipolarCheck, RejectsAnObjectThatMovesOverAQuarterOfTheImage) {
  for (const float gyro_error : {0.0F, 0.005F, 0.025F}) {
    std::vector<BearingPair> pairs = PairsAfter({0.2, 0, 0.05}, gyro_error);
    const std::span object = std::span(pairs).first(kPairCount / 4);
    for (BearingPair& pair : object) pair.after = (pair.after + Vector3f(0, 0.02, 0)).normalized();
    EpipolarCheck check;
    check.Fit(pairs, kPixelAngle);
    EXPECT_EQ(CountRejected(check, object), kPairCount / 4) << gyro_error;
    EXPECT_EQ(CountRejected(check, pairs), kPairCount / 4) << gyro_error;
  }
}

TEST(EpipolarCheck, JudgesNothingFromAFewPairs) {
  std::vector<BearingPair> pairs = PairsAfter({0.2, 0, 0}, 0);
  pairs.resize(8);
  pairs[0].after = Vector3f::UnitY();
  EpipolarCheck check;
  check.Fit(pairs, kPixelAngle);
  EXPECT_EQ(CountRejected(check, pairs), 0);
}

}  // namespace
}  // namespace marvio
