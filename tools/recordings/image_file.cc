#include "marvio/tools/recordings/image_file.h"

#include <fmt/core.h>
#include <png.h>

#include <stdexcept>

namespace marvio {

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
