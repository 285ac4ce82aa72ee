#include "marvio/tools/recordings/bag/image_message.h"

#include <cstring>
#include <opencv2/imgproc.hpp>
#include <optional>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

struct RosEncoding {
  std::string_view name;
  int type;
  std::optional<cv::ColorConversionCodes> to_gray{};
};

// OpenCV names a Bayer pattern by its second row and column, and ROS by its first. The planar YUV
// encodings begin with a grey image, and so need no conversion.
constexpr RosEncoding kRosEncodings[] = {{"mono8", CV_8UC1},
                                         {"8uc1", CV_8UC1},
                                         {"mono16", CV_16UC1},
                                         {"16uc1", CV_16UC1},
                                         {"rgb8", CV_8UC3, cv::COLOR_RGB2GRAY},
                                         {"bgr8", CV_8UC3, cv::COLOR_BGR2GRAY},
                                         {"8uc3", CV_8UC3, cv::COLOR_BGR2GRAY},
                                         {"rgba8", CV_8UC4, cv::COLOR_RGBA2GRAY},
                                         {"bgra8", CV_8UC4, cv::COLOR_BGRA2GRAY},
                                         {"8uc4", CV_8UC4, cv::COLOR_BGRA2GRAY},
                                         {"rgb16", CV_16UC3, cv::COLOR_RGB2GRAY},
                                         {"bgr16", CV_16UC3, cv::COLOR_BGR2GRAY},
                                         {"rgba16", CV_16UC4, cv::COLOR_RGBA2GRAY},
                                         {"bgra16", CV_16UC4, cv::COLOR_BGRA2GRAY},
                                         {"yuv422", CV_8UC2, cv::COLOR_YUV2GRAY_UYVY},
                                         {"uyvy", CV_8UC2, cv::COLOR_YUV2GRAY_UYVY},
                                         {"yuv422_yuy2", CV_8UC2, cv::COLOR_YUV2GRAY_YUY2},
                                         {"yuyv", CV_8UC2, cv::COLOR_YUV2GRAY_YUY2},
                                         {"nv12", CV_8UC1},
                                         {"nv21", CV_8UC1},
                                         {"nv24", CV_8UC1},
                                         {"bayer_rggb8", CV_8UC1, cv::COLOR_BayerBG2GRAY},
                                         {"bayer_bggr8", CV_8UC1, cv::COLOR_BayerRG2GRAY},
                                         {"bayer_gbrg8", CV_8UC1, cv::COLOR_BayerGR2GRAY},
                                         {"bayer_grbg8", CV_8UC1, cv::COLOR_BayerGB2GRAY},
                                         {"bayer_rggb16", CV_16UC1, cv::COLOR_BayerBG2GRAY},
                                         {"bayer_bggr16", CV_16UC1, cv::COLOR_BayerRG2GRAY},
                                         {"bayer_gbrg16", CV_16UC1, cv::COLOR_BayerGR2GRAY},
                                         {"bayer_grbg16", CV_16UC1, cv::COLOR_BayerGB2GRAY}};

const RosEncoding* FindRosEncoding(std::string_view name) {
  const auto* found = std::ranges::find(kRosEncodings, Lowercase(name), &RosEncoding::name);
  return found != std::end(kRosEncodings) ? found : nullptr;
}

GrayImage RosPixelsToGray(const cv::Mat& pixels, const RosEncoding& encoding) {
  if (!encoding.to_gray) return {nullptr, pixels, ""};
  GrayImage image;
  cv::cvtColor(pixels, image.pixels, *encoding.to_gray);
  return image;
}

// The rows may be padded, and lie at any address.
cv::Mat CopyRosPixels(std::string_view data, const ImageFormat& format, int type) {
  cv::Mat pixels(format.size, type);
  const std::size_t row_size = pixels.cols * pixels.elemSize();
  if (format.step < row_size || data.size() < format.step * (pixels.rows - 1) + row_size) {
    throw BagDamage("it has fewer bytes than its size needs");
  }
  for (int y = 0; y < pixels.rows; ++y) {
    std::memcpy(pixels.ptr(y), data.data() + y * format.step, row_size);
  }
  if (pixels.depth() == CV_16U &&
      format.is_big_endian != (std::endian::native == std::endian::big)) {
    const std::span values(pixels.ptr<std::uint16_t>(), pixels.total() * pixels.channels());
    for (std::uint16_t& value : values) value = std::byteswap(value);
  }
  return pixels;
}

// image_transport writes a format such as "bayer_rggb8; jpeg compressed bgr8": the camera's
// encoding, then the file's. Without "bgr" at the end, the file holds the bare mosaic.
GrayImage DecodeCompressedRosImage(std::string_view data, std::string_view format,
                                   const std::string& name, cv::Size size) {
  GrayImage image = DecodeGrayImage(data, name, size);
  if (image.pixels.empty()) image.fault += fmt::format("; its format is {}", Quoted(format));
  const bool is_mosaic = format.starts_with("bayer_") && !format.contains(" bgr");
  const RosEncoding* encoding = FindRosEncoding(format.substr(0, format.find(';')));
  if (image.pixels.empty() || !is_mosaic || encoding == nullptr) return image;
  return RosPixelsToGray(image.pixels, *encoding);
}

}  // namespace

GrayImage DecodeImageMessage(MessageReader message, MessageType type, const std::string& name,
                             cv::Size size) {
  const ImageFormat format = message.ReadImageFormat(type);
  const std::string_view data = message.ReadImageData();
  if (type == MessageType::kCompressedImage) {
    return DecodeCompressedRosImage(data, format.encoding, name, size);
  }
  return DecodeRawImage(format, data, name, size);
}

GrayImage DecodeRawImage(const ImageFormat& format, std::string_view data, const std::string& name,
                         cv::Size size) {
  if (data.empty() || format.size.empty()) throw BagDamage("it is empty");
  const RosEncoding* encoding = FindRosEncoding(format.encoding);
  if (encoding == nullptr) {
    throw InputError("{}: the encoding {} is not grey, RGB, YUV or Bayer of 8 or 16 bits", name,
                     Quoted(format.encoding));
  }
  CheckImageSize(name, format.size, size);
  return RosPixelsToGray(CopyRosPixels(data, format, encoding->type), *encoding);
}

}  // namespace marvio
