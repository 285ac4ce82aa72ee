#include <png.h>
#include <stb/stb_image_write.h>

#include <opencv2/core.hpp>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/image_file.h"
#include "marvio/tools/run/run_input.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

FrameImages NextImages(FrameStream& stream) { return std::get<FrameImages>(stream.Next()); }

// A folder laid out as TUM-VI's EuRoC export, with 16x8 images that are listed but not there.
class TinySequence : public testing::Test {
 protected:
  TinySequence() {
    std::string imu;
    std::string images;
    for (int i = 0; i <= 200; ++i) {
      imu += fmt::format("{},0,0,0,0,0,9.81\n", Stamp(5 * i));
      if (i % 10 == 0) images += fmt::format("{},{}.pgm\n", Stamp(5 * i), i / 10);
    }
    folder_.Write("room/mav0/imu0/data.csv", imu);
    folder_.Write("room/mav0/cam0/data.csv", images);
    folder_.Write("room/mav0/cam1/data.csv", images);
    folder_.Write("room/mav0/mocap0/data.csv", fmt::format("{},1,2,3,1,0,0,0\n", Stamp(0)));
    const std::string camera =
        ": {camera_model: pinhole, intrinsics: [9, 9, 8, 4], resolution: [16, 8],\n"
        "  distortion_model: equidistant, distortion_coeffs: [0, 0, 0, 0],\n"
        "  T_cam_imu: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}\n";
    folder_.Write("room/dso/camchain.yaml", "cam0" + camera + "cam1" + camera);
  }

  static Nanoseconds Stamp(int milliseconds) {
    return 1'520'000'000'000'000'000 + Nanoseconds{1'000'000} * milliseconds;
  }
  static std::string Pgm(char grey) { return "P5\n16 8\n255\n" + std::string(128, grey); }

  [[nodiscard]] RunInput Load(std::vector<std::string> overrides = {}) const {
    return LoadRunInput({folder_ / "room", "", {}, std::move(overrides)});
  }
  [[nodiscard]] std::string Text(const std::string& name) const {
    return ReadTextFile(folder_ / name, 1);
  }
  // As no image is there, each one's fault names its file.
  [[nodiscard]] static std::vector<std::string> FilesOfFrame(const RunInput& input, int frame) {
    const auto stream =
        input.recording->OpenFrames({&input.sequence.frames.at(frame), 1}, input.calibration, 1);
    const FrameImages images = NextImages(*stream);
    return {images.at(0).fault, images.at(1).fault};
  }
  [[nodiscard]] GrayImage Image(const std::string& name) const {
    return ReadGrayImage(folder_ / name, {16, 8});
  }

  ScratchFolder folder_;
};

TEST_F(TinySequence, LoadsAsTumViFromEitherFolder) {
  for (const char* name : {"room", "room/", "room/mav0", "room/mav0/", "room/mav0/."}) {
    const RunInput input = LoadRunInput({folder_ / name, "", {}, {}});
    EXPECT_EQ(input.sequence.name, "room");
    EXPECT_EQ(input.sequence.frames.size(), 21);
    EXPECT_EQ(input.sequence.truth.size(), 1);
    EXPECT_EQ(input.calibration.cameras.at(1).intrinsics.model, CameraModel::kEquidistant);
    EXPECT_THAT(input.notes, ElementsAre(HasSubstr("IMU's noise")));
  }
  folder_.Write("room/dso/imu_config.yaml",
                "{gyroscope_noise_density: 1, accelerometer_noise_density: 2,"
                " gyroscope_random_walk: 3, accelerometer_random_walk: 4}");
  EXPECT_EQ(Load().calibration.imu_noise.accel_density, 2);
}

TEST_F(TinySequence, PairsImagesByStampAndReadsNoCam1InMono) {
  const std::string images = Text("room/mav0/cam0/data.csv");
  folder_.Write("room/mav0/cam0/data.csv", Replaced(images, fmt::format("{},1.", Stamp(50)), "#"));
  folder_.Write("room/mav0/cam1/data.csv", Replaced(images, "000000,", "000500,"));
  const RunInput input = Load();
  const std::vector<FrameEntry>& frames = input.sequence.frames;
  ASSERT_EQ(frames.size(), 21);
  EXPECT_THAT(FilesOfFrame(input, 1), ElementsAre("", HasSubstr("cam1/data/1.pgm")));
  EXPECT_THAT(FilesOfFrame(input, 2),
              ElementsAre(HasSubstr("cam0/data/2."), HasSubstr("cam1/data/2.")));
  EXPECT_EQ(frames[2].stamp, Stamp(100));

  folder_.Write("room/mav0/cam1/data.csv", Replaced(images, "0000000,", "3000000,"));
  const RunInput late = Load();
  ASSERT_EQ(late.sequence.frames.size(), 21);
  EXPECT_THAT(FilesOfFrame(late, 2), ElementsAre(HasSubstr("/2."), HasSubstr("/2.")));
  EXPECT_THAT(late.notes, Contains(HasSubstr("20 images are stamped 1 to 3.0 ms apart")));

  folder_.Write("room/mav0/cam1/data.csv", Replaced(images, "1520", "1521"));
  EXPECT_THAT(Refusal([&] { return Load(); }), HasSubstr("different clocks"));
  EXPECT_EQ(Load({"cameras=mono"}).calibration.cameras.size(), 1);
}

