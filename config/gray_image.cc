// OpenCV's imgcodecs would do all of this, but merely loading it takes 47 ms and 50 MB. stb reads
// every type. libpng takes the usual one, grey PNG: it is faster, and verifies the checksums.

#include "marvio/config/gray_image.h"

#include <arpa/inet.h>
#include <png.h>
#include <stb/stb_image.h>

#include <bit>
#include <cctype>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <opencv2/core.hpp>
#include <optional>

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

struct CloseFile {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

GrayImage Unreadable(const std::string& file, std::string_view cause) {
  return {nullptr, {}, fmt::format("{}: {}", file, cause)};
}

GrayImage Adopt(void* buffer, cv::Size size, int type) {
  return {{static_cast<std::uint8_t*>(buffer), {}}, cv::Mat(size, type, buffer), ""};
}

// libpng's full interface. Its simplified one would apply the curve of a gAMA chunk.
struct PngDecoder {
  PngDecoder() = default;
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png, &info, nullptr); }

  // False if libpng reports an error. It does so by a jump, so `calls` must own no object.
  template <class Calls>
  bool Try(Calls calls) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    calls();
    return true;
  }

  static void OnError(png_structp failed, const char* message) {
    *static_cast<std::string*>(png_get_error_ptr(failed)) = message;
    png_longjmp(failed, 1);
  }
  static void OnWarning(png_structp /*png*/, const char* /*message*/) {}

  std::string error;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &error, OnError, OnWarning);
  png_infop info = png_create_info_struct(png);
};

// Empty for any other kind of file.
std::optional<GrayImage> DecodeGrayPng(std::FILE* stream, const std::string& file, cv::Size size) {
  PngDecoder decoder;
  png_structp png = decoder.png;
  png_infop info = decoder.info;
  if (info == nullptr) throw std::bad_alloc();
  png_init_io(png, stream);
  if (!decoder.Try([&] { png_read_info(png, info); }) ||
      png_get_color_type(png, info) != PNG_COLOR_TYPE_GRAY) {
    std::fseek(stream, 0, SEEK_SET);
    return std::nullopt;
  }
  CheckImageSize(file, cv::Size(png_get_image_width(png, info), png_get_image_height(png, info)),
                 size);
  const int bits = png_get_bit_depth(png, info);
  cv::Mat pixels(size, bits == 16 ? CV_16UC1 : CV_8UC1);
  const bool is_whole = decoder.Try([&] {
    if (bits < 8) png_set_expand_gray_1_2_4_to_8(png);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    for (int passes = png_set_interlace_handling(png); passes > 0; --passes) {
      for (int y = 0; y < pixels.rows; ++y) png_read_row(png, pixels.ptr(y), nullptr);
    }
  });
  if (!is_whole) return Unreadable(file, fmt::format("cut short or damaged ({})", decoder.error));
  return GrayImage{nullptr, pixels, ""};
}

// The header of a PGM or PPM is four words, with comments between them and one blank at its end.
void SkipPnmHeader(std::FILE* stream) {
  int c = std::fgetc(stream);
  for (int word = 0; word < 4; ++word) {
    for (bool in_comment = false; c != EOF && (in_comment || c == '#' || std::isspace(c) != 0);) {
      in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
      c = std::fgetc(stream);
    }
    while (c != EOF && c != '#' && std::isspace(c) == 0) c = std::fgetc(stream);
  }
}

// stb leaves the two bytes of these samples in the file's order, and garbles their colours.
GrayImage ReadDeepPnmSamples(std::FILE* stream, const std::string& file, cv::Size size,
                             int channels) {
  cv::Mat samples(size, CV_16UC(channels));
  if (std::fread(samples.data, samples.elemSize(), samples.total(), stream) != samples.total()) {
    return Unreadable(file, "cut short");
  }
  auto* const first = samples.ptr<std::uint16_t>();
  std::transform(first, first + samples.total() * channels, first,
                 [](std::uint16_t big_endian) { return ntohs(big_endian); });
  if (channels == 1) return {nullptr, samples, ""};
  GrayImage image;
  cv::transform(samples, image.pixels, cv::Matx13f(0.299F, 0.587F, 0.114F));
  return image;
}

GrayImage DecodeWithStb(std::FILE* stream, const std::string& file, cv::Size size, bool is_pnm) {
  cv::Size found;
  int channels = 0;
  if (stbi_info_from_file(stream, &found.width, &found.height, &channels) == 0 || found.empty()) {
    return Unreadable(file, "not an image of a known type");
  }
  CheckImageSize(file, found, size);
  const bool is_deep = stbi_is_16_bit_from_file(stream) != 0;
  if (is_pnm) {
    SkipPnmHeader(stream);
    if (is_deep) return ReadDeepPnmSamples(stream, file, size, channels);
    // stb 2.27 does not notice this.
    const std::int64_t needed = std::ftell(stream) + size.area() * channels;
    std::fseek(stream, 0, SEEK_END);
    if (std::ftell(stream) < needed) return Unreadable(file, "cut short");
    std::fseek(stream, 0, SEEK_SET);
  }
  const auto load = [&](auto decode, int type) {
    void* buffer = decode(stream, &found.width, &found.height, &channels, 1);
    return buffer != nullptr ? Adopt(buffer, size, type) : Unreadable(file, "cut short or damaged");
  };
  return is_deep ? load(stbi_load_from_file_16, CV_16UC1) : load(stbi_load_from_file, CV_8UC1);
}

using Stream = std::unique_ptr<std::FILE, CloseFile>;

GrayImage DecodeStream(const Stream& stream, const std::string& file, cv::Size size) {
  if (!stream) return Unreadable(file, std::generic_category().message(errno));
  constexpr int kFirstOfPng = 0x89;
  const int first_byte = std::ungetc(std::fgetc(stream.get()), stream.get());
  if (first_byte == kFirstOfPng) {
    if (auto image = DecodeGrayPng(stream.get(), file, size)) return std::move(*image);
  }
  return DecodeWithStb(stream.get(), file, size, first_byte == 'P');
}

}  // namespace

void CheckImageSize(const std::string& name, cv::Size found, cv::Size calibrated) {
  if (found == calibrated) return;
  throw InputError("{}: the image's size is {}x{}, but the calibration is for {}x{}", name,
                   found.width, found.height, calibrated.width, calibrated.height);
}

GrayImage ReadGrayImage(const std::string& file, cv::Size size) {
  return DecodeStream(Stream(std::fopen(file.c_str(), "rb")), file, size);
}

GrayImage DecodeGrayImage(std::string_view bytes, const std::string& name, cv::Size size) {
  if (bytes.empty()) return Unreadable(name, "empty");
  return DecodeStream(Stream(fmemopen(const_cast<char*>(bytes.data()), bytes.size(), "rb")), name,
                      size);
}

}  // namespace marvio
