#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>

namespace marvio {

// The pixels stay in the buffer that the decoder filled.
struct GrayImage {
  struct Free {
    void operator()(std::uint8_t* buffer) const { std::free(buffer); }
  };

  std::unique_ptr<std::uint8_t, Free> buffer;
  cv::Mat pixels;     // CV_8UC1, a view of `buffer`; empty if the file could not be read
  std::string fault;  // why not
};

// Reads PNG (8 or 16 bits), JPEG or binary PGM, grey or colour. A missing or damaged file gives a
// fault. One of another size than `size` throws InputError.
GrayImage ReadGrayImage(const std::string& file, cv::Size size);

// Whether decoding the file costs much more than copying it.
bool IsCompressedImage(const std::string& file);

// Writes CV_8UC1 or, in RGB order, CV_8UC3. Throws std::runtime_error.
void WritePng(const std::string& file, const cv::Mat& image);

}  // namespace marvio
