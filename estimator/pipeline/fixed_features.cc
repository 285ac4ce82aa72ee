#include "marvio/estimator/pipeline/fixed_features.h"

#include <algorithm>
#include <utility>

namespace marvio {
namespace {

// A feature stays while it is within a radius of this many sigmas of the pixel noise, or a pixel.
constexpr double kStaySigmas = 3.5;
// In such radii: how far a suspect must move to be cleared, and how far a swerve must have moved
// the scene. If no feature moves, the gyroscope may be the one that errs, so it takes more.
constexpr double kClearingMove = 2;
constexpr double kTellingSwerve = 4;
constexpr double kTellingSwerveAlone = 8;

constexpr double kShortestStay = 0.24;  // s; travel can cancel a turn for a moment
constexpr double kSwerveMemory = 3;     // s
constexpr double kLongestImuGap = 0.1;  // s
constexpr double kTrackMemory = 1;      // s
constexpr double kPlaceMemory = 60;     // s
constexpr int kCellsAcross = 20;
constexpr double kFewestFixed = 4;
constexpr double kLeastFixedShare = 0.04;
constexpr int kFewestMoving = 8;
constexpr double kLeastMovingShare = 0.1;
constexpr int kFewestBesideFixed = 30;

}  // namespace

FixedFeatures::FixedFeatures(int index, const RigCamera& camera)
    : index_(index),
      lens_(MakeCamera(camera.intrinsics)),
      camera_from_imu_(camera.imu_from_camera.linear().transpose()),
      suspect_until_(Eigen::ArrayXXd::Zero(kCellsAcross, kCellsAcross)) {}

void FixedFeatures::Advance(std::span<const ImuStep> steps) {
  Eigen::Vector3d angle = attitudes_.empty() ? Eigen::Vector3d::Zero() : attitudes_.back().angle;
  if (steps.empty()) attitudes_.clear();
  for (const ImuStep& step : steps) {
    now_ += ToSeconds(step.duration);
    angle += ToSeconds(step.duration) * step.gyro;
    if (ToSeconds(step.sample_spacing) > kLongestImuGap) attitudes_.clear();
  }
  attitudes_.push_back({now_, angle});
  while (now_ - attitudes_.front().time > kSwerveMemory) attitudes_.pop_front();
  std::erase_if(tracks_, [&](const Track& each) { return now_ - each.last_seen > kTrackMemory; });
}

FixedFeatures::Verdict FixedFeatures::Judge(std::span<const FeatureObservation> observations,
                                            double pixel_noise) {
  const double radius = std::max(kStaySigmas * pixel_noise, 1.0);
  if (std::ranges::count(observations, index_, &FeatureObservation::camera) == 0) return {};
  for (const FeatureObservation& each : observations) {
    if (each.camera == index_) Follow(each, radius);
  }
  if (!SceneMoves()) scene_moves_since_ = now_;
  Verdict verdict;
  // No part of the recent time swerves over twice as far as the whole.
  if (2 * Swerve(0, now_).norm() * lens_->FocalLength() > kTellingSwerve * radius) {
    FindFixed(radius, verdict);
  }
  const auto free = std::ranges::count_if(tracks_, [&](const Track& track) {
    return track.last_seen == now_ && track.status == Status::kFree;
  });
  // What little seems to move among so much that is fixed is mostly a blend of the two.
  verdict.is_blind =
      free < kFewestBesideFixed && 2 * (suspect_until_ > now_).count() > suspect_until_.size();
  for (const Track& track : tracks_) {
    if (track.last_seen == now_ && (verdict.is_blind || track.status != Status::kFree)) {
      verdict.withheld.push_back(track.id);
    }
  }
  return verdict;
}

void FixedFeatures::Follow(const FeatureObservation& observation, double radius) {
  const Eigen::Vector2d& pixel = observation.pixel;
  const auto track = std::ranges::lower_bound(tracks_, observation.track, {}, &Track::id);
  if (track == tracks_.end() || track->id != observation.track) {
    const Status status = IsNearFixed(pixel) ? Status::kSuspect : Status::kFree;
    tracks_.insert(track, {observation.track, status, pixel, 1, now_, now_});
    return;
  }
  track->last_seen = now_;
  const double distance = (pixel - track->spot).norm();
  if (distance < radius) {
    track->spot += (pixel - track->spot) / ++track->frames;
  } else if (track->status == Status::kFree || distance > kClearingMove * radius) {
    *track = {track->id, Status::kFree, pixel, 1, now_, now_, true};
  }
}

// Travel now and then holds a few points of the scene on their pixels, but hardly ever many.
void FixedFeatures::FindFixed(double radius, Verdict& verdict) {
  std::vector<std::pair<Track*, Status>> findings;
  for (Track& track : tracks_) {
    const Status status = track.last_seen == now_ ? Examine(track, radius) : track.status;
    if (status != track.status) findings.emplace_back(&track, status);
  }
  const auto seen = static_cast<double>(std::ranges::count(tracks_, now_, &Track::last_seen));
  const bool are_few =
      static_cast<double>(findings.size()) < std::max(kFewestFixed, kLeastFixedShare * seen);
  for (const auto& [track, status] : findings) {
    if (are_few && !IsNearFixed(track->spot)) continue;
    track->status = status;
    verdict.found.push_back(track->id);
    if (status == Status::kFixedBesideScene) verdict.beside_scene.push_back(track->id);
    Remember(track->spot);
  }
}

FixedFeatures::Status FixedFeatures::Examine(const Track& track, double radius) const {
  const double begin = std::max(track.still_since, attitudes_.front().time);
  if (track.status == Status::kFixedBesideScene || now_ - begin < kShortestStay) {
    return track.status;
  }
  const auto is_moved = [&](double from, double to, double radii) {
    const Eigen::Vector3d swerve = camera_from_imu_ * Swerve(from, to);
    const double angle = radii * radius / lens_->FocalLength();
    if (swerve.norm() < angle) return false;
    const std::optional<Eigen::Vector3d> bearing = lens_->Unproject(track.spot);
    return bearing && swerve.cross(*bearing).norm() > angle;
  };
  const double beside_scene = std::max(begin, scene_moves_since_);
  if (now_ - beside_scene >= kShortestStay && is_moved(beside_scene, now_, kTellingSwerve)) {
    return Status::kFixedBesideScene;
  }
  const double middle = (begin + now_) / 2;  // a knock on the gyroscope swerves only one half
  const bool is_fixed =
      is_moved(begin, middle, kTellingSwerveAlone) && is_moved(middle, now_, kTellingSwerveAlone);
  return is_fixed ? Status::kFixed : track.status;
}

// The angle's largest departure from the straight line between two times.
Eigen::Vector3d FixedFeatures::Swerve(double begin, double end) const {
  const auto first = std::ranges::lower_bound(attitudes_, begin, {}, &Attitude::time);
  const auto last = std::ranges::upper_bound(attitudes_, end, {}, &Attitude::time);
  Eigen::Vector3d largest = Eigen::Vector3d::Zero();
  if (last - first < 3) return largest;
  const Eigen::Vector3d rate = (last[-1].angle - first->angle) / (last[-1].time - first->time);
  for (auto each = first; each != last; ++each) {
    const Eigen::Vector3d swerve = each->angle - first->angle - (each->time - first->time) * rate;
    if (swerve.squaredNorm() > largest.squaredNorm()) largest = swerve;
  }
  return largest;
}

bool FixedFeatures::SceneMoves() const {
  int seen = 0;
  int moving = 0;
  for (const Track& track : tracks_) {
    if (now_ - track.last_seen > kShortestStay) continue;
    ++seen;
    moving += track.has_moved && now_ - track.still_since <= kShortestStay ? 1 : 0;
  }
  return moving >= kFewestMoving && moving >= kLeastMovingShare * seen;
}

Eigen::Array2i FixedFeatures::CellOf(const Eigen::Vector2d& pixel) const {
  const Eigen::Array2d size(lens_->intrinsics().width, lens_->intrinsics().height);
  return (kCellsAcross * pixel.array() / size).max(0).min(kCellsAcross - 1).cast<int>();
}

void FixedFeatures::Remember(const Eigen::Vector2d& pixel) {
  const Eigen::Array2i first = (CellOf(pixel) - 1).max(0);
  const Eigen::Array2i count = (CellOf(pixel) + 2).min(kCellsAcross) - first;
  suspect_until_.block(first.x(), first.y(), count.x(), count.y()) = now_ + kPlaceMemory;
}

bool FixedFeatures::IsNearFixed(const Eigen::Vector2d& pixel) const {
  const Eigen::Array2i cell = CellOf(pixel);
  return suspect_until_(cell.x(), cell.y()) > now_;
}

}  // namespace marvio
