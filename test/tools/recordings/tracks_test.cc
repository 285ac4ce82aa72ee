#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>
#include <random>

#include "marvio/tools/recordings/track_stream.h"
#include "marvio/tools/run/run_input.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kTrackHeadings = "#timestamp [ns],track,u [px],v [px]\n";
constexpr const char* kTrackRows = "1000,7,10.5,20.25\n1000,12,300,4\n2000,7,11.5,21\n";

// The table as it was understood, in the form of kTrackRows.
std::string RereadTracks(const std::string& text, RowRepairs& repairs) {
  std::string rows;
  for (const TrackShot& shot : ParseTrackTable(text, "tracks.csv", repairs)) {
    for (const auto& [track, pixel] : shot.points) {
      rows += fmt::format("{},{},{},{}\n", shot.stamp, track, pixel.x(), pixel.y());
    }
  }
  return rows;
}

std::string RereadTracks(const std::string& text) {
  RowRepairs repairs;
  return RereadTracks(text, repairs);
}

TEST(TrackTable, ReadsAFileHoweverItWasSaved) {
  const std::string clean = std::string(kTrackHeadings) + kTrackRows;
  for (const std::string& text : std::vector<std::string>{
           clean,
           kTrackRows,
           "\xEF\xBB\xBF" + Replaced(clean, "\n", "\r\n"),
           "Flight 3, hall B\n\n" + clean,
           Replaced(clean, ",", " "),
           Replaced(Replaced(clean, ",", ";"), ".", ","),
           Replaced(Replaced(clean, ",7,", ",7.0,"), ",12,", ",1.200e+01,"),
           "Feature ID,time,y,x\n7,1000,20.25,10.5\n7,2000,21,11.5\n12,1000,4,300\n",
           std::string("stamp,track_length,id,x,y,valid,vx,u,v\n1000,1,7,0.1,0.2,1,0,10.5,20.25\n"
                       "1000,1,12,0.3,0.4,1,0,300,4\n2000,2,7,0.1,0.2,1,0,11.5,21\n"),
       }) {
    EXPECT_EQ(RereadTracks(text), kTrackRows) << text;
  }
}

TEST(TrackTable, NamesThePlaceAndCause) {
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"500,1.5,1,2", "tracks.csv:2: '1.5' is not a track"},
           {"500,-1,1,2", "tracks.csv:2: '-1' is not a track"},
           {"500,1e17,1,2", "tracks.csv:2: '1e17' is not a track"},
           {"500,1,nan,2", "tracks.csv:2: 'nan' in column 3 is NaN"},
           {"500,1,2", "tracks.csv:2: found 3 values"},
           {"500,0,1,2,3", "tracks.csv:2: found 5 values"},
           {"5x0,1,2,3", "tracks.csv:2: '5x0' is not a stamp"},
           {"0.5,1,2,3", "seems to be in seconds"},
           {"1000,7,99,99", "track 7 is at two pixels at the stamp 1000"},
       }) {
    const std::string text = kTrackHeadings + row + "\n" + kTrackRows;
    EXPECT_THAT(Refusal([&] { RereadTracks(text); }), HasSubstr(cause));
  }
  std::string crowded;
  for (int i = 0; i <= 5000; ++i) crowded += fmt::format("1000,{},1,2\n", i);
  EXPECT_THAT(Refusal([&] { RereadTracks(crowded); }), HasSubstr("over the limit of 5000"));
}

TEST(TrackTable, RowsMayComeInAnyOrderAndTwice) {
  std::mt19937_64 random(1);
  std::vector<std::string> rows;
  for (int stamp = 0; stamp < 30; ++stamp) {
    for (TrackId track = 0; track < 8; ++track) {
      const TrackId beyond_a_double = (TrackId{1} << 60) + track;
      rows.push_back(fmt::format("{},{},{},{}\n", stamp, beyond_a_double, random() % 752, 0.5));
    }
  }
  const std::string clean = Join(rows, "");
  for (int i = 0; i < 17; ++i) rows.push_back(rows[random() % rows.size()]);
  std::ranges::shuffle(rows, random);
  RowRepairs repairs;
  EXPECT_EQ(RereadTracks(Join(rows, ""), repairs), clean);
  EXPECT_EQ(repairs.duplicates, 17);
}

Calibration TwoPlainCameras() {
  Calibration calibration;
  calibration.cameras.resize(2);
  for (RigCamera& camera : calibration.cameras) {
    camera.intrinsics.width = 200;
    camera.intrinsics.height = 100;
  }
  return calibration;
}

testing::Matcher<FeatureObservation> IsSeenAt(TrackId track, int camera, double u, double v) {
  return FieldsAre(track, camera, Eigen::Vector2d(u, v), Eigen::Matrix2d::Identity().eval());
}

TEST(TrackStream, JoinsTheCamerasAndKeepsToTheImageAndTheMask) {
  Calibration calibration = TwoPlainCameras();
  calibration.cameras[1].mask = cv::Mat(100, 200, CV_8UC1, 255);
  calibration.cameras[1].mask.colRange(150, 200) = 0;
  std::vector<CameraTracks> tracks = {
      {"left", {{0, {{2, {160, 30}}, {5, {-0.5, 99.5}}, {6, {203, 50}}}}}},
      {"right", {{0, {{2, {155, 30}}, {3, {40, 50}}, {5, {1, 99}}}}, {1, {{3, {41, 50}}}}}}};
  tracks[0].shots.resize(100, {2, {{2, {50, 50}}}});  // so that the one outside is rare
  const std::vector<FrameEntry> frames = {{0, {0, 0}}, {1, {std::nullopt, 1}}};
  TrackStream stream(frames, tracks, calibration);
  EXPECT_THAT(std::get<FrameFeatures>(stream.Next()),
              ElementsAre(IsSeenAt(2, 0, 160, 30), IsSeenAt(3, 1, 40, 50),
                          IsSeenAt(5, 0, -0.5, 99.5), IsSeenAt(5, 1, 1, 99)));
  EXPECT_THAT(std::get<FrameFeatures>(stream.Next()), ElementsAre(IsSeenAt(3, 1, 41, 50)));
}