TEST_F(TinySequence, CutsToTheSpan) {
  const Sequence cut = Load({"sequence.start=0.5", "sequence.duration=0.2"}).sequence;
  EXPECT_EQ(cut.frames.front().stamp, Stamp(500));
  EXPECT_EQ(cut.frames.back().stamp, Stamp(650));
  EXPECT_THAT(Refusal([&] { return Load({"sequence.start=2"}); }), HasSubstr("span 1.0 s"));
}

TEST_F(TinySequence, ReadsAMaskBesideItsCalibration) {
  const std::string chain = Text("room/dso/camchain.yaml");
  folder_.Write("room/dso/camchain.yaml", Replaced(chain, "cam1: {", "cam1: {mask: m.pgm, "));
  EXPECT_THAT(Refusal([&] { return Load(); }), HasSubstr("cannot read the mask"));
  folder_.Write("room/dso/m.pgm", Pgm(3).replace(12, 5, 5, '\xFF'));
  const RunInput input = Load();
  EXPECT_TRUE(input.calibration.cameras[0].mask.empty());
  EXPECT_EQ(cv::countNonZero(input.calibration.cameras[1].mask), 123);
  EXPECT_THAT(input.notes, Contains(HasSubstr("m.pgm: this mask is taken to hide its white 4%")));
}

TEST_F(TinySequence, GroundTruthIsMovedFromItsSensorToTheImu) {
  // The marker is turned a quarter about the world's z, and a further quarter from the body.
  const double half = std::sqrt(0.5);
  folder_.Write("room/mav0/mocap0/data.csv",
                fmt::format("{0},1,2,3,{1},0,0,{1}\n", Stamp(0), half));
  folder_.Write("room/mav0/mocap0/sensor.yaml", "T_BS: [0,-1,0,0.5, 1,0,0,0, 0,0,1,0, 0,0,0,1]");
  const NavState body = Load().sequence.truth.at(0);
  EXPECT_TRUE(body.position.isApprox(Eigen::Vector3d(0.5, 2, 3)));
  EXPECT_TRUE(body.world_from_imu.matrix().isIdentity());

  folder_.Write("room/mav0/imu0/sensor.yaml",
                "{gyroscope_noise_density: 1, accelerometer_noise_density: 2,"
                " gyroscope_random_walk: 3, accelerometer_random_walk: 4,"
                " T_BS: [1,0,0,0, 0,-1,0,0.25, 0,0,-1,0, 0,0,0,1]}");
  const NavState imu = Load().sequence.truth.at(0);
  EXPECT_TRUE(imu.position.isApprox(Eigen::Vector3d(0.5, 2.25, 3)));
  EXPECT_TRUE(imu.world_from_imu.matrix().diagonal().isApprox(Eigen::Vector3d(1, -1, -1)));

  folder_.Write("room/mav0/mocap0/sensor.yaml", "T_BS: [1, 2");
  EXPECT_THAT(Load().notes, Contains(HasSubstr("compared without this file's T_BS")));
}

TEST_F(TinySequence, SaysThatARowWasCutOff) {
  const std::string imu = Text("room/mav0/imu0/data.csv");
  folder_.Write("room/mav0/imu0/data.csv", imu.substr(0, imu.size() - 9));
  const RunInput input = Load();
  EXPECT_EQ(input.sequence.imu.size(), 200);
  EXPECT_THAT(input.notes, Contains(HasSubstr("imu0/data.csv:201: the last row is cut off")));
}

TEST_F(TinySequence, SaysWhatIsNotASequence) {
  const auto zip = folder_.Write("MH_01_easy.ZIP", "PK");
  EXPECT_THAT(Refusal([&] { OpenRecording(zip); }), HasSubstr("not a zip"));
  EXPECT_THAT(Refusal([&] { OpenRecording(folder_ / "room/dso"); }), HasSubstr("no mav0/cam0"));
  EXPECT_THAT(Refusal([&] { OpenRecording(folder_ / "hall"); }), HasSubstr("no such folder"));
}

// Writes 16x8 pixels, all of whose samples are `value`, with a gAMA chunk that calls them linear.
void WriteLinearPng(const std::string& file, int bits, int color_type, int value) {
  std::FILE* stream = std::fopen(file.c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, stream);
  png_set_IHDR(png, info, 16, 8, bits, color_type, PNG_INTERLACE_ADAM7, 0, 0);
  png_set_gAMA(png, info, 1.0);
  std::vector<png_byte> row(png_get_rowbytes(png, info), value & 255);
  for (std::size_t i = 0; bits == 16 && i < row.size(); i += 2) row[i] = value >> 8;
  std::vector<png_bytep> rows(8, row.data());
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  std::fclose(stream);
}

