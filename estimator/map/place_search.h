#pragma once

#include <optional>

#include "marvio/estimator/map/landmark_search.h"
#include "marvio/estimator/map/pose_fit.h"

// Recognizes a place when the pose is too far off for FindLandmarks(). It needs no vocabulary: the
// odometry's uncertainty leaves few keyframes to compare with, and descriptors are matched with
// each of those. A place must then pass three tests:
//   - The matches agree on a position and a yaw.
//   - That pose is one to which the odometry could have drifted. Buildings repeat their textures.
//   - At that pose, FindLandmarks() finds much of what the keyframe saw.
// If two different poses pass, neither is believed.

namespace marvio {

struct PlaceQuery {
  const RunKeyframe& keyframe;
  PoseBelief predicted;
  std::optional<Drift> drift;  // of that; empty if the rig may be anywhere
  int searched_keyframes = 0;  // the map's first so many
  int attempt = 0;             // where there are too many to try, each attempt takes others
};

std::optional<PoseFit> RecognizePlace(const Map& map, const PlaceQuery& query, MapImage& image);

}  // namespace marvio
