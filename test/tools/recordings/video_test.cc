#include <spawn.h>

#include <opencv2/core.hpp>

#include "marvio/tools/run/run_input.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

// A logger's folder without its video, and 20 images of noise to make one from.
class Videos : public UserShell {
 protected:
  void SetUp() override {
    if (!HasProgram("ffmpeg")) GTEST_SKIP() << "FFmpeg is not installed";
    std::filesystem::create_directory(Path("walk"));
    std::ofstream imu(Path("walk/gyro_accel.csv"));
    for (int i = 0; i <= 200; ++i) imu << 5 * i << ",0,0,0,0,0,9.81\n";
    WriteStamps(20);
    Calibrate(32, 16);
    WriteImages("P5 32 16 255\n", 1);
  }

  void WriteStamps(int count) {
    std::ofstream stamps(Path("walk/frame_timestamps.txt"));
    for (int i = 0; i < count; ++i) stamps << 0.05 * i << '\n';
  }

  void Calibrate(int width, int height) {
    std::ofstream(Path("walk/camchain.yaml"))
        << "cam0: {camera_model: pinhole, intrinsics: [19, 19, 8, 8], resolution: [" << width
        << ", " << height
        << "],\n  distortion_model: radtan, distortion_coeffs: [0, 0, 0, 0],\n"
           "  T_cam_imu: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}\n";
  }

  void WriteImages(const std::string& header, int bytes_per_pixel) {
    cv::RNG random(1);
    for (int i = 0; i < 20; ++i) {
      std::string bytes(32 * 16 * bytes_per_pixel, '\0');
      for (char& byte : bytes) byte = static_cast<char>(random.next());
      std::ofstream(Path(fmt::format("{}.ppm", i)), std::ios::binary) << header << bytes;
    }
  }

  void Encode(const std::string& options, const std::string& name = "walk/movie.mkv") {
    ASSERT_EQ(Shell("ffmpeg -v error -y -framerate 20 -i %d.ppm " + options + " " +
                    ShellQuote("./" + name)),
              0)
        << errors();
  }

  [[nodiscard]] RunInput Load(const std::string& name = "walk",
                              std::vector<std::string> overrides = {}) const {
    return LoadRunInput({Path(name), "", {}, std::move(overrides)});
  }

  // Returns the number of frames that cannot be read. Each other one must be its image.
  int CountLostFrames(const RunInput& input, bool turned = false) {
    const auto stream = OpenFrames(input, 0);
    int lost = 0;
    for (const FrameEntry& frame : input.sequence.frames) {
      const FrameImages images = std::get<FrameImages>(stream->Next());
      lost += static_cast<int>(!images[0].fault.empty());
      if (!images[0].fault.empty()) continue;
      const GrayImage image =
          ReadGrayImage(Path(fmt::format("{}.ppm", frame.stamp / 50'000'000)), {32, 16});
      cv::Mat expected;
      if (turned) cv::rotate(image.pixels, expected, cv::ROTATE_90_COUNTERCLOCKWISE);
      EXPECT_EQ(cv::norm(images[0].pixels, turned ? expected : image.pixels), 0) << frame.stamp;
    }
    return lost;
  }
};

TEST_F(Videos, EachFrameGetsItsStampWhateverTheVideosOwnTimes) {
  // The name would be an option, a protocol and a command, if it were not passed as it is.
  const std::string name = "walk/-a:b $(c) %d.mkv";
  Encode("-vf 'setpts=(5+N+N*N/4)/20/TB' -fps_mode passthrough -c:v ffv1", name);
  const RunInput input = Load();
  EXPECT_EQ(input.sequence.path, Path(name));
  EXPECT_EQ(input.sequence.frames.size(), 20);
  EXPECT_EQ(CountLostFrames(input), 0);
  const RunInput late = Load(name, {"sequence.start=0.5", "sequence.duration=0.2"});
  EXPECT_EQ(late.sequence.frames.size(), 4);
  EXPECT_EQ(CountLostFrames(late), 0);
}

TEST_F(Videos, ColourGivesTheGreyOfItsImages) {
  WriteImages("P6 32 16 255\n", 3);
  Encode("-c:v png", "walk/movie.mov");
  const RunInput input = Load();
  EXPECT_EQ(input.sequence.name, "walk");
  EXPECT_EQ(CountLostFrames(input), 0);
}

