#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "marvio/config/calibration_file.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::HasSubstr;
using LearnedCalibrationOfARun = UserShell;
using FrameRow = std::map<std::string, std::string>;

std::vector<FrameRow> ParseFrames(const std::string& table) {
  std::vector<std::string> lines = Split(table, '\n');
  lines.pop_back();
  const std::vector<std::string> headings = Split(lines.at(0), ',');
  std::vector<FrameRow> rows(lines.size() - 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> fields = Split(lines[i + 1], ',');
    for (std::size_t j = 0; j < fields.size(); ++j) rows[i][headings.at(j)] = fields[j];
    EXPECT_EQ(rows[i].size(), headings.size());  // so no heading is there twice
  }
  return rows;
}

TEST_F(LearnedCalibrationOfARun, IsTheSameInEveryFile) {
  ASSERT_EQ(SimulateShort("sim", "format=tracks cameras=2 duration=6 readout=0.02"), 0);
  ASSERT_EQ(Shell("marvio run sim --output run vision.pixel_noise=0.5 sequence.check=false "
                  "online_calibration.intrinsics=true online_calibration.imu_scale=true "
                  "online_calibration.rolling_shutter=true online_calibration.clock_drift=true"),
            0)
      << errors();
  EXPECT_THAT(output(), testing::ContainsRegex("Learned  .*rolling shutter (19|20|21) ms"));
  const auto estimates =
      nlohmann::json::parse(Read("run/summary.json"))["calibration"]["estimates"];
  const std::vector<FrameRow> rows = ParseFrames(Read("run/frames.csv"));
  ASSERT_EQ(rows.size(), 120);
  EXPECT_EQ(rows.front().at("sigma_readout"), "");
  EXPECT_GT(std::stod(rows.back().at("accel_noise")), 0);
  for (const auto& [name, estimate] : estimates.items()) {
    const double sigma = estimate["sigma"];
    EXPECT_NEAR(std::stod(rows.back().at(name)), estimate["value"], sigma) << name;
    EXPECT_NEAR(std::stod(rows.back().at("sigma_" + name)), sigma, 0.01 * sigma) << name;
    EXPECT_THAT(Read("run/calibration.yaml"), HasSubstr(fmt::format(" {}: {:.2e}\n", name, sigma)));
  }
  const Calibration read =
      LoadCalibration({Path("run/calibration.yaml"), Path("run/calibration_imu.yaml")})
          .ToCalibration();
  for (const auto& [name, value] : {std::pair("readout", read.readout.value()),
                                    {"clock_drift", read.clock_drift},
                                    {"cam1_fy", read.cameras.at(1).intrinsics.fy},
                                    {"gyro_xy", read.imu_intrinsics.gyro(0, 1)},
                                    {"accel_zx", read.imu_intrinsics.accel(2, 0)}}) {
    EXPECT_NEAR(value, estimates.at(name)["value"], 0.1 * estimates.at(name)["sigma"].get<double>())
        << name;
  }
  EXPECT_EQ(read.imu_noise, ImuNoise());
}

TEST_F(LearnedCalibrationOfARun, MayBeNothingAndARestartHasItsReason) {
  ASSERT_EQ(SimulateShort("sim", "format=tracks cameras=2 duration=6"), 0);
  // In the third second, each frame keeps one feature.
  ASSERT_EQ(Shell("for file in sim/mav0/cam?/tracks.csv; do "
                  "awk -F, '!/^1700000002/ || !seen[$1]++' $file > kept && mv kept $file; done"),
            0);
  ASSERT_EQ(Shell("marvio run sim --output run imu.max_dead_reckoning=0.5 "
                  "online_calibration.extrinsics=false online_calibration.time_offset=false "
                  "online_calibration.intrinsics=false online_calibration.imu_scale=false "
                  "online_calibration.rolling_shutter=false"),
            0)
      << errors();
  EXPECT_THAT(output(), HasSubstr("restarts after divergence: 1 (no_features: 1)\n"));
  const auto summary = nlohmann::json::parse(Read("run/summary.json"));
  EXPECT_EQ(summary["restarts"]["no_features"], 1);
  EXPECT_TRUE(summary["calibration"]["estimates"].empty());
  for (const FrameRow& row : ParseFrames(Read("run/frames.csv"))) {
    EXPECT_EQ(row.at("restart_reason"), row.at("restarted") == "1" ? "no_features" : "");
  }
}

}  // namespace
}  // namespace marvio
