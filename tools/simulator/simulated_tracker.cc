#include "marvio/tools/simulator/simulated_tracker.h"

#include <algorithm>
#include <cmath>

namespace marvio {
namespace {

constexpr double kUntrackedBorder = 8;  // px; a tracker's patch must fit in the image
constexpr double kCellsPerFeature = 1.5;
constexpr double kRowPrecision = 1e-4;  // px
constexpr int kMaxRowGuesses = 30;

bool IsTrackable(const RigCamera& camera, const Eigen::Vector2d& pixel) {
  const Eigen::Array2d last(camera.intrinsics.width - 1, camera.intrinsics.height - 1);
  if (pixel.array().min(last - pixel.array()).minCoeff() < kUntrackedBorder) return false;
  return camera.mask.empty() || camera.mask.at<uchar>(cvRound(pixel.y()), cvRound(pixel.x())) != 0;
}

// The object never leaves the image, so its tracks outlive the rest and would crowd them out.
bool ObjectIsFull(const std::vector<SimulatedTrack>& tracks, int limit) {
  const auto is_on_object = [](const SimulatedTrack& track) { return track.on_object.has_value(); };
  return 4 * std::ranges::count_if(tracks, is_on_object) >= limit;
}

}  // namespace

SimulatedTracker::SimulatedTracker(const SimulationOptions& options)
    : options_(options),
      scene_(BuildScene(options)),
      track_random_(options.seed, RandomStream::kTracks),
      pixel_random_(options.seed, RandomStream::kPixelNoise) {
  for (const RigCamera& camera : options.calibration.cameras) {
    cameras_.push_back(MakeCamera(camera.intrinsics));
  }
  const CameraIntrinsics& first = cameras_.at(0)->intrinsics();
  cell_size_ = std::sqrt(first.width * first.height / (kCellsPerFeature * options.max_features));
  grid_columns_ = cvCeil(first.width / cell_size_);
  occupied_.resize(grid_columns_ * cvCeil(first.height / cell_size_));
}

std::vector<FeatureObservation> SimulatedTracker::Observe(const Exposure& exposure) {
  const std::size_t limit = options_.FeatureLimit(exposure.middle.seconds);
  occupied_.assign(occupied_.size(), false);
  observations_.clear();
  std::size_t kept = 0;
  for (SimulatedTrack& track : tracks_) {
    if (kept < limit && !track_random_.Chance(options_.track_loss) && Follow(track, exposure)) {
      tracks_[kept++] = track;
    }
  }
  tracks_.resize(kept);
  StartTracks(exposure, limit);
  return observations_;
}

bool SimulatedTracker::Follow(SimulatedTrack& track, const Exposure& exposure) {
  if (track.on_object) {
    if (!exposure.middle.object) return false;
    track.position = exposure.middle.object->world_from_object * *track.on_object;
  }
  for (int camera = 0; camera < std::ssize(cameras_); ++camera) {
    const std::optional<Eigen::Vector2d> pixel = VisiblePixel(track, exposure, camera);
    if (!pixel) return camera > 0;
    if (camera == 0) occupied_[CellOf(*pixel)] = true;
    observations_.push_back({.track = track.id,
                             .camera = camera,
                             .pixel = *pixel + options_.pixel_noise * pixel_random_.Normal<2>()});
  }
  return true;
}

void SimulatedTracker::StartTracks(const Exposure& exposure, std::size_t limit) {
  const CameraIntrinsics& image = cameras_[0]->intrinsics();
  // Bounded, since a mask may leave no room for the rest.
  for (std::size_t attempt = 0; attempt < 10 * limit && tracks_.size() < limit; ++attempt) {
    const Eigen::Vector2d pixel{track_random_.Uniform(0, image.width - 1),
                                track_random_.Uniform(0, image.height - 1)};
    if (!occupied_[CellOf(pixel)]) StartTrack(exposure, pixel);
  }
}

void SimulatedTracker::StartTrack(const Exposure& exposure, const Eigen::Vector2d& pixel) {
  const Snapshot& snapshot = exposure.middle;
  const std::optional<Eigen::Vector3d> direction = cameras_[0]->Unproject(pixel);
  if (!direction) return;
  const Eigen::Isometry3d& world_from_camera = snapshot.world_from_camera[0];
  const Ray ray{world_from_camera.translation(), world_from_camera.linear() * *direction};
  double distance = RayHit().distance;
  for (const Eigen::AlignedBox3d& box : scene_.boxes) {
    distance = std::min(distance, Intersect(ray, box).distance);
  }
  // It is infinite if a custom motion has left the room.
  if (distance < scene_.nearest || distance > scene_.farthest) return;

  SimulatedTrack track{next_id_, ray.At(distance), std::nullopt};
  if (snapshot.object) {
    const Ray local = snapshot.object->InOwnFrame(ray);
    const RayHit hit = Intersect(local, snapshot.object->shape);
    if (hit.distance < distance) track.on_object = local.At(hit.distance);
  }
  if (track.on_object && ObjectIsFull(tracks_, options_.FeatureLimit(snapshot.seconds))) return;
  if (Follow(track, exposure)) {
    tracks_.push_back(track);
    ++next_id_;
  }
}

// With a rolling shutter, a point's row decides when it is seen, and that in turn decides its row.
// The guesses settle for any point that moves slower than the shutter sweeps; others are not seen.
std::optional<Eigen::Vector2d> SimulatedTracker::VisiblePixel(const SimulatedTrack& track,
                                                              const Exposure& exposure,
                                                              int camera) const {
  const RigCamera& mounted = options_.calibration.cameras[camera];
  std::optional<Eigen::Vector2d> pixel = PixelAt(track, exposure.middle, camera);
  bool settled = !exposure.at_row;
  for (int guess = 0; pixel && !settled && guess < kMaxRowGuesses; ++guess) {
    const double row = std::clamp<double>(pixel->y(), 0, mounted.intrinsics.height - 1);
    pixel = PixelAt(track, exposure.at_row(camera, row), camera);
    settled = pixel && std::abs(pixel->y() - row) < kRowPrecision;
  }
  return settled && pixel && IsTrackable(mounted, *pixel) ? pixel : std::nullopt;
}

std::optional<Eigen::Vector2d> SimulatedTracker::PixelAt(const SimulatedTrack& track,
                                                         const Snapshot& snapshot,
                                                         int camera) const {
  const Eigen::Isometry3d& world_from_camera = snapshot.world_from_camera[camera];
  const Eigen::Vector3d position = track.on_object && snapshot.object
                                       ? snapshot.object->world_from_object * *track.on_object
                                       : track.position;
  const Ray ray{world_from_camera.translation(), position - world_from_camera.translation()};
  if (snapshot.object && !track.on_object &&
      Intersect(snapshot.object->InOwnFrame(ray), snapshot.object->shape).distance < 1) {
    return std::nullopt;
  }
  return cameras_[camera]->Project(world_from_camera.linear().transpose() * ray.direction, nullptr);
}

int SimulatedTracker::CellOf(const Eigen::Vector2d& pixel) const {
  return cvFloor(pixel.y() / cell_size_) * grid_columns_ + cvFloor(pixel.x() / cell_size_);
}

}  // namespace marvio
