// OpenCV's imgcodecs would do all of this, but merely loading it takes 47 ms and 50 MB. stb reads
// every type. libpng takes the usual one, 8-bit grey PNG: it is faster, and verifies the checksums.

#include "marvio/tools/datasets/image_file.h"

#include <png.h>
#include <stb/stb_image.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {
namespace {

struct CloseFile {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

struct FreePng {
  void operator()(png_image* png) const { png_image_free(png); }
};

std::string ExtensionOf(const std::string& file) {
  return Lowercase(file.substr(std::min(file.rfind('.'), file.size())));
}

GrayImage Unreadable(const std::string& file, std::string_view cause) {
  return {nullptr, {}, fmt::format("{}: {}", file, cause)};
}

GrayImage Adopt(void* buffer, cv::Size size) {
  return {{static_cast<std::uint8_t*>(buffer), {}}, cv::Mat(size, CV_8UC1, buffer), ""};
}

void CheckImageSize(const std::string& file, cv::Size found, cv::Size calibrated) {
  if (found == calibrated) return;
  throw InputError("{}: the image's size is {}x{}, but the calibration is for {}x{}", file,
                   found.width, found.height, calibrated.width, calibrated.height);
}

// Empty for any other kind of file, whose values libpng would put through a gamma curve.
std::optional<GrayImage> DecodeGrayPng(std::FILE* stream, const std::string& file, cv::Size size) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, FreePng> guard(&png);
  if (png_image_begin_read_from_stdio(&png, stream) == 0 || png.format != PNG_FORMAT_GRAY) {
    std::rewind(stream);
    return std::nullopt;
  }
  CheckImageSize(file, cv::Size(png.width, png.height), size);
  GrayImage image = Adopt(std::malloc(size.area()), size);
  if (png_image_finish_read(&png, nullptr, image.buffer.get(), 0, nullptr) == 0) {
    return Unreadable(file, fmt::format("cut short or damaged ({})", png.message));
  }
  return image;
}

GrayImage DecodeWithStb(std::FILE* stream, const std::string& file, cv::Size size) {
  cv::Size found;
  int channels = 0;
  if (stbi_info_from_file(stream, &found.width, &found.height, &channels) == 0 || found.empty()) {
    return Unreadable(file, "not an image of a known type");
  }
  CheckImageSize(file, found, size);
  // stb 2.27 swaps the bytes of a 16-bit PGM, and does not notice when one is cut short.
  if (!IsCompressedImage(file)) {
    if (stbi_is_16_bit_from_file(stream) != 0) {
      throw InputError("{}: 16-bit PGM is not supported; convert the images to PNG", file);
    }
    const std::size_t header = fmt::formatted_size("P5 {} {} 255 ", size.width, size.height);
    if (std::filesystem::file_size(file) < header + size.area() * channels) {
      return Unreadable(file, "cut short");
    }
  }
  stbi_uc* buffer = stbi_load_from_file(stream, &found.width, &found.height, &channels, 1);
  return buffer != nullptr ? Adopt(buffer, size) : Unreadable(file, "cut short or damaged");
}

}  // namespace

GrayImage ReadGrayImage(const std::string& file, cv::Size size) {
  const std::unique_ptr<std::FILE, CloseFile> stream(std::fopen(file.c_str(), "rb"));
  if (!stream) return Unreadable(file, std::generic_category().message(errno));
  if (ExtensionOf(file) == ".png") {
    if (auto image = DecodeGrayPng(stream.get(), file, size)) return std::move(*image);
  }
  return DecodeWithStb(stream.get(), file, size);
}

bool IsCompressedImage(const std::string& file) {
  const std::string extension = ExtensionOf(file);
  return extension != ".pgm" && extension != ".ppm" && extension != ".pnm";
}

void WritePng(const std::string& file, const cv::Mat& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.cols;
  png.height = image.rows;
  png.format = image.channels() == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png.flags = PNG_IMAGE_FLAG_FAST;
  if (png_image_write_to_file(&png, file.c_str(), 0, image.data, image.step1(), nullptr) == 0) {
    throw std::runtime_error(fmt::format("{}: {}", file, png.message));
  }
}

}  // namespace marvio
