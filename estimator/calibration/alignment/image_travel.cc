#include "marvio/estimator/calibration/alignment/image_travel.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestTravelPoints = 8;
constexpr double kLeastParallax = 2;  // px

// The line of travel lies in the plane of each pair. Reweighted least squares finds it.
void RefineTravel(std::span<const StretchTrack> tracks, TwoViewMotion& motion, double width) {
  Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
  for (const StretchTrack& track : tracks) {
    const auto& [before, after] = track.bearings;
    const Eigen::Vector3d normal = (motion.after_from_before * before).cross(after).cast<double>();
    const double root_weight = 1 / (1 + std::pow(motion.Error(track.bearings) / width, 2));
    scatter += root_weight * root_weight * normal * normal.transpose();
  }
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> spectrum;
  motion.travel = spectrum.computeDirect(scatter).eigenvectors().col(0).cast<float>();
}

}  // namespace

Eigen::Vector3d LineOfTravel(const Stretch& stretch, const Eigen::Quaterniond& before_from_after,
                             double pixel) {
  TwoViewMotion motion{stretch.travel.cast<float>(),
                       before_from_after.conjugate().toRotationMatrix().cast<float>()};
  for (const int width : {1000, 8, 4, 2}) RefineTravel(stretch.tracks, motion, width * pixel);
  return motion.travel.cast<double>();
}

std::optional<ImageTravel> MeasureTravel(const Stretch& stretch,
                                         const Eigen::Quaterniond& before_from_after,
                                         double pixel) {
  TwoViewMotion motion{stretch.travel.cast<float>(),
                       before_from_after.conjugate().toRotationMatrix().cast<float>()};
  for (const int width : {8, 4, 2}) RefineTravel(stretch.tracks, motion, width * pixel);

  // With travel t and distances d, d_after * after = d_before * before - t.
  std::vector<ImageTravel::Nearness> ahead;
  std::vector<ImageTravel::Nearness> behind;  // those that are in front if the travel is reversed
  std::size_t moved = 0;
  for (const StretchTrack& track : stretch.tracks) {
    const Eigen::Vector3f before = motion.after_from_before * track.bearings.before;
    const Eigen::Vector3f normal = before.cross(track.bearings.after);
    if (normal.norm() < kLeastParallax * pixel) continue;
    ++moved;
    if (motion.Error(track.bearings) > 0.3 * normal.norm()) continue;
    const auto nearness = [&](const Eigen::Vector3f& other_bearing) {
      const Eigen::Vector3f lever = motion.travel.cross(other_bearing);
      return normal.dot(lever) / (lever.squaredNorm() + 1e-12);
    };
    const double at_begin = nearness(track.bearings.after);
    (at_begin > 0 ? ahead : behind)
        .push_back({track.id, std::abs(at_begin), std::abs(nearness(before))});
  }
  const bool reversed = behind.size() > ahead.size();
  ImageTravel travel{(reversed ? -1.0 : 1.0) * motion.travel.cast<double>(),
                     std::move(reversed ? behind : ahead)};
  if (travel.points.size() < std::max(kFewestTravelPoints, moved / 2)) return std::nullopt;
  return travel;
}

std::optional<double> TravelRatio(const ImageTravel& first, const ImageTravel& next) {
  std::vector<double> ratios;
  for (const ImageTravel::Nearness& point : next.points) {
    const auto same =
        std::ranges::lower_bound(first.points, point.id, {}, &ImageTravel::Nearness::id);
    if (same != first.points.end() && same->id == point.id && same->after > 0) {
      ratios.push_back(point.before / same->after);
    }
  }
  if (ratios.size() < kFewestTravelPoints) return std::nullopt;
  return Median(std::move(ratios));
}

}  // namespace marvio