TEST_F(TinySequence, EveryImageTypeGivesTheStoredGrey) {
  const cv::Mat colour(8, 16, CV_8UC3, cv::Scalar::all(100));
  folder_.Write("grey.pgm", Pgm(100));
  WritePng(folder_ / "grey.PNG", cv::Mat(8, 16, CV_8UC1, 100));
  WritePng(folder_ / "colour.png", colour);
  stbi_write_jpg((folder_ / "colour.jpg").c_str(), 16, 8, 3, colour.data, 100);
  WriteLinearPng(folder_ / "linear.png", 8, PNG_COLOR_TYPE_GRAY, 100);
  WriteLinearPng(folder_ / "deep.png", 16, PNG_COLOR_TYPE_GRAY, 1000);
  WriteLinearPng(folder_ / "deep_colour.png", 16, PNG_COLOR_TYPE_RGB, 1000);
  const auto thousands = [](int count) {
    return Replaced(std::string(count, 'x'), "x", "\x03\xE8");
  };
  folder_.Write("deep.pgm", "P5\n# 10 bits\n16 8 #\n1023\n" + thousands(128) + "\n");
  folder_.Write("deep.ppm", "P6 16 8 65535 " + thousands(3 * 128));

  for (const std::string name : {"grey.pgm", "grey.PNG", "colour.png", "colour.jpg", "linear.png",
                                 "deep.png", "deep_colour.png", "deep.pgm", "deep.ppm"}) {
    const GrayImage image = Image(name);
    ASSERT_EQ(image.fault, "");
    EXPECT_EQ(cv::countNonZero(image.pixels == (name.starts_with("deep") ? 1000 : 100)), 128)
        << name;
    EXPECT_THAT(Refusal([&] { ReadGrayImage(folder_ / name, {16, 9}); }),
                HasSubstr("size is 16x8, but the calibration is for 16x9"));
    for (const std::size_t size : {Text(name).size() - 20, std::size_t{10}, std::size_t{0}}) {
      std::filesystem::resize_file(folder_ / name, size);
      EXPECT_TRUE(Image(name).pixels.empty()) << name << " cut to " << size;
    }
  }
  EXPECT_THAT(Image("absent.png").fault, HasSubstr("No such file"));
}

TEST_F(TinySequence, TheLoaderMapsDeepImagesAlikeWithAnyThreads) {
  for (int i = 0; i <= 20; ++i) {
    std::string pgm = "P5 16 8 16383 ";
    for (int pixel = 0; pixel < 128; ++pixel) {
      const int value = 7000 + 20 * i + 5 * pixel;
      pgm += {static_cast<char>(value >> 8), static_cast<char>(value)};
    }
    folder_.Write(fmt::format("room/mav0/cam0/data/{}.pgm", i), pgm);
  }
  const RunInput input = Load();
  const auto alone = OpenFrames(input, 1);
  const auto helped = OpenFrames(input, 4);
  for (int i = 0; i <= 20; ++i) {
    const FrameImages images = NextImages(*alone);
    const cv::Mat& image = images[0].pixels;
    ASSERT_EQ(image.type(), CV_8UC1);
    EXPECT_GT(image.at<std::uint8_t>(7, 15) - image.at<std::uint8_t>(0, 0), 150);
    EXPECT_EQ(cv::norm(image, NextImages(*helped)[0].pixels), 0);
  }
}

TEST_F(TinySequence, TheLoaderKeepsTheOrderOfImagesAndErrors) {
  for (char i = 0; i < 20; ++i) {
    folder_.Write(fmt::format("room/mav0/cam0/data/{}.pgm", +i), Pgm(i));
  }
  folder_.Write("room/mav0/cam0/data/20.pgm", "P5 1 1 255 x");
  const RunInput input = Load();
  std::vector<FrameEntry> frames(201, input.sequence.frames[20]);
  for (int i = 0; i < 200; ++i) frames[i] = input.sequence.frames[i % 20];
  for (const int threads : {1, 2, 5}) {
    const auto loader = input.recording->OpenFrames(frames, input.calibration, threads);
    for (int i = 0; i < 200; ++i) {
      const FrameImages images = NextImages(*loader);
      ASSERT_EQ(images[0].pixels.at<std::uint8_t>(7, 15), i % 20);
      ASSERT_THAT(images[1].fault, HasSubstr("cam1"));
    }
    EXPECT_THAT(Refusal([&] { loader->Next(); }), HasSubstr("1x1"));
    const auto abandoned = input.recording->OpenFrames(frames, input.calibration, threads);
  }
}

}  // namespace
}  // namespace marvio
