#include "marvio/tools/recordings/video/logger_tables.h"

#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Nanoseconds> FrameStampsIn(const std::string& text) {
  RowRepairs repairs;
  return ParseFrameStamps(text, "times.txt", repairs);
}

TEST(LoggerTables, TheHeadingOrTheRateGivesTheUnit) {
  for (const char* text : {
           "12000000000\n12050000000\n12100000000\n",
           "12000000\r\n12050000\r\n12100000",
           "# timecode format v2\n12000.000\n12050.000\n12100.000\n",
           "12,1\n12.05,2\n12.1,3\n",
           "1.200000e+01\n1.205000e+01\n1.210000e+01\n",
           ("Frame timestamp[nanosec],Unix time[nanosec]\n12000000000,7\n12050000000,8\n"
            "12100000000,9\n"),
           "frame;time (s)\n0;12\n1;12,05\n2;12,1\n",
           "index,t_us\n0,12000000\n1,12050000\n2,12100000\n",
           "Wall time in ms\n12,5000\n12.05,5060\n12.1,5120\n",
       }) {
    EXPECT_THAT(FrameStampsIn(text), ElementsAre(12'000'000'000, 12'050'000'000, 12'100'000'000))
        << text;
  }
  EXPECT_THAT(FrameStampsIn("time [s]\n1\n2\n"), ElementsAre(1'000'000'000, 2'000'000'000));
}

TEST(LoggerTables, SecondsKeepEveryNanosecond) {
  EXPECT_THAT(FrameStampsIn("3403636579.763555583\n3403636579.813555457\n"),
              ElementsAre(3'403'636'579'763'555'583, 3'403'636'579'813'555'457));
}

TEST(LoggerTables, NameWhatLeavesTheStampsInDoubt) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"0,12\n1,12.05\n2,12.1\n", "a heading with the unit, as 'time [ms]'"},
           {"time [ns]\n12\n12.05\n", "says ns, but the stamps then give 2e+10 Hz"},
           {"12\n12.1\n12.05\n12.15\n12.2\n", "times.txt:3: the stamp is not later"},
           {"1.40364E+18\n1.40364E+18\n", "spreadsheet"},
           {"12\nnan\n12.1\n", "times.txt:2: 'nan' is not a stamp"},
           {"-0.05\n0\n0.05\n", "times.txt:1: '-0.05' is not a stamp"},
           {"frame,time\n0,n/a\n1,12\n2,12.05\n", "times.txt:2: 'n/a' is not a stamp"},
           {"12\n", "one row"},
       }) {
    EXPECT_THAT(Refusal([&] { return FrameStampsIn(text); }), HasSubstr(cause));
  }
}

TEST(LoggerTables, TheImuHasItsOwnUnitAndColumns) {
  for (const char* text : {
           "Timestamp[nanosec], gx[rad/s], gy[rad/s], gz[rad/s], ax[m/s^2], ay[m/s^2], az[m/s^2], "
           "Unix time[nanosec]\n1000000000,1,2,3,4,5,6,7\n1005000000,1,2,3,4,5,6,8\n",
           "t,ax,ay,az,gx,gy,gz\n1000,4,5,6,1,2,3\n1005,4,5,6,1,2,3\n",
           "1.0 1 2 3 4 5 6\n1.005 1 2 3 4 5 6\n",
       }) {
    RowRepairs repairs;
    const ImuSample last = ParseLoggedImu(text, "imu.csv", repairs).at(1);
    EXPECT_EQ(last.stamp, 1'005'000'000) << text;
    EXPECT_EQ(last.gyro, Eigen::Vector3d(1, 2, 3));
    EXPECT_EQ(last.accel, Eigen::Vector3d(4, 5, 6));
  }
}

TEST(LoggerTables, RatesInDegreesAreRefusedByTheirHeading) {
  RowRepairs repairs;
  const char* const text =
      "t,gx [deg/s],gy [deg/s],gz [deg/s],ax,ay,az\n0,1,2,3,4,5,6\n5,1,2,3,4,5,6\n";
  EXPECT_THAT(Refusal([&] { ParseLoggedImu(text, "imu.csv", repairs); }),
              HasSubstr("says degrees"));
}

}  // namespace
}  // namespace marvio
