#include "marvio/tools/recordings/track_stream.h"

#include <Eigen/Geometry>
#include <algorithm>

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

// Front ends differ on whether 0 is the first pixel's centre or its edge, and some count from 1.
bool IsInImage(const Eigen::Vector2d& pixel, const CameraIntrinsics& lens) {
  return pixel.minCoeff() > -1 && pixel.x() <= lens.width && pixel.y() <= lens.height;
}

bool IsUnderMask(const Eigen::Vector2d& pixel, const cv::Mat& mask) {
  return !mask.empty() &&
         mask.at<std::uint8_t>(std::clamp(cvRound(pixel.y()), 0, mask.rows - 1),
                               std::clamp(cvRound(pixel.x()), 0, mask.cols - 1)) == 0;
}

// A tracker may follow a few features over the edge. Many out there are in other coordinates.
void CheckTracksFitImage(const CameraTracks& tracks, const CameraIntrinsics& lens) {
  constexpr double kMostOutside = 0.02;
  constexpr double kLargestNormalized = 10;  // 84 degrees off the axis
  Eigen::AlignedBox2d box;
  double count = 0;
  double outside = 0;
  for (const TrackShot& shot : tracks.shots) {
    for (const TrackPoint& point : shot.points) {
      box.extend(point.pixel);
      ++count;
      outside += IsInImage(point.pixel, lens) ? 0 : 1;
    }
  }
  const bool seems_normalized = box.max().maxCoeff() < kLargestNormalized;
  if (!seems_normalized && outside <= kMostOutside * count) return;
  throw InputError(
      "{}: u runs from {:.4g} to {:.4g} and v from {:.4g} to {:.4g}, but the calibration is for "
      "{}x{}; give {}",
      tracks.file, box.min().x(), box.max().x(), box.min().y(), box.max().y(), lens.width,
      lens.height,
      seems_normalized ? "pixels, not normalized coordinates"
                       : "pixels of the image as recorded, u to the right and v down");
}

}  // namespace

TrackStream::TrackStream(std::span<const FrameEntry> frames, std::span<const CameraTracks> tracks,
                         const Calibration& calibration)
    : frames_(frames), tracks_(tracks), cameras_(calibration.cameras) {
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    CheckTracksFitImage(tracks[i], cameras_[i].intrinsics);
  }
}

FrameContent TrackStream::Next() {
  const FrameEntry& frame = frames_.front();
  frames_ = frames_.subspan(1);
  FrameFeatures features;
  for (int i = 0; i < std::ssize(tracks_); ++i) {
    const std::optional<std::size_t> shot = frame.shots[i];
    if (!shot) continue;
    for (const auto& [track, pixel] : tracks_[i].shots[*shot].points) {
      if (IsInImage(pixel, cameras_[i].intrinsics) && !IsUnderMask(pixel, cameras_[i].mask)) {
        features.push_back({track, i, pixel});
      }
    }
  }
  std::ranges::stable_sort(features, {}, &FeatureObservation::track);
  return features;
}

}  // namespace marvio
