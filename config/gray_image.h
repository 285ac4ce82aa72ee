#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

namespace marvio {

// The pixels stay in the buffer that the decoder filled.
struct GrayImage {
  struct Free {
    void operator()(std::uint8_t* buffer) const { std::free(buffer); }
  };

  std::unique_ptr<std::uint8_t, Free> buffer;  // null if `pixels` owns its memory
  cv::Mat pixels;                              // empty if the file could not be read
  std::string fault;                           // why not
};

// Reads PNG, JPEG or binary PGM, grey or colour. The pixels have the values that the file stores,
// with no gamma curve applied: CV_16UC1 from a file of 16 bits, and otherwise CV_8UC1. A missing or
// damaged file gives a fault. One of another size than `size` throws InputError.
GrayImage ReadGrayImage(const std::string& file, cv::Size size);
// The same, of a file's content. `name` stands for the file in messages.
GrayImage DecodeGrayImage(std::string_view bytes, const std::string& name, cv::Size size);

// Throws InputError if the two differ.
void CheckImageSize(const std::string& name, cv::Size found, cv::Size calibrated);

}  // namespace marvio
