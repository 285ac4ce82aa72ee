#include <random>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/bag/bag_index.h"
#include "test/scratch_folder.h"
#include "test/tools/recordings/bag/bag_contents.h"

namespace marvio {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

struct BagKind {
  const char* name;
  Container container;
  Compression compression;
};

constexpr BagKind kBagKinds[] = {{"ros1", Container::kRos1, Compression::kNone},
                                 {"ros1_bz2", Container::kRos1, Compression::kBzip2},
                                 {"ros1_lz4", Container::kRos1, Compression::kLz4},
                                 {"mcap", Container::kMcap, Compression::kNone},
                                 {"mcap_lz4", Container::kMcap, Compression::kLz4},
                                 {"mcap_zstd", Container::kMcap, Compression::kZstd},
                                 {"db3", Container::kSqlite, Compression::kNone},
                                 {"db3_zstd", Container::kSqlite, Compression::kZstd}};

void PrintTo(const BagKind& kind, std::ostream* out) { *out << kind.name; }

// Whatever has been read must be what AddSensors() wrote under that stamp.
void ExpectTrueContents(const BagContents& bag) {
  const auto tick_of = [](Nanoseconds stamp) { return (stamp - BagStamp(0)) / 5'000'000; };
  for (const ImuSample& sample : bag.sequence.imu) {
    const ImuSample written = BagImu(tick_of(sample.stamp));
    ASSERT_TRUE(sample.stamp == written.stamp && sample.gyro == written.gyro &&
                sample.accel == written.accel);
  }
  for (std::size_t i = 0; i < bag.images.size(); ++i) {
    for (std::size_t camera = 0; camera < bag.images[i].size(); ++camera) {
      const cv::Mat& pixels = bag.images[i][camera].pixels;
      const cv::Mat written = BagPixels(tick_of(bag.sequence.frames[i].stamp) + camera);
      ASSERT_TRUE(pixels.empty() || cv::norm(pixels, written) == 0);
    }
  }
}

void ExpectWholeContents(const BagContents& bag) {
  ExpectTrueContents(bag);
  EXPECT_EQ(bag.sequence.imu.size(), 200);
  ASSERT_EQ(bag.images.size(), 20);
  for (const FrameImages& images : bag.images) {
    ASSERT_EQ(images.size(), 2);
    EXPECT_FALSE(images[0].pixels.empty() || images[1].pixels.empty());
  }
}

class Bag : public testing::TestWithParam<BagKind> {
 protected:
  std::filesystem::path Write(const std::string& name, int begin = 0, int end = 200,
                              bool closed = true) {
    BagWriter bag(GetParam().container, GetParam().compression);
    AddSensors(bag, {"/cam0/image_raw", "/cam1/image_raw"}, {"/imu0"}, begin, end);
    bag.Write(folder_ / name, closed);
    return folder_ / name;
  }

