#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "marvio/factors/imu/preintegration.h"
#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// Finds the features of one camera that are fixed in its image: a part of the vehicle, dirt on the
// lens, a projector's dots.
//
// Such a feature stays on its pixel while the camera *swerves*: while the gyroscope's angle departs
// from that of any steady turn. A swerve moves every point of the scene, however distant, and no
// bias can fake one. Where a fixed feature was found, new ones are suspect until they move.
class FixedFeatures {
 public:
  FixedFeatures(int index, const RigCamera& camera);

  // Call it for each frame, with the IMU's steps since the frame before.
  void Advance(std::span<const ImuStep> steps);

  // Each list is sorted.
  struct Verdict {
    std::vector<TrackId> withheld;      // fixed or suspect
    std::vector<TrackId> found;         // fixed, as is known from this frame on
    std::vector<TrackId> beside_scene;  // the same while others move, which leaves no doubt
    bool is_blind = false;  // fixed features are all over the image, and little else is seen
  };

  // Judges this camera's observations of that frame. It may be called again with more of them.
  Verdict Judge(std::span<const FeatureObservation> observations, double pixel_noise);

 private:
  enum class Status : std::uint8_t { kFree, kSuspect, kFixed, kFixedBesideScene };

  struct Track {
    TrackId id = 0;
    Status status = Status::kFree;
    Eigen::Vector2d spot;  // the mean of its pixels since it last moved
    int frames = 1;        // in that mean
    double still_since = 0;
    double last_seen = 0;
    bool has_moved = false;
  };

  struct Attitude {
    double time = 0;
    Eigen::Vector3d angle = Eigen::Vector3d::Zero();  // the integral of the readings
  };

  void Follow(const FeatureObservation& observation, double radius);
  void FindFixed(double radius, Verdict& verdict);
  [[nodiscard]] Status Examine(const Track& track, double radius) const;
  [[nodiscard]] Eigen::Vector3d Swerve(double begin, double end) const;
  [[nodiscard]] bool SceneMoves() const;
  [[nodiscard]] Eigen::Array2i CellOf(const Eigen::Vector2d& pixel) const;
  void Remember(const Eigen::Vector2d& pixel);
  [[nodiscard]] bool IsNearFixed(const Eigen::Vector2d& pixel) const;

  int index_;
  std::unique_ptr<Camera> lens_;
  Eigen::Matrix3d camera_from_imu_;
  double now_ = 0;                  // s
  std::deque<Attitude> attitudes_;  // of the recent frames
  std::vector<Track> tracks_;       // by id
  Eigen::ArrayXXd suspect_until_;   // for each cell of a coarse grid on the image
  double scene_moves_since_ = 0;
};

}  // namespace marvio
