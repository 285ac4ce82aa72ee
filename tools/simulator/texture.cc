#include "marvio/tools/simulator/texture.h"

#include <opencv2/imgproc.hpp>

#include "marvio/tools/simulator/random.h"

namespace marvio {

Texture::Texture(std::uint64_t seed) {
  Random random(seed, RandomStream::kTexture);
  cv::Mat image(kSize, kSize, CV_8UC1, cv::Scalar(128));
  // Small shapes lie on large ones, and each size covers about a third of the area.
  for (int size = 256; size >= 8; size /= 2) {
    for (int i = 0; i < (kSize / size) * (kSize / size) / 3; ++i) {
      const cv::Point2d centre{random.Uniform(0, kSize), random.Uniform(0, kSize)};
      const cv::Size2d sides{size * random.Uniform(0.5, 1.5), size * random.Uniform(0.5, 1.5)};
      const cv::RotatedRect shape(centre, sides, static_cast<float>(random.Uniform(0, 180)));
      std::array<cv::Point2f, 4> corners;
      shape.points(corners.data());
      // Small shapes differ less from their ground, as on real surfaces.
      const double ground = image.at<uchar>(cvFloor(centre.y), cvFloor(centre.x));
      const double grey = std::lerp(ground, random.Uniform(15, 235), size >= 32 ? 1.0 : 0.5);
      cv::fillConvexPoly(image, std::vector<cv::Point>(corners.begin(), corners.end()), grey);
    }
  }
  cv::GaussianBlur(image, image, {5, 5}, 0);
  for (cv::Mat& level : levels_) {
    cv::copyMakeBorder(image, level, 0, 1, 0, 1, cv::BORDER_WRAP);
    cv::pyrDown(image, image);
  }
}

}  // namespace marvio
