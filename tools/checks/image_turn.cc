#include "marvio/tools/checks/image_turn.h"

#include <Eigen/SVD>
#include <algorithm>
#include <cmath>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/frontend/tracking/epipolar.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestTurnTracks = 15;
constexpr std::size_t kMostTurnTracks = 100;

struct FittedTurn {
  Eigen::Quaterniond before_from_after;
  double misfit = 0;  // about the number of tracks that miss their epipolar line
};

// The direction of travel is not known, so the fit starts from each axis. Its loss narrows to about
// a `pixel`, which is in radians.
FittedTurn FitTurn(std::span<const BearingPair> tracks, const Eigen::Quaterniond& start,
                   float pixel) {
  FittedTurn best{start, HUGE_VAL};
  for (int axis = 0; axis < 3; ++axis) {
    TwoViewMotion motion{Eigen::Vector3f::Unit(axis),
                         start.conjugate().toRotationMatrix().cast<float>()};
    for (const int width : {32, 16, 8, 4, 2, 2, 2, 2}) motion.Refine(tracks, width * pixel);
    double misfit = 0;
    for (const BearingPair& track : tracks) {
      misfit += 1 - 1 / (1 + std::pow(motion.Error(track) / pixel, 2));
    }
    if (misfit < best.misfit) {
      best = {Eigen::Quaterniond(motion.after_from_before.transpose().cast<double>()), misfit};
    }
  }
  return best;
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

std::optional<ImageTurn> TurnMeter::End(Nanoseconds stamp,
                                        std::span<const FeatureObservation> observations,
                                        const Eigen::Vector3d& expected_rate) const {
  std::vector<BearingPair> tracks;
  Eigen::Matrix3d correlation = Eigen::Matrix3d::Zero();
  auto first = first_.begin();
  for (const FeatureObservation& last : observations) {
    while (first != first_.end() && first->track < last.track) ++first;
    if (first == first_.end() || tracks.size() == kMostTurnTracks) break;
    if (first->track != last.track || last.camera != 0) continue;
    const auto before = camera_->Unproject(first->pixel);
    const auto after = camera_->Unproject(last.pixel);
    if (!before || !after) continue;
    tracks.push_back({before->cast<float>(), after->cast<float>()});
    correlation += *before * after->transpose();
  }
  if (tracks.size() < kFewestTurnTracks) return std::nullopt;

  const double seconds = ToSeconds(stamp - begin_);
  const auto pixel = static_cast<float>(1 / camera_->FocalLength());
  const FittedTurn seen = FitTurn(tracks, Eigen::Quaterniond(ClosestRotation(correlation)), pixel);
  const FittedTurn expected = FitTurn(tracks, Exp(seconds * expected_rate), pixel);
  // Half a turn about the direction of travel keeps every epipolar line where it is.
  const bool fits_as_well = expected.misfit < 1.3 * seen.misfit &&
                            expected.before_from_after.angularDistance(seen.before_from_after) < 1;
  const FittedTurn& turn = fits_as_well ? expected : seen;
  if (turn.misfit > 0.4 * static_cast<double>(tracks.size())) return std::nullopt;
  return ImageTurn{begin_, stamp, Log(turn.before_from_after) / seconds};
}

}  // namespace marvio