TEST(TrackStream, RefusesOtherCoordinatesThanPixels) {
  const auto refusal = [](const Eigen::Vector2d& a, const Eigen::Vector2d& b) {
    const std::vector<CameraTracks> tracks = {{"tracks.csv", {{0, {{1, a}, {2, b}}}}}};
    return Refusal([&] { const TrackStream stream({}, tracks, TwoPlainCameras()); });
  };
  EXPECT_THAT(refusal({-0.4, 0.1}, {0.7, -0.3}), HasSubstr("not normalized coordinates"));
  EXPECT_THAT(refusal({20, 30}, {90, 180}),
              HasSubstr("v from 30 to 180, but the calibration is for 200x100"));
}

using TracksFolder = UserShell;

TEST_F(TracksFolder, RunsInMonoAndStereoAndPaintsOnBlack) {
  ASSERT_EQ(Shell("marvio simulate sim format=tracks duration=8"), 0) << errors();
  EXPECT_FALSE(std::filesystem::exists(Path("sim/mav0/cam0/data")));
  for (const std::string cameras : {"mono", "stereo"}) {
    ASSERT_EQ(Shell(fmt::format("marvio run sim --output {0} cameras={0}", cameras)), 0)
        << errors();
    const auto summary = nlohmann::json::parse(Read(cameras + "/summary.json"));
    EXPECT_EQ(summary["counts"]["frames"], 160);
    EXPECT_LT(summary.at("error").at("ate_m"), 0.1);
    EXPECT_EQ(summary["notes"].dump().find("needs images") != std::string::npos,
              cameras == "stereo");
  }
  ASSERT_EQ(Shell("marvio run sim --output painted --duration 1 output.tracks=true"), 0);
  const GrayImage first =
      ReadGrayImage(Path("painted/tracks/1700000000000000000.png"), {1504, 480});
  ASSERT_EQ(first.fault, "");
  EXPECT_GT(cv::countNonZero(first.pixels.colRange(752, 1504)), 1000);
}

TEST_F(TracksFolder, IsCheckedVerifiedAndSwept) {
  ASSERT_EQ(Shell("marvio simulate sim format=tracks duration=12"), 0) << errors();
  ASSERT_EQ(Shell("marvio check sim"), 0) << errors();
  EXPECT_THAT(output(),
              AllOf(testing::ContainsRegex("Confirmed: .*cam1's extrinsic rotation"),
                    HasSubstr("needs images, and was not made"), Not(HasSubstr("No fault"))));
  EXPECT_EQ(Shell("marvio verify reopen sim --duration 6 --at 5"), 0) << output() << errors();

  const std::string sweep = "marvio sweep sim window.size=8,10 --duration 2";
  ASSERT_EQ(Shell(sweep), 0) << errors();
  EXPECT_THAT(output(), HasSubstr("0 of 2 runs failed"));
  ASSERT_EQ(Shell("sed -i 2d sim/mav0/cam1/tracks.csv && " + sweep + " --print-jobs"), 0);
  EXPECT_THAT(errors(), HasSubstr("2 of 2 runs to do"));
}

TEST_F(TracksFolder, ShowsAWrongGyroscopeWithoutImages) {
  ASSERT_EQ(Shell("marvio simulate sim format=tracks duration=20 cameras=1"), 0) << errors();
  ASSERT_EQ(Shell("sed -i -E '2,$s/^([0-9]+),/\\1,-/; s/--//' sim/mav0/imu0/data.csv"), 0);
  for (const std::string command : {"check", "run"}) {
    EXPECT_EQ(Shell("marvio " + command + " sim"), 2) << command;
    EXPECT_THAT(errors(), HasSubstr("gyroscope")) << command;
  }
}

TEST_F(TracksFolder, GivesWayToImagesAndDoesNotMixWithThem) {
  ASSERT_EQ(Shell("marvio simulate a format=pgm duration=0.1 && "
                  "marvio simulate b format=tracks duration=0.1 && "
                  "cp b/mav0/cam0/tracks.csv a/mav0/cam0"),
            0);
  const auto load = [&](const char* cameras) {
    return LoadRunInput({Path("a"), "", {}, {cameras}});
  };
  const RunInput both = load("cameras=stereo");
  EXPECT_EQ(both.sequence.kind, FrameKind::kImages);
  EXPECT_THAT(both.notes, Contains(HasSubstr("the images are used")));

  std::filesystem::remove_all(Path("a/mav0/cam0/data"));
  EXPECT_EQ(load("cameras=mono").sequence.kind, FrameKind::kFeatures);
  EXPECT_THAT(Refusal([&] { load("cameras=stereo"); }), HasSubstr("give both the same"));
  std::filesystem::remove(Path("a/mav0/cam1/data.csv"));
  EXPECT_THAT(Refusal([&] { load("cameras=stereo"); }), HasSubstr("cam1: has neither data.csv"));
}

}  // namespace
}  // namespace marvio
