#include "marvio/estimator/window/track_drift.h"

namespace marvio {
namespace {

// A feature's error is a random walk in how much the view of it has changed. This is its variance
// for each radian of such change, in units of SensorNoise::drift.
constexpr double kDriftPerRadian = 120;
// The n-th stereo match of a track has 1 + n times this, times the persistence, of the first's
// sigma.
constexpr double kMatchDiscount = 8;

Eigen::Vector3d WorldRay(const Window& window, const Observation& observation) {
  return RotationOf(window.FrameOf(observation.frame).pose.data()) *
         (RotationOf(window.calibration().extrinsics(observation.camera)) * observation.direction);
}

// Since the landmark's first observation: the parallax, plus the logarithm of how much nearer or
// further it has come.
double ChangeOfView(const Window& window, const Landmark& landmark, const Observation& newest) {
  const Eigen::Vector3d first = landmark.in_prior ? landmark.chart.axes.col(2).eval()
                                                  : WorldRay(window, landmark.observations.front());
  const double parallax = (WorldRay(window, newest) - first).norm();
  if (!landmark.has_depth) return parallax;
  const Eigen::Vector3d eye = PositionOf(window.frames().back().pose.data());
  return parallax + std::abs(std::log(landmark.chart.Ray(landmark.block.data(), eye).norm()));
}

}  // namespace

void DiscountLastingErrors(const Window& window, Landmark& landmark) {
  const double change = ChangeOfView(window, landmark, landmark.LastLead());
  Eigen::Matrix2d& weight = landmark.observations.back().measured.weight;
  const double precision = weight.squaredNorm() / 2;
  weight /= std::sqrt(1 + precision * kDriftPerRadian * window.noise().drift * change);
  if (!landmark.EndsInMatch()) return;
  weight /= 1 + kMatchDiscount * window.noise().persistence * landmark.stereo_matches;
  if (window.frames().back().keyframe) ++landmark.stereo_matches;
}

}  // namespace marvio
