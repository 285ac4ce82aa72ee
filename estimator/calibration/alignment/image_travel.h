#pragma once

#include <optional>
#include <vector>

#include "marvio/estimator/calibration/alignment/image_turn.h"

namespace marvio {

// How a camera travelled over a stretch, according to its tracks and a known turn.
struct ImageTravel {
  // A track's inverse distance at both ends, times the length travelled.
  struct Nearness {
    TrackId id = 0;
    double before = 0;
    double after = 0;
  };

  // A unit vector in the camera's axes at the end.
  Eigen::Vector3d direction = Eigen::Vector3d::UnitZ();
  std::vector<Nearness> points;  // sorted by id; only those with parallax to measure
};

// Empty if there is too little parallax to tell, or if the tracks contradict the turn. `pixel` is
// in radians.
std::optional<ImageTravel> MeasureTravel(const Stretch& stretch,
                                         const Eigen::Quaterniond& before_from_after, double pixel);

// How many times as far `next` went as `first`, which ends where it begins. Empty if they share
// too few points.
std::optional<double> TravelRatio(const ImageTravel& first, const ImageTravel& next);

// A unit vector along the line of travel that goes with this turn, whichever the stretch has.
Eigen::Vector3d LineOfTravel(const Stretch& stretch, const Eigen::Quaterniond& before_from_after,
                             double pixel);

}  // namespace marvio
