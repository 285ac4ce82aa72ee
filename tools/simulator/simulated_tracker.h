#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "marvio/frontend/feature_observation.h"
#include "marvio/tools/simulator/random.h"
#include "marvio/tools/simulator/scene.h"

namespace marvio {

struct SimulatedTrack {
  TrackId id = 0;
  Eigen::Vector3d position = Eigen::Vector3d::Zero();  // in the world, at this frame
  std::optional<Eigen::Vector3d> on_object;            // its place on the moving object
};

// Feature observations as a front end would give them, without images. A track starts on the
// scene's surface behind an empty part of the first camera's image, and ends when it leaves that
// image, goes behind the moving object or is lost by chance. Ended tracks are forgotten.
class SimulatedTracker {
 public:
  explicit SimulatedTracker(const SimulationOptions& options);

  // Sorted by track, then camera.
  std::vector<FeatureObservation> Observe(const Exposure& exposure);

  // Those of the last frame, sorted by id.
  [[nodiscard]] const std::vector<SimulatedTrack>& tracks() const { return tracks_; }

 private:
  // False if the track ends here.
  bool Follow(SimulatedTrack& track, const Exposure& exposure);
  void StartTracks(const Exposure& exposure, std::size_t limit);
  void StartTrack(const Exposure& exposure, const Eigen::Vector2d& pixel);
  [[nodiscard]] std::optional<Eigen::Vector2d> VisiblePixel(const SimulatedTrack& track,
                                                            const Exposure& exposure,
                                                            int camera) const;
  // Where a global shutter would show the track, inside the image or not.
  [[nodiscard]] std::optional<Eigen::Vector2d> PixelAt(const SimulatedTrack& track,
                                                       const Snapshot& snapshot, int camera) const;
  [[nodiscard]] int CellOf(const Eigen::Vector2d& pixel) const;

  SimulationOptions options_;
  Scene scene_;
  std::vector<std::unique_ptr<Camera>> cameras_;
  Random track_random_;
  Random pixel_random_;

  // A grid over the first image, with somewhat more cells than features.
  double cell_size_;
  int grid_columns_;
  std::vector<bool> occupied_;

  TrackId next_id_ = 0;
  std::vector<SimulatedTrack> tracks_;
  std::vector<FeatureObservation> observations_;
};

}  // namespace marvio
