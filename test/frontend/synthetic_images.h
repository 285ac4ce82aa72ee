#pragma once

#include <Eigen/Core>
#include <opencv2/imgproc.hpp>

namespace marvio {

// Overlapping rectangles and discs of all sizes, as through a good lens.
inline cv::Mat ShapesImage(cv::Size size, int seed) {
  cv::RNG random(seed);
  cv::Mat image(size, CV_8UC1, cv::Scalar(128));
  for (int i = 0; i < size.area() / 150; ++i) {
    const cv::Point corner{random.uniform(-20, size.width), random.uniform(-20, size.height)};
    const int largest = i % 16 == 0 ? 70 : 24;
    const cv::Size extent{random.uniform(5, largest), random.uniform(5, largest)};
    const cv::Scalar grey(random.uniform(30, 200));
    if (i % 3 == 0) {
      cv::circle(image, corner, extent.width / 2, grey, cv::FILLED, cv::LINE_AA);
    } else {
      cv::rectangle(image, {corner, extent}, grey, cv::FILLED);
    }
  }
  cv::GaussianBlur(image, image, {}, 0.8);
  return image;
}

inline cv::Mat WithNoise(const cv::Mat& image, double sigma, int seed) {
  cv::Mat noise(image.size(), CV_32FC1);
  cv::RNG(seed).fill(noise, cv::RNG::NORMAL, 0, sigma);
  cv::Mat noisy;
  cv::add(image, noise, noisy, cv::noArray(), CV_8U);
  return noisy;
}

// Moves the pixel x to shape * x + shift.
inline cv::Mat Warped(const cv::Mat& image, const Eigen::Matrix2f& shape,
                      const Eigen::Vector2f& shift) {
  const cv::Matx23f map(shape(0, 0), shape(0, 1), shift.x(), shape(1, 0), shape(1, 1), shift.y());
  cv::Mat warped;
  cv::warpAffine(image, warped, map, image.size(), cv::INTER_LINEAR, cv::BORDER_REFLECT);
  return warped;
}

}  // namespace marvio
