#include "marvio/estimator/pipeline/result_queue.h"

#include <gmock/gmock.h>

namespace marvio {
namespace {

std::vector<FrameResult> AddAndTake(ResultQueue& queue, int count) {
  for (int i = 0; i < count; ++i) {
    FrameResult result;
    result.image_stamp = i;
    result.observations.resize(3);
    queue.Add(std::move(result));
  }
  return queue.Take();
}

TEST(ResultQueue, ShedsObservationsThenResultsAndSaysSo) {
  ResultQueue queue(4, 10);
  const std::vector<FrameResult> taken = AddAndTake(queue, 25);
  ASSERT_EQ(taken.size(), 10);
  for (std::size_t i = 0; i < taken.size(); ++i) {
    EXPECT_EQ(taken[i].image_stamp, 15 + i);
    EXPECT_EQ(taken[i].observations.capacity(), i < 6 ? 0 : 3);
    EXPECT_EQ(taken[i].results_lost, i == 0 ? 15 : 0);
  }
  EXPECT_THAT(taken[0].warnings, testing::ElementsAre(testing::HasSubstr("15 were dropped")));

  const FrameResult shed = AddAndTake(queue, 10).at(0);
  EXPECT_EQ(shed.results_lost, 0);
  EXPECT_THAT(shed.warnings, testing::ElementsAre(testing::HasSubstr("6 lack")));
  const FrameResult whole = AddAndTake(queue, 4).at(0);
  EXPECT_EQ(whole.observations.size(), 3);
  EXPECT_TRUE(whole.warnings.empty());
}

}  // namespace
}  // namespace marvio
