#include "marvio/config/gray_image.h"

#include <gmock/gmock.h>
#include <png.h>

#include <opencv2/core.hpp>

#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// Its first pixel is 0, which must not end the bytes as it ends a C string.
cv::Mat GrayRamp() {
  cv::Mat ramp(8, 16, CV_8UC1);
  for (int i = 0; i < 128; ++i) ramp.data[i] = 2 * i;
  return ramp;
}

std::string EncodedAsPng(const cv::Mat& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.cols;
  png.height = image.rows;
  png.format = image.channels() == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  std::string bytes(4096, '\0');
  png_alloc_size_t size = bytes.size();
  EXPECT_TRUE(png_image_write_to_memory(&png, bytes.data(), &size, 0, image.data, 0, nullptr));
  return bytes.substr(0, size);
}

std::vector<std::string> EncodedRamps() {
  const cv::Mat ramp = GrayRamp();
  cv::Mat colour;
  cv::merge(std::vector{ramp, ramp, ramp}, colour);
  return {EncodedAsPng(ramp), EncodedAsPng(colour),
          "P5 16 8 255\n" + std::string(ramp.ptr<char>(), ramp.total())};
}

TEST(DecodeGrayImage, GivesPixelsThatOutliveTheBytes) {
  for (std::string bytes : EncodedRamps()) {
    const GrayImage image = DecodeGrayImage(bytes, "shot", {16, 8});
    bytes.assign(bytes.size(), 'x');
    ASSERT_EQ(image.fault, "");
    EXPECT_EQ(cv::norm(image.pixels, GrayRamp()), 0);
  }
}

TEST(DecodeGrayImage, KeepsSixteenBits) {
  const GrayImage image = DecodeGrayImage("P5 2 1 65535\n\x03\xE8\xFF\x01", "shot", {2, 1});
  ASSERT_EQ(image.pixels.type(), CV_16UC1);
  EXPECT_EQ(image.pixels.at<std::uint16_t>(0), 1000);
  EXPECT_EQ(image.pixels.at<std::uint16_t>(1), 0xFF01);
}

TEST(DecodeGrayImage, NamesBytesThatAreCutShortOrOfAnotherSize) {
  for (const std::string& bytes : EncodedRamps()) {
    for (const std::size_t size : {std::size_t{0}, std::size_t{5}, bytes.size() - 30}) {
      const GrayImage image = DecodeGrayImage({bytes.data(), size}, "shot", {16, 8});
      EXPECT_TRUE(image.pixels.empty()) << size;
      EXPECT_THAT(image.fault, StartsWith("shot: "));
    }
    EXPECT_THAT(Refusal([&] { DecodeGrayImage(bytes, "shot", {8, 16}); }),
                AllOf(StartsWith("shot: "), HasSubstr("size is 16x8")));
  }
}

}  // namespace
}  // namespace marvio
