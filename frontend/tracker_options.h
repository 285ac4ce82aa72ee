#pragma once

namespace marvio {

struct TrackerOptions {
  int max_features = 200;
  double epipolar_tolerance = 1;
  double max_lost_time = 0.4;
  double stereo_tolerance = 2.5;
  double stereo_min_distance = 0.4;
  int stereo_rematches = 90;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("max_features", max_features, 20, 2000, "", "Features tracked at once.");
    visit.Number("epipolar_tolerance", epipolar_tolerance, 0.1, 100.0, "px",
                 "How far a feature may stray from its epipolar line between keyframes.");
    visit.Number("max_lost_time", max_lost_time, 0.0, 10.0, "s",
                 "How long a lost feature is looked for.");
    visit.Number("stereo_tolerance", stereo_tolerance, 0.1, 100.0, "px",
                 "How far a stereo match may lie from its epipolar line.");
    visit.Number("stereo_min_distance", stereo_min_distance, 0.01, 100.0, "m",
                 "Least distance at which a new stereo match is looked for.");
    visit.Number("stereo_rematches", stereo_rematches, 20, 2000, "",
                 "Features with a stereo match that are matched again at a keyframe, in turn.");
  }
};

}  // namespace marvio
