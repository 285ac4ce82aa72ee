#include "marvio/tools/output/run_summary.h"

#include <nlohmann/json.hpp>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::HasSubstr;

class SummaryOfFrames : public testing::Test {
 protected:
  SummaryOfFrames() {
    input_.sequence.path = ".";
    input_.sequence.camera_count = 1;
    input_.sequence.frames.emplace_back();
  }

  void Add(int count, Health health, double milliseconds = 1, bool with_pose = true) {
    FrameResult result;
    result.health = health;
    if (with_pose) result.estimate.emplace();
    for (int i = 0; i < count; ++i) summary_.Add({result, {}, 1e-3 * milliseconds}, input_);
  }

  [[nodiscard]] std::string Text() const { return FormatSummaryText(summary_, input_, "out"); }
  [[nodiscard]] nlohmann::json Json() const {
    return nlohmann::json::parse(FormatSummaryJson(summary_, input_));
  }

 private:
  RunInput input_;
  RunSummary summary_;
};

TEST_F(SummaryOfFrames, TimesARunWhoseScaleNeverSettlesAndSaysSo) {
  Add(5, Health::kInitializing, 3, false);
  EXPECT_THAT(Text(), HasSubstr("3.00 ms a frame"));
  Add(1, Health::kInitializing, 50);
  Add(9, Health::kInitializing, 2);
  Add(1, Health::kImuOnly, 2);
  EXPECT_THAT(Text(), HasSubstr("2.00 ms a frame"));
  EXPECT_THAT(Text(), HasSubstr("Note     the scale never settled"));
  EXPECT_THAT(Json()["notes"][0].get<std::string>(), HasSubstr("the scale never settled"));
  EXPECT_EQ(Json()["counts"]["provisional_poses"], 10);
  EXPECT_EQ(Json()["counts"]["scale_losses"], 0);
}

TEST_F(SummaryOfFrames, CountsEachReturnToInitializing) {
  Add(3, Health::kInitializing);
  Add(5, Health::kTracking);
  EXPECT_THAT(Text(), testing::Not(HasSubstr("Note")));
  Add(2, Health::kInitializing);
  Add(1, Health::kImuOnly);
  Add(2, Health::kInitializing);
  EXPECT_EQ(Json()["counts"]["scale_losses"], 1);
  Add(5, Health::kTracking);
  Add(1, Health::kImuOnly);
  Add(1, Health::kInitializing);
  EXPECT_EQ(Json()["counts"]["scale_losses"], 2);
  EXPECT_THAT(Text(), HasSubstr("uncertain again: 2; 8 of 20 poses are provisional"));
}

// A stereo recording of 100 images and 1000 IMU samples.
RunInput SteadyStreams(Nanoseconds imu_period) {
  RunInput input;
  input.sequence.camera_count = 2;
  for (int i = 0; i < 1000; ++i) {
    input.sequence.imu.emplace_back().stamp = i * imu_period;
    if (i % 10 == 0) input.sequence.frames.push_back({i * imu_period, {i / 10, i / 10}});
  }
  return input;
}

testing::Matcher<StreamGaps> HasGaps(const char* sensor, int count, Nanoseconds longest) {
  return testing::FieldsAre(sensor, count, testing::DoubleNear(ToSeconds(longest), 1e-9));
}

TEST(StreamGaps, AreJudgedByEachStreamsOwnRateAndOnlyWhereTheRunIs) {
  for (const Nanoseconds period : {250'000, 5'000'000, 40'000'000}) {
    RunInput input = SteadyStreams(period);
    EXPECT_THAT(FindGaps(input), testing::Each(testing::Field(&StreamGaps::count, 0)));
    std::vector<ImuSample>& imu = input.sequence.imu;
    std::vector<FrameEntry>& frames = input.sequence.frames;
    imu.erase(imu.begin() + 900, imu.begin() + 950);  // after the run's end
    imu.erase(imu.begin() + 785, imu.begin() + 800);  // around its last frame
    imu.erase(imu.begin() + 100);
    frames.resize(80);
    for (int i = 75; i < 80; ++i) frames[i].shots[1].reset();
    frames.erase(frames.begin() + 20, frames.begin() + 22);
    EXPECT_THAT(FindGaps(input), testing::ElementsAre(HasGaps("imu0", 2, 16 * period),
                                                      HasGaps("cam0", 1, 30 * period),
                                                      HasGaps("cam1", 2, 50 * period)));
  }
}

using SummaryOfARun = UserShell;

TEST_F(SummaryOfARun, ShowsAGapInTheImu) {
  ASSERT_EQ(SimulateShort("sim", "duration=1"), 0);
  Shell("sed -i 100,158d sim/mav0/imu0/data.csv && marvio run sim --output out");
  EXPECT_THAT(output(), HasSubstr("Note     gaps in imu0: 1, the longest 0.300 s"));
  const nlohmann::json gaps = nlohmann::json::parse(Read("out/summary.json"))["gaps"];
  EXPECT_EQ(gaps["imu0"]["count"], 1);
  EXPECT_NEAR(gaps["imu0"]["longest_s"].get<double>(), 0.3, 1e-6);
  EXPECT_EQ(gaps["cam0"]["count"], 0);
}

}  // namespace
}  // namespace marvio
