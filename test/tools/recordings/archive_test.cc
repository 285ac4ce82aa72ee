#include <algorithm>
#include <opencv2/core.hpp>
#include <random>

#include "marvio/tools/recordings/archive/archive_files.h"
#include "marvio/tools/run/run_input.h"
#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

struct PackedFile {
  std::string name;
  std::string content;
  std::string symlink{};
};

// 21 images of 16x8 whose pixels all have the image's number, in a shuffled order after the tables.
std::vector<PackedFile> PackedSequence(const std::string& root) {
  std::string imu;
  std::string list;
  std::vector<PackedFile> files;
  for (int i = 0; i <= 200; ++i) {
    const Nanoseconds stamp = 1'520'000'000'000'000'000 + Nanoseconds{5'000'000} * i;
    imu += fmt::format("{},0,0,0,0,0,9.81\n", stamp);
    if (i % 10 != 0) continue;
    list += fmt::format("{},{}.pgm\n", stamp, i / 10);
    files.push_back({fmt::format("{}mav0/cam0/data/{}.pgm", root, i / 10),
                     "P5 16 8 255\n" + std::string(128, static_cast<char>(i / 10))});
  }
  std::ranges::shuffle(files, std::mt19937(1));
  files.insert(files.begin(),
               {{root + "dso/camchain.yaml",
                 "cam0: {camera_model: pinhole, intrinsics: [9, 9, 8, 4], resolution: [16, 8],\n"
                 "  distortion_model: equidistant, distortion_coeffs: [0, 0, 0, 0],\n"
                 "  T_cam_imu: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}\n"},
                {root + "mav0/imu0/data.csv", imu},
                {root + "mav0/cam0/data.csv", list},
                {root + "mav0/mocap0/data.csv", "1520000000000000000,1,2,3,1,0,0,0\n"},
                {root + "dso/cam0/images", "", "../../mav0/cam0/data"},
                {"__MACOSX/mav0/cam0/._data.csv", "litter"},
                {"__MACOSX/mav0/imu0/._data.csv", "litter"}});
  return files;
}

class Archives : public UserShell {
 protected:
  // Packs the files in their order, with zip or tar and the `options` of that program.
  std::filesystem::path Pack(const std::string& name, const std::vector<PackedFile>& files,
                             const std::string& options = "") {
    const ScratchFolder folder;
    std::string command = fmt::format("cd {} && {} {} {}", ShellQuote((folder / "").string()),
                                      name.ends_with(".zip") ? "zip -qy" : "tar -cf",
                                      ShellQuote(Path(name).string()), options);
    for (const PackedFile& file : files) {
      const std::filesystem::path written = folder.Write(file.name, file.content);
      if (!file.symlink.empty()) {
        std::filesystem::remove(written);
        std::filesystem::create_symlink(file.symlink, written);
      }
      command += ' ' + ShellQuote(file.name);
    }
    std::filesystem::remove(Path(name));
    EXPECT_EQ(Shell(command), 0) << errors();
    return Path(name);
  }

  static RunInput Load(const std::filesystem::path& file) {
    return LoadRunInput({file, "", {}, {}});
  }
  static std::string RefusalOf(const std::filesystem::path& file) {
    return Refusal([&] { return Load(file); });
  }

  // Also checks that each image which can be read is the right one.
  static std::vector<std::string> ImageFaults(const RunInput& input, int threads = 1) {
    std::vector<std::string> faults;
    const auto stream = OpenFrames(input, threads);
    for (int i = 0; i < std::ssize(input.sequence.frames); ++i) {
      const FrameImages images = std::get<FrameImages>(stream->Next());
      if (images[0].fault.empty()) {
        EXPECT_EQ(cv::countNonZero(images[0].pixels == i), 128) << i;
      } else {
        faults.push_back(images[0].fault);
      }
    }
    return faults;
  }
};

TEST_F(Archives, EachKindIsReadInTimeOrderWithAnyThreads) {
  const std::string deep = std::string(200, 'd') + '/' + std::string(250, 'e') + "/room/";
  for (const auto& [name, root, options] : std::vector<std::array<std::string, 3>>{
           {"room.zip", "", ""},
           {"room.zip", "", "-fz"},
           {"room.zip", "données/room/", "-fd '--exclude=*/images'"},
           {"room.zip", deep, "-0"},
           {"download.tar", "./room/", ""},
           {"download.tar", deep, ""},
           {"download.tar", "données/room/", "--format=pax"}}) {
    const RunInput input = Load(Pack(name, PackedSequence(root), options));
    EXPECT_EQ(input.sequence.name, "room");
    EXPECT_EQ(input.sequence.path, Path(name));
    EXPECT_EQ(input.sequence.frames.size(), 21);
    EXPECT_EQ(input.sequence.truth.size(), 1);
    EXPECT_THAT(input.notes, Each(Not(HasSubstr("cut short"))));
    for (const int threads : {1, 3}) EXPECT_THAT(ImageFaults(input, threads), testing::IsEmpty());
  }
}

