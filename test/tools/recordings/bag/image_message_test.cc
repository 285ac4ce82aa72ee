#include <opencv2/imgproc.hpp>

#include "marvio/config/text.h"
#include "marvio/tools/recordings/image_file.h"
#include "test/scratch_folder.h"
#include "test/tools/recordings/bag/bag_contents.h"

namespace marvio {
namespace {

using testing::HasSubstr;

class ImageMessage : public testing::Test {
 protected:
  // Each row is padded with 5 bytes, which leaves those of 16 bits at odd addresses.
  GrayImage Decode(std::string_view encoding, const cv::Mat& pixels, bool is_big_endian = false) {
    std::string data;
    for (int y = 0; y < pixels.rows; ++y) data += BytesOfPixels(pixels.row(y)) + "#####";
    BagWriter bag(Container::kMcap);
    bag.AddImage("/image", BagStamp(0),
                 {encoding, kBagImageSize, data.size() / pixels.rows, is_big_endian}, data);
    return ReadBack(bag);
  }

  GrayImage DecodeCompressed(const std::string& format, const cv::Mat& pixels) {
    WritePng(folder_ / "image.png", pixels);
    BagWriter bag(Container::kRos1);
    bag.AddCompressedImage("/image", BagStamp(0), format, ReadTextFile(folder_ / "image.png", 1));
    return ReadBack(bag);
  }

  GrayImage ReadBack(BagWriter& bag) {
    AddSensors(bag, {}, {"/imu"}, 0, 2);
    bag.Write(folder_ / "image.bag");
    return std::move(BagContents(folder_ / "image.bag").images.at(0).at(0));
  }

  static cv::Mat Merged(const std::vector<cv::Mat>& channels) {
    cv::Mat merged;
    cv::merge(channels, merged);
    return merged;
  }

  // Of the colour with red 200, green 100 and blue 20, whose grey is 121.
  static cv::Mat Mosaic(std::string_view pattern) {
    cv::Mat cell(2, 2, CV_8UC1);
    for (int i = 0; i < 4; ++i) {
      cell.data[i] = pattern[i] == 'r' ? 200 : pattern[i] == 'g' ? 100 : 20;
    }
    return cv::repeat(cell, kBagImageSize.height / 2, kBagImageSize.width / 2);
  }

  static double Distance(const GrayImage& image, const cv::Mat& expected) {
    return cv::norm(image.pixels, expected, cv::NORM_INF);
  }

  ScratchFolder folder_;
  const cv::Mat gray_ = BagPixels(0);
  const cv::Mat other_ = BagPixels(1);
  const cv::Mat flat_ = cv::Mat(kBagImageSize, CV_8UC1, 121);
};

TEST_F(ImageMessage, GreyAndYuvGiveTheirBrightness) {
  EXPECT_EQ(Distance(Decode("mono8", gray_), gray_), 0);
  EXPECT_EQ(Distance(Decode("8UC1", gray_), gray_), 0);
  EXPECT_EQ(Distance(Decode("yuv422", Merged({other_, gray_})), gray_), 0);
  EXPECT_EQ(Distance(Decode("yuv422_yuy2", Merged({gray_, other_})), gray_), 0);
  cv::Mat planes;
  cv::vconcat(gray_, other_.rowRange(0, 8), planes);
  EXPECT_EQ(Distance(Decode("nv21", planes), gray_), 0);
}

TEST_F(ImageMessage, ColoursAreWeighedInTheirOrder) {
  const cv::Scalar rgb(200, 100, 20, 7);
  const cv::Scalar bgr(20, 100, 200, 7);
  EXPECT_EQ(Distance(Decode("rgb8", {kBagImageSize, CV_8UC3, rgb}), flat_), 0);
  EXPECT_EQ(Distance(Decode("bgr8", {kBagImageSize, CV_8UC3, bgr}), flat_), 0);
  EXPECT_EQ(Distance(Decode("rgba8", {kBagImageSize, CV_8UC4, rgb}), flat_), 0);
  EXPECT_EQ(Distance(Decode("bgra8", {kBagImageSize, CV_8UC4, bgr}), flat_), 0);
  for (const std::string pattern : {"rggb", "bggr", "gbrg", "grbg"}) {
    EXPECT_LE(Distance(Decode("bayer_" + pattern + "8", Mosaic(pattern)), flat_), 1) << pattern;
  }
}

TEST_F(ImageMessage, SixteenBitsAreReadInEitherOrder) {
  const GrayImage little = Decode("mono16", Merged({other_, gray_}));
  EXPECT_EQ(Distance(Decode("mono16", Merged({gray_, other_}), true), little.pixels), 0);
  // The tone mapper leaves a margin at both ends.
  EXPECT_LT(Distance(little, gray_), 40);
}

TEST_F(ImageMessage, ACompressedOneIsDemosaicedOnlyIfItHoldsTheMosaic) {
  EXPECT_EQ(Distance(DecodeCompressed("png", gray_), gray_), 0);
  EXPECT_EQ(Distance(DecodeCompressed("bayer_rggb8; png compressed bgr8", gray_), gray_), 0);
  EXPECT_LE(Distance(DecodeCompressed("bayer_bggr8; png compressed ", Mosaic("bggr")), flat_), 1);
}

TEST_F(ImageMessage, OneThatCannotBeDecodedNamesTheCause) {
  EXPECT_THAT(Decode("rgb8", gray_).fault, HasSubstr("fewer bytes than its size needs"));
  EXPECT_THAT(Refusal([&] { Decode("32FC1", gray_); }), HasSubstr("name the cameras"));
  EXPECT_THAT(Refusal([&] { Decode("mjpg", gray_); }), HasSubstr("the encoding 'mjpg'"));
  BagWriter bag(Container::kRos1);
  bag.AddCompressedImage("/image", BagStamp(0), "h264", "no image");
  EXPECT_THAT(ReadBack(bag).fault, HasSubstr("its format is 'h264'"));
}

}  // namespace
}  // namespace marvio
