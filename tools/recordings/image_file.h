#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

namespace marvio {

// Writes CV_8UC1 or, in RGB order, CV_8UC3. Throws std::runtime_error.
void WritePng(const std::string& file, const cv::Mat& image);

}  // namespace marvio
