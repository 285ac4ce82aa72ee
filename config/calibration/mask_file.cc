#include "marvio/config/calibration/mask_file.h"

#include <opencv2/core.hpp>

#include "marvio/config/gray_image.h"
#include "marvio/config/input_error.h"

namespace marvio {
namespace {

double NonzeroShare(const cv::Mat& image) {
  return cv::countNonZero(image) / std::max(1.0, 1.0 * image.total());
}

// A mask hides parts of the vehicle and the rim of the lens, which reach in from the edges. One
// that would hide most of the image, and nearly all of its middle, was drawn the other way round.
bool SeemsToHideWhite(const cv::Mat& is_white) {
  const cv::Rect middle(is_white.cols / 4, is_white.rows / 4, is_white.cols / 2, is_white.rows / 2);
  return NonzeroShare(is_white) < 0.5 && NonzeroShare(is_white(middle)) < 0.1;
}

}  // namespace

cv::Mat LoadMask(const CalibratedCamera& camera, std::vector<std::string>& notes) {
  const CameraIntrinsics& lens = camera.camera.intrinsics;
  const std::string file = camera.mask_file.string();
  const GrayImage image = ReadGrayImage(file, {lens.width, lens.height});
  if (image.pixels.empty()) throw InputError("cannot read the mask {}", image.fault);
  // A JPEG's black is not quite zero, and the white of a saved array may be 1.
  cv::Mat is_white = image.pixels > cv::norm(image.pixels, cv::NORM_INF) / 2;
  if (camera.mask_hides == MaskColor::kBlack) return is_white;
  if (camera.mask_hides == MaskColor::kWhite) return ~is_white;

  const double white_percent = 100 * NonzeroShare(is_white);
  if (SeemsToHideWhite(is_white)) {
    notes.push_back(fmt::format(
        "{}: this mask is taken to hide its white {:.0f}%, as OpenVINS's do; to track only there, "
        "add 'mask_hides: black' beside 'mask'",
        file, white_percent));
    return ~is_white;
  }
  if (white_percent < 50) {
    notes.push_back(fmt::format(
        "{}: this mask leaves only its white {:.0f}% of the image; if it is to hide that, as "
        "OpenVINS's do, add 'mask_hides: white' beside 'mask'",
        file, white_percent));
  }
  return is_white;
}

}  // namespace marvio
