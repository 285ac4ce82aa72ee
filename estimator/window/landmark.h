#pragma once

#include <vector>

#include "marvio/estimator/window/frame.h"
#include "marvio/factors/vision/projection.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

using LandmarkId = std::int64_t;

inline constexpr double kNearestDepth = 0.05;  // m; no landmark is nearer

// A FeatureObservation as the back end keeps it. Lists of one frame's are sorted by track, then
// camera.
struct Observation {
  TrackId track = 0;
  FrameId frame = 0;
  int camera = 0;
  PixelMeasurement measured;
  // The unit direction of that pixel in the camera's axes, through the lens as it was known then.
  // It serves for first guesses, and never for a residual.
  Eigen::Vector3d direction = Eigen::Vector3d::UnitZ();
};

// A point of the scene, and the observations of it that are not in the prior.
struct Landmark {
  // Whether it constrains anything: a lone observation only places the landmark.
  [[nodiscard]] bool Counts() const { return in_prior || observations.size() > 1; }
  [[nodiscard]] bool SeenBy(FrameId newest) const {
    return !observations.empty() && observations.back().frame == newest;
  }
  [[nodiscard]] bool SeenSince(FrameId frame) const {
    return !observations.empty() && observations.back().frame >= frame;
  }
  // Whether the last frame that sees it does so in both cameras.
  [[nodiscard]] bool EndsInMatch() const {
    return observations.size() > 1 && observations.end()[-2].frame == observations.back().frame;
  }
  // The first of that frame's observations. A stereo match may count for too little to tell much.
  [[nodiscard]] const Observation& LastLead() const {
    return observations.end()[EndsInMatch() ? -2 : -1];
  }
  [[nodiscard]] double inverse_depth() const { return block.data()[2]; }
  [[nodiscard]] LandmarkPoint Point() const { return {chart, block.data()}; }
  // With the present inverse distance from `eye` held for the shutter, wherever the value moves.
  [[nodiscard]] LandmarkPoint PointFrom(const Eigen::Vector3d& eye) const {
    return {chart, block.data(), chart.InverseDistance(block.data(), eye)};
  }

  TrackId track = 0;
  Block block;
  LandmarkChart chart;
  std::vector<Observation> observations;  // oldest first
  double inverse_depth_sigma = 0;         // as far as those observations tell
  double depth_prior_share = 1;           // how much of an InverseDepthPrior's weight it takes
  bool has_depth = false;                 // the baseline is long enough to measure it
  bool in_prior = false;
  bool rejected = false;   // it proved wrong, so further observations of its track start anew
  bool reported = false;   // as a MapPoint; a rebuilt prior marginalizes it again
  int stereo_matches = 0;  // so far, those in the prior included
  int strikes = 0;         // solves in a row that found an outlier among its observations
};

}  // namespace marvio
