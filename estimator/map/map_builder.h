#pragma once

#include <map>

#include "marvio/estimator/map/odometry_chain.h"

namespace marvio {

struct MapImage;

// Chooses the keyframes that enter the map, gives them landmarks, and solves the map now and then.
class MapBuilder {
 public:
  void Add(const RecoveredFactors& factors) { chain_.Add(factors); }

  // For each keyframe that leaves the window, in their order. `calibration` is the latest.
  void Offer(const RunKeyframe& keyframe, const CalibrationStates& calibration, Map& map);

 private:
  void Insert(const RunKeyframe& keyframe, MapKeyframe entry, const CalibrationStates& calibration,
              Map& map);
  void AddTracks(const RunKeyframe& keyframe, const MapImage& image, Map& map);

  OdometryChain chain_;
  std::map<TrackId, int> landmark_of_track_;
  bool needs_tie_ = false;  // the last keyframe has found no older landmarks
  // Both count observations.
  double observations_ = 0;
  double credit_ = 0;
};

}  // namespace marvio