TEST_F(Archives, ARunGivesTheFoldersBytesAndCanBeRepeated) {
  ASSERT_EQ(SimulateShort("flight"), 0);
  ASSERT_EQ(Shell("tar cf 'the flight.tar' flight && marvio run flight --output a && "
                  "marvio run 'the flight.tar' --output b && "
                  "marvio run 'the flight.tar' --config b/config.yaml --output c"),
            0)
      << errors();
  for (const std::string file : {"/trajectory.tum", "/groundtruth.tum", "/config.yaml"}) {
    EXPECT_EQ(Read("b" + file), Read("a" + file)) << file;
    EXPECT_EQ(Read("c" + file), Read("a" + file)) << file;
  }
}

TEST_F(Archives, LinksAreFollowedButNotOutOrInCircles) {
  const ArchiveFiles files(Pack("links.tar", {{"store/a", "text"},
                                              {"x/folder", "", "../store"},
                                              {"file", "", "x/folder/a"},
                                              {"circle", "", "circle"},
                                              {"out", "", "../links.tar"}}));
  EXPECT_EQ(files.Read(Path("links.tar/file"), 1), "text");
  EXPECT_TRUE(files.Exists(Path("links.tar/x/folder")));
  for (const char* name : {"links.tar/circle", "links.tar/out", "links.tar/sto", "links.tar/.."}) {
    EXPECT_FALSE(files.Exists(Path(name))) << name;
  }
}

TEST_F(Archives, ACutGivesWhatLiesBeforeItOrIsNamedInTheRefusal) {
  for (const std::string name : {"cut.zip", "cut.tar"}) {
    const std::filesystem::path file = Pack(name, PackedSequence(""));
    const std::size_t last_image = Read(name).find(PackedSequence("").back().name);
    // In a tar these are within the last image, and just before its header.
    for (const std::size_t size : {last_image + (name == "cut.tar" ? 600 : 65), last_image}) {
      std::filesystem::resize_file(file, size);
      const RunInput input = Load(file);
      EXPECT_THAT(input.notes, Contains(HasSubstr("cut short or damaged after 27 files"))) << size;
      EXPECT_EQ(ImageFaults(input).size(), 1);
    }
    std::filesystem::resize_file(file, Read(name).find("mav0/cam0/data.csv"));
    EXPECT_THAT(RefusalOf(file), AllOf(HasSubstr("cut short"), HasSubstr("download it again")));
  }
}

TEST_F(Archives, AnImageThatFailsItsChecksumIsSkipped) {
  Pack("bad.zip", PackedSequence(""), "-0");
  const std::string bytes = Replaced(Read("bad.zip"), std::string(128, 7), std::string(128, 8));
  std::ofstream(Path("bad.zip"), std::ios::binary) << bytes;
  EXPECT_THAT(ImageFaults(Load(Path("bad.zip"))),
              testing::ElementsAre(HasSubstr("bad.zip/mav0/cam0/data/7.pgm: cannot be unpacked")));
}

TEST_F(Archives, WhatCannotBeReadInPlaceIsRefusedWithARemedy) {
  std::vector<PackedFile> files = PackedSequence("a/");
  EXPECT_THAT(RefusalOf(Pack("a.tar.gz", files)), HasSubstr("decompress it to a plain .tar"));
  EXPECT_THAT(RefusalOf(Pack("a.zip", files, "--password word")), HasSubstr("password"));
  files[0].content = Replaced(files[0].content, "cam0: {", "cam0: {mask: m.png, ");
  EXPECT_THAT(RefusalOf(Pack("a.zip", files)), HasSubstr("a mask is not read from an archive"));
  files.append_range(PackedSequence("b/"));
  EXPECT_THAT(RefusalOf(Pack("a.zip", files)), HasSubstr("2 sequences, such as 'a/mav0/' and 'b/"));
  EXPECT_THAT(RefusalOf(Pack("a.zip", {{"hall/MH_01.zip", "PK"}})), HasSubstr("'hall/MH_01.zip'"));
  EXPECT_THAT(RefusalOf(Pack("a.zip", {{"movie.mp4", ""}})), HasSubstr("the video 'movie.mp4'"));
  EXPECT_THAT(RefusalOf(Pack("a.tar", {{"notes", "x"}})), HasSubstr("holds no sequence"));
  const ArchiveFiles bomb(Pack("a.zip", {{"zeros", std::string((1 << 20) + 1, '\0')}}));
  EXPECT_THAT(Refusal([&] { return bomb.Read(Path("a.zip/zeros"), 1); }), HasSubstr("of 1 MiB"));
}

}  // namespace
}  // namespace marvio
