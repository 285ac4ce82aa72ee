#include "marvio/tools/output/track_painter.h"

#include <opencv2/imgproc.hpp>

namespace marvio {
namespace {

constexpr std::size_t kTrailLength = 10;
constexpr int kSubpixelBits = 4;

void DrawTrail(const std::vector<cv::Point>& trail, cv::Mat& canvas) {
  const double age = static_cast<double>(trail.size() - 1) / (kTrailLength - 1);
  const cv::Scalar colour(255 * (1 - age), 255 * age, 40);
  cv::polylines(canvas, trail, false, colour, 1, cv::LINE_AA, kSubpixelBits);
  cv::circle(canvas, trail.back(), 3 << kSubpixelBits, colour, cv::FILLED, cv::LINE_AA,
             kSubpixelBits);
}

}  // namespace

TrackPainter::TrackPainter(std::span<const RigCamera> cameras) {
  for (const RigCamera& camera : cameras) {
    whole_ |=
        panels_.emplace_back(whole_.width, 0, camera.intrinsics.width, camera.intrinsics.height);
  }
}

cv::Mat TrackPainter::Paint(const FrameResult& result, std::span<const cv::Mat> images) {
  cv::Mat canvas = cv::Mat::zeros(whole_.size(), CV_8UC3);
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (!images[i].empty()) cv::cvtColor(images[i], canvas(panels_[i]), cv::COLOR_GRAY2RGB);
  }

  auto old_trails = std::exchange(trails_, {});
  for (const FeatureObservation& observation : result.observations) {
    const CameraAndTrack key(observation.camera, observation.track);
    std::vector<cv::Point>& trail = trails_[key] = std::move(old_trails[key]);
    if (trail.size() == kTrailLength) trail.erase(trail.begin());
    const Eigen::Vector2d point = observation.pixel * (1 << kSubpixelBits);
    trail.emplace_back(cvRound(point.x()), cvRound(point.y()));
    cv::Mat panel = canvas(panels_[observation.camera]);
    DrawTrail(trail, panel);
  }

  std::string label = kHealthNames[static_cast<int>(result.health)];
  if (result.keyframe) label += ", keyframe";
  if (result.at_rest) label += ", at rest";
  cv::putText(canvas, label, {8, 20}, cv::FONT_HERSHEY_SIMPLEX, 0.6, {255, 255, 0}, 1, cv::LINE_AA);
  return canvas;
}

}  // namespace marvio