TEST_F(Videos, ItIsTurnedOnlyForACalibrationOfTheTurnedSize) {
  Encode("-c:v png", "walk/movie.mov");
  // The track's matrix is the last in the file. It is set here, as FFmpeg's versions differ in how.
  std::string bytes = Read("walk/movie.mov");
  const std::size_t matrix = bytes.rfind("tkhd") + 44;
  bytes.replace(matrix, 20, std::string("\0\0\0\0\xFF\xFF\0\0\0\0\0\0\0\1\0\0\0\0\0\0", 20));
  std::ofstream(Path("walk/movie.mov"), std::ios::binary) << bytes;
  const RunInput input = Load();
  EXPECT_THAT(input.notes, Contains(HasSubstr("players turn this video by 90 degrees")));
  EXPECT_EQ(CountLostFrames(input), 0);
  Calibrate(16, 32);
  EXPECT_EQ(CountLostFrames(Load(), true), 0);
  Calibrate(32, 32);
  EXPECT_THAT(Refusal([&] { CountLostFrames(Load()); }), HasSubstr("size is 32x16"));
}

TEST_F(Videos, AFrameThatTheDecoderDropsShiftsNoOther) {
  Encode("-c:v png", "walk/movie.mov");
  std::string bytes = Read("walk/movie.mov");
  bytes[bytes.find("\x89PNG", bytes.size() / 3) + 1] = 'x';
  std::ofstream(Path("walk/movie.mov"), std::ios::binary) << bytes;
  EXPECT_EQ(CountLostFrames(Load()), 1);
}

TEST_F(Videos, CountsThatDifferAreNamedAndOnlyDamageExcusesThem) {
  Encode("-c:v ffv1");
  for (const int count : {19, 21}) {
    WriteStamps(count);
    EXPECT_THAT(Refusal([&] { return Load(); }),
                AllOf(HasSubstr("has 20 frames"), HasSubstr(fmt::format("has {} stamps", count))));
  }
  WriteStamps(20);
  std::filesystem::resize_file(Path("walk/movie.mkv"), Read("walk/movie.mkv").size() / 2);
  const RunInput input = Load();
  EXPECT_THAT(input.notes, Contains(HasSubstr("cut short or damaged")));
  EXPECT_THAT(input.sequence.frames.size(), AllOf(testing::Gt(5), testing::Lt(11)));
  EXPECT_EQ(CountLostFrames(input), 0);
}

TEST_F(Videos, RefusalsNameWhatIsMissing) {
  Encode("-c:v png", "walk/other.mov");
  std::ofstream(Path("walk/list.mp4")) << "ffconcat version 1.0\nfile other.mov\n";
  const auto refusal = [&](const char* name) { return Refusal([&] { return Load(name); }); };
  EXPECT_THAT(refusal("walk/list.mp4"), HasSubstr("not a video that can be read"));
  EXPECT_THAT(refusal("walk"), HasSubstr("has 2 videos"));
  std::filesystem::resize_file(Path("walk/other.mov"), 2000);
  EXPECT_THAT(refusal("walk/other.mov"), HasSubstr("cut short or was never closed"));
  std::filesystem::remove(Path("walk/gyro_accel.csv"));
  EXPECT_THAT(refusal("walk/other.mov"), HasSubstr("one of other_imu, gyro_accel"));
}

// POSIX lets that show only in the child's exit status, as it does under qemu.
bool SpawnReportsAMissingProgram() {
  std::string path = "/no/such/program";
  std::array<char*, 2> argv = {path.data(), nullptr};
  return posix_spawn(nullptr, path.c_str(), nullptr, nullptr, argv.data(), nullptr) != 0;
}

TEST_F(Videos, SayThatTheyNeedFfmpeg) {
  if (!SpawnReportsAMissingProgram()) GTEST_SKIP() << "posix_spawn reports no missing program";
  Encode("-c:v png", "walk/other.mov");
  EXPECT_EQ(Shell("program=$(command -v marvio); PATH=none \"$program\" check walk/other.mov"), 2);
  EXPECT_THAT(errors(), HasSubstr("needs FFmpeg"));
}

TEST_F(Videos, LosslessVideosInAEurocFolderGiveItsTrajectory) {
  ASSERT_EQ(SimulateShort("flight", "cameras=2 duration=2"), 0) << errors();
  ASSERT_EQ(
      Shell("marvio run flight --output images && for camera in flight/mav0/cam?; do "
            "ffmpeg -v error -pattern_type glob -i \"$camera/data/*.pgm\" -c:v rawvideo "
            "$camera/data.nut && rm -r $camera/data; done && marvio run flight --output video"),
      0)
      << errors();
  EXPECT_NE(Read("images/trajectory.tum"), "");
  EXPECT_EQ(Read("video/trajectory.tum"), Read("images/trajectory.tum"));
}

}  // namespace
}  // namespace marvio
