#include "marvio/tools/recordings/stereo_pairing.h"

#include <random>

#include "test/scratch_folder.h"

namespace marvio {
namespace {

std::vector<Nanoseconds> EvenStamps(double first, double interval) {
  std::vector<Nanoseconds> stamps(400);
  for (int i = 0; Nanoseconds& stamp : stamps) stamp = ToNanoseconds(first + interval * i++);
  return stamps;
}

TEST(StereoPairing, FindsTheExposuresThroughDelayJitterAndDroppedImages) {
  std::mt19937 random(8);
  const auto draw = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 100; ++trial) {
    const double interval = 1 / draw(10, 40);
    const double delay = draw(-0.003, 0.003);
    std::vector<Nanoseconds> left;
    std::vector<Nanoseconds> right;
    std::vector<PairedImages> expected;
    for (const Nanoseconds exposure : EvenStamps(1, interval)) {
      PairedImages frame{exposure, std::nullopt, std::nullopt};
      // A fifth of the stamps come up to 7 ms late.
      const auto late = [&] { return draw(0, 1) < 0.2 ? draw(0, 0.007) : 0; };
      if (draw(0, 1) > 0.1) {
        frame.left = left.size();
        left.push_back(exposure + ToNanoseconds(late()));
      }
      if (draw(0, 1) > 0.1) {
        frame.right = right.size();
        right.push_back(exposure + ToNanoseconds(delay + late()));
      }
      if (frame.left || frame.right) expected.push_back(frame);
    }
    std::vector<std::string> notes;
    const std::vector<PairedImages> frames = PairStereoImages(left, right, "cam1.csv", notes);
    ASSERT_EQ(frames.size(), expected.size());
    for (std::size_t i = 0; i < frames.size(); ++i) {
      ASSERT_EQ(frames[i].left, expected[i].left);
      ASSERT_EQ(frames[i].right, expected[i].right);
      const Nanoseconds stamp =
          frames[i].left ? left[*frames[i].left] : right[*frames[i].right] - ToNanoseconds(delay);
      ASSERT_NEAR(frames[i].stamp, stamp, 2);
    }
    EXPECT_EQ(notes.size(), 1);
  }
}

TEST(StereoPairing, OneCameraMayRunAtHalfTheRate) {
  const std::vector<Nanoseconds> fast = EvenStamps(1, 0.02);
  std::vector<Nanoseconds> slow = EvenStamps(1, 0.04);
  slow.resize(200);
  std::vector<std::string> notes;
  EXPECT_EQ(PairStereoImages(fast, slow, "cam1.csv", notes).size(), 400);
  EXPECT_EQ(PairStereoImages(slow, fast, "cam1.csv", notes).size(), 400);
  EXPECT_THAT(notes, testing::IsEmpty());
}

TEST(StereoPairing, RefusesCamerasThatDoNotExposeTogether) {
  std::vector<std::string> notes;
  for (const auto& right : {EvenStamps(1.015, 0.05), EvenStamps(1, 0.0507), EvenStamps(99, 0.05)}) {
    EXPECT_THAT(Refusal([&] { PairStereoImages(EvenStamps(1, 0.05), right, "cam1.csv", notes); }),
                testing::HasSubstr("do not expose together"));
  }
}

}  // namespace
}  // namespace marvio