  ScratchFolder folder_;
};

INSTANTIATE_TEST_SUITE_P(Containers, Bag, testing::ValuesIn(kBagKinds));

TEST_P(Bag, GivesTheHeadersStampsAndAllValuesWithAnyNumberOfThreads) {
  const std::filesystem::path file = Write("flight 100%?#.bag");
  for (const int threads : {1, 3}) {
    const BagContents bag(file, {}, threads);
    ExpectWholeContents(bag);
    EXPECT_THAT(bag.sequence.notes, IsEmpty());
    EXPECT_EQ(bag.sequence.name, "flight 100%?#");
  }
}

TEST_P(Bag, ThatWasNeverClosedLosesNothing) {
  const BagContents bag(Write("flight.bag.active", 0, 200, false));
  ExpectWholeContents(bag);
  if (GetParam().container == Container::kSqlite) return;
  EXPECT_THAT(bag.sequence.notes, Contains(HasSubstr("reading stopped at byte")));
}

TEST_P(Bag, ThatWasSplitIsReadInTheOrderOfItsNumbers) {
  for (int part = 0; part < 20; ++part) {
    Write(fmt::format("flight/flight_{}.part", part), 10 * part, 10 * part + 10);
  }
  const BagContents bag(folder_ / "flight/");
  ExpectWholeContents(bag);
  EXPECT_EQ(bag.sequence.repairs.swapped, 0);
  EXPECT_EQ(bag.sequence.name, "flight");
}

TEST_P(Bag, IsNotJoinedWithAnotherRecordingInItsFolder) {
  Write("later/MH_01.bag");
  Write("later/MH_02.bag", 9000, 9200);
  EXPECT_THAT(Refusal([&] { BagContents(folder_ / "later"); }), HasSubstr("several recordings"));
  Write("again/run_1.bag", 0, 400);
  Write("again/run_2.bag", 0, 400);
  EXPECT_THAT(Refusal([&] { BagContents(folder_ / "again"); }), HasSubstr("several recordings"));
  // A recording that was paused has its files listed together.
  const auto metadata = folder_.Write("later/metadata.yaml", "rosbag2_bagfile_information:");
  EXPECT_EQ(BagContents(metadata).sequence.imu.size(), 400);
}

TEST_P(Bag, ThatIsCutShortGivesWhatComesBeforeAndSaysWhere) {
  const std::string bytes = ReadTextFile(Write("whole.bag"), 16);
  for (const double share : {0.4, 0.61, 0.83}) {
    for (const std::size_t zeros : {0, 5000}) {
      const std::string cut = bytes.substr(0, share * bytes.size()) + std::string(zeros, '\0');
      const BagContents bag(folder_.Write("cut.bag", cut));
      // Nothing shows that zeros have replaced the end of a message that has no checksum.
      if (zeros == 0) ExpectTrueContents(bag);
      // The first pages of a database hold no message, and its last page is lost whole.
      EXPECT_NEAR(bag.sequence.imu.size(), 200 * share,
                  GetParam().container == Container::kSqlite ? 65 : 30);
      EXPECT_THAT(bag.sequence.notes, Contains(HasSubstr("cut.bag: reading stopped")));
    }
  }
}

TEST_P(Bag, ThatIsDamagedAnywhereIsReadOrRefused) {
  const std::string bytes = ReadTextFile(Write("whole.bag", 0, 40), 16);
  std::mt19937 random(1);
  int read = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::string damaged = bytes;
    for (int i = 0; i < 3; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    Refusal([&] { read += !BagContents(folder_.Write("damaged.bag", damaged)).images.empty(); });
  }
  EXPECT_GT(read, 50);
}

TEST(BagChunks, OneThatIsDamagedIsLeftOutEvenIfItNamesTheTopics) {
  for (const BagKind& kind : kBagKinds) {
    if (kind.container == Container::kSqlite || kind.compression == Compression::kNone) continue;
    ScratchFolder folder;
    BagWriter writer(kind.container, kind.compression);
    AddSensors(writer, {"/cam0"}, {"/imu0"});
    writer.Write(folder / "whole.bag");
    std::string bytes = ReadTextFile(folder / "whole.bag", 16);
    bytes.replace(400, 8, "scratch!");
    const BagContents bag(folder.Write("damaged.bag", bytes));
    ExpectTrueContents(bag);
    EXPECT_EQ(bag.sequence.imu.size(), 189) << kind.name;
    EXPECT_THAT(bag.sequence.notes, Contains(HasSubstr("1 damaged chunks are left out")));
  }
}

TEST(BagFiles, OneThatWasCompressedWholeIsRead) {
  for (const auto& [container, name] : {std::pair(Container::kMcap, "flight/flight_0.mcap"),
                                        std::pair(Container::kSqlite, "flight/flight_0.db3")}) {
    ScratchFolder folder;
    BagWriter writer(container, Compression::kNone, std::endian::big);
    AddSensors(writer, {"/left/image", "/right/image"}, {"/imu"});
    writer.Write(folder / name);
    const std::string packed = Compress(Compression::kZstd, ReadTextFile(folder / name, 16));
    // A recorder that is killed while it compresses leaves both files.
    folder.Write(name + std::string(".zstd"), packed.substr(0, 100));
    EXPECT_THAT(BagContents(folder / "flight").sequence.notes, IsEmpty());
    remove(folder / name);
    folder.Write(name + std::string(".zstd"), packed);
    ExpectWholeContents(BagContents(folder / "flight"));
  }
}

TEST(BagFiles, OneOfNoUseIsRefusedWithTheCause) {
  ScratchFolder folder;
  const auto refusal = [&](const std::string& name, const std::string& bytes) {
    return Refusal([&] { BagContents(folder.Write(name, bytes)); });
  };
  EXPECT_THAT(refusal("old.bag", "#ROSBAG V1.2\n...."), HasSubstr("rosbag fix"));
  EXPECT_THAT(refusal("empty.mcap", "\x89MCAP0\r\n"), HasSubstr("without having been closed"));
  EXPECT_THAT(refusal("a.db3", "SQLite format 3" + std::string(200, 'x')),
              HasSubstr("SQLite says"));
  EXPECT_THAT(refusal("a.mcap.zstd", "not zstd at all"), HasSubstr("zstd cannot unpack it"));
}

// The figures are those that the Python package rosbags 0.11 reads.
TEST(BagFiles, ThoseThatOthersWroteGiveTheSameValuesAsAnotherReader) {
  const std::filesystem::path folder = MARVIO_SOURCE_DIR "/../shared/bags";
  if (!exists(folder)) GTEST_SKIP() << "there is no " << folder;
  const auto topic = [&](const char* file, const char* name) {
    const BagIndex index = IndexBag({folder / file}, true);
    EXPECT_THAT(index.notes, IsEmpty());
    return index.topics.at(std::ranges::find(index.topics, name, &BagTopic::name) -
                           index.topics.begin());
  };
  const BagTopic bz2 = topic("imu_bz2.bag", "/imu/data_raw");
  ASSERT_EQ(bz2.imu.size(), 2144);
  EXPECT_EQ(bz2.imu[0].stamp, 1352907614'798383951);
  EXPECT_EQ(bz2.imu[0].accel, Eigen::Vector3d(9.20625, 4.181171875, -0.61375));
  const BagTopic db3 = topic("imu_2020.db3", "/imu");
  ASSERT_EQ(db3.imu.size(), 357);
  EXPECT_EQ(db3.imu[0].stamp, 1588491523'403366027);
  EXPECT_EQ(db3.imu[0].gyro, Eigen::Vector3d(131, 132, 133));
  EXPECT_EQ(topic("all_types.db3", "/test/nav_msgs/odometry").poses.size(), 2);
  EXPECT_EQ(topic("raw_images.bag", "/spot/camera/hand_color/image").encoding, "rgb8");
  EXPECT_THAT(topic("compressed_images.bag", "/spot/camera/frontleft/image/compressed").stamps,
              testing::ElementsAre(1648052479'289076180));
}

}  // namespace
}  // namespace marvio
