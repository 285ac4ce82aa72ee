#include "marvio/frontend/places/stored_patch.h"

namespace marvio {

std::optional<StoredPatch> StoredPatch::Cut(const cv::Mat& image, const Eigen::Vector2f& centre) {
  const Eigen::Vector2f corner = (centre.array() - (kSide - 2) / 2.0F).round();
  const cv::Rect area(static_cast<int>(corner.x()), static_cast<int>(corner.y()), kSide, kSide);
  if ((area & cv::Rect({}, image.size())) != area) return std::nullopt;
  StoredPatch patch{.centre = centre - corner};
  image(area).copyTo(cv::Mat(kSide, kSide, CV_8UC1, patch.pixels.data()));
  return patch;
}

std::optional<PatchTemplate> StoredPatch::ToTemplate() const {
  const cv::Mat image(kSide, kSide, CV_8UC1, const_cast<std::uint8_t*>(pixels.data()));
  return PatchTemplate::Cut(image, centre);
}

}  // namespace marvio
