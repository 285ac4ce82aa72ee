#include "marvio/estimator/calibration/alignment/image_turn.h"

#include <Eigen/SVD>
#include <algorithm>
#include <cmath>
#include <functional>

#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestTurnTracks = 15;
constexpr std::size_t kMostTurnTracks = 100;

struct FittedTurn {
  Eigen::Quaterniond before_from_after;
  Eigen::Vector3d travel = Eigen::Vector3d::UnitZ();
  double misfit = 0;  // about the share of tracks that miss their epipolar line
};

// The loss narrows to about a `pixel`, which is in radians.
FittedTurn RefineTurn(std::span<const BearingPair> tracks, const Eigen::Quaterniond& start,
                      const Eigen::Vector3d& travel, float pixel) {
  TwoViewMotion motion{travel.cast<float>(), start.conjugate().toRotationMatrix().cast<float>()};
  for (const int width : {32, 16, 8, 4, 2, 2, 2, 2}) motion.Refine(tracks, width * pixel);
  double misfit = 0;
  for (const BearingPair& track : tracks) {
    misfit += 1 - 1 / (1 + std::pow(motion.Error(track) / pixel, 2));
  }
  return {Eigen::Quaterniond(motion.after_from_before.transpose().cast<double>()),
          motion.travel.cast<double>(), misfit / static_cast<double>(tracks.size())};
}

// The direction of travel is not known, so a fit starts from each axis.
void AppendFits(std::span<const BearingPair> tracks, const Eigen::Quaterniond& start, float pixel,
                std::vector<FittedTurn>& fits) {
  for (int axis = 0; axis < 3; ++axis) {
    fits.push_back(RefineTurn(tracks, start, Eigen::Vector3d::Unit(axis), pixel));
  }
}

// A flat scene fits two motions equally well, and travel along it is a turn in the other.
FittedTurn ChooseFit(std::span<const FittedTurn> fits, const Eigen::Quaterniond& expected_turn) {
  const FittedTurn& best = *std::ranges::min_element(fits, {}, &FittedTurn::misfit);
  const auto distance = [&](const FittedTurn& fit) {
    return fit.misfit <= 1.3 * best.misfit ? fit.before_from_after.angularDistance(expected_turn)
                                           : HUGE_VAL;
  };
  const FittedTurn& nearest = *std::ranges::min_element(fits, {}, distance);
  return distance(nearest) < distance(best) / 2 ? nearest : best;
}

FittedTurn FindTurn(std::span<const BearingPair> tracks, const Eigen::Quaterniond& expected_turn,
                    const std::optional<Eigen::Vector3d>& likely_travel, float pixel) {
  if (likely_travel) {
    FittedTurn likely = RefineTurn(tracks, expected_turn, *likely_travel, pixel);
    if (likely.misfit < 0.2) return likely;
  }
  Eigen::Matrix3d correlation = Eigen::Matrix3d::Zero();
  for (const auto& [before, after] : tracks) {
    correlation += before.cast<double>() * after.cast<double>().transpose();
  }
  const Eigen::Quaterniond seen_turn(ClosestRotation(correlation));
  std::vector<FittedTurn> fits;
  AppendFits(tracks, seen_turn, pixel, fits);
  AppendFits(tracks, expected_turn, pixel, fits);
  // Half a turn about the direction of travel keeps every epipolar line where it is.
  fits.erase(std::remove_if(fits.begin() + 1, fits.end(),
                            [&](const FittedTurn& fit) {
                              return fit.before_from_after.angularDistance(seen_turn) > 1;
                            }),
             fits.end());
  return ChooseFit(fits, expected_turn);
}

// What stays in the image while the rig turns is a part of it, unless there is nothing else.
void DropTracksThatStay(std::vector<StretchTrack>& tracks) {
  const std::size_t staying = std::ranges::count_if(tracks, &StretchTrack::Stays);
  if (tracks.size() - staying >= kFewestTurnTracks) {
    std::erase_if(tracks, std::mem_fn(&StretchTrack::Stays));
  }
}

}  // namespace

Eigen::Matrix3d ClosestRotation(const Eigen::Matrix3d& correlation) {
  const Eigen::JacobiSVD<Eigen::Matrix3d> svd(correlation,
                                              Eigen::ComputeFullU | Eigen::ComputeFullV);
  Eigen::Matrix3d u = svd.matrixU();
  u.col(2) *= u.determinant() * svd.matrixV().determinant();
  return u * svd.matrixV().transpose();
}

void TurnMeter::Begin(Nanoseconds stamp, std::span<const FeatureObservation> observations) {
  begin_ = stamp;
  first_.clear();
  std::copy_if(observations.begin(), observations.end(), std::back_inserter(first_),
               [](const FeatureObservation& observation) { return observation.camera == 0; });
}

std::optional<Stretch> TurnMeter::End(Nanoseconds stamp,
                                      std::span<const FeatureObservation> observations,
                                      const Eigen::Vector3d& expected_rate,
                                      const std::optional<Eigen::Vector3d>& likely_travel) const {
  Stretch stretch;
  stretch.begin = begin_;
  stretch.end = stamp;
  auto first = first_.begin();
  for (const FeatureObservation& last : observations) {
    while (first != first_.end() && first->track < last.track) ++first;
    if (first == first_.end()) break;
    if (first->track != last.track || last.camera != 0) continue;
    const auto before = camera_->Unproject(first->pixel);
    const auto after = camera_->Unproject(last.pixel);
    if (!before || !after) continue;
    stretch.tracks.push_back({last.track,
                              first->pixel.cast<float>(),
                              last.pixel.cast<float>(),
                              {before->cast<float>(), after->cast<float>()}});
  }
  if (stretch.tracks.size() < kFewestTurnTracks) return std::nullopt;

  const double seconds = ToSeconds(stamp - begin_);
  const auto pixel = static_cast<float>(1 / camera_->FocalLength());
  if (seconds * expected_rate.norm() > 3 * pixel) {
    stretch.mostly_stays = 2 * std::ranges::count_if(stretch.tracks, &StretchTrack::Stays) >
                           std::ssize(stretch.tracks);
    DropTracksThatStay(stretch.tracks);
  }
  stretch.tracks.resize(std::min(stretch.tracks.size(), kMostTurnTracks));
  stretch.tracks.shrink_to_fit();
  std::vector<BearingPair> tracks;
  tracks.reserve(stretch.tracks.size());
  for (const StretchTrack& track : stretch.tracks) tracks.push_back(track.bearings);
  const FittedTurn turn = FindTurn(tracks, Exp(seconds * expected_rate), likely_travel, pixel);
  stretch.travel = turn.travel;
  if (turn.misfit <= 0.4) {
    stretch.turn = ImageTurn{begin_, stamp, Log(turn.before_from_after) / seconds};
  }
  return stretch;
}

}  // namespace marvio
