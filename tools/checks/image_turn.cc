#include "marvio/tools/checks/image_turn.h"

#include <Eigen/Cholesky>
#include <Eigen/SVD>
#include <algorithm>
#include <cmath>

#include "marvio/factors/rotation.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestTurnTracks = 15;
constexpr std::size_t kMostTurnTracks = 100;

struct TrackedDirection {
  Eigen::Vector3d before;
  Eigen::Vector3d after;
};

struct TwoViewMotion {
  Eigen::Quaterniond before_from_after;
  Eigen::Vector3d travel;  // a unit vector
  double cost = 0;
};

// Gauss-Newton on the distances from the epipolar lines, with a Cauchy loss that narrows to
// `tolerance`, in radians.
TwoViewMotion FitTwoViews(std::span<const TrackedDirection> tracks, TwoViewMotion motion,
                          double tolerance) {
  using Step = Eigen::Matrix<double, 5, 1>;
  for (const double widening : {16, 8, 4, 2, 1, 1, 1, 1}) {
    const Eigen::Matrix3d rotation = motion.before_from_after.toRotationMatrix();
    const Eigen::Vector3d across = motion.travel.unitOrthogonal();
    const Eigen::Vector3d upward = motion.travel.cross(across);
    // Without travel its direction is free, and only this holds it.
    Eigen::Matrix<double, 5, 5> hessian = tolerance * tolerance * decltype(hessian)::Identity();
    Step gradient = Step::Zero();
    motion.cost = 0;
    for (const auto& [before, unturned] : tracks) {
      const Eigen::Vector3d after = rotation * unturned;
      const Eigen::Vector3d plane = motion.travel.cross(before);
      const double scale = 1 / std::sqrt(plane.squaredNorm() + 1e-3);
      const double residual = scale * plane.dot(after);
      const Eigen::Vector3d by_travel =
          before.cross(after) + residual * scale * motion.travel.dot(before) * before;
      Step jacobian;
      jacobian << after.cross(plane), across.dot(by_travel), upward.dot(by_travel);
      jacobian *= scale;
      const double weight = 1 / (1 + std::pow(residual / (widening * tolerance), 2));
      hessian.noalias() += weight * jacobian * jacobian.transpose();
      gradient += weight * residual * jacobian;
      motion.cost += 1 - weight;
    }
    const Step step = -hessian.llt().solve(gradient);
    motion.before_from_after = Exp(step.head<3>()) * motion.before_from_after;
    motion.travel = (motion.travel + step[3] * across + step[4] * upward).normalized();
  }
  return motion;
}

TwoViewMotion FitFromEachAxis(std::span<const TrackedDirection> tracks,
                              const Eigen::Quaterniond& start, double tolerance) {
  TwoViewMotion best{start, Eigen::Vector3d::UnitZ(), HUGE_VAL};
  for (int axis = 0; axis < 3; ++axis) {
    const TwoViewMotion fit = FitTwoViews(tracks, {start, Eigen::Vector3d::Unit(axis)}, tolerance);
    if (fit.cost < best.cost) best = fit;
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
  std::vector<TrackedDirection> tracks;
  Eigen::Matrix3d correlation = Eigen::Matrix3d::Zero();
  auto first = first_.begin();
  for (const FeatureObservation& last : observations) {
    while (first != first_.end() && first->track < last.track) ++first;
    if (first == first_.end() || tracks.size() == kMostTurnTracks) break;
    if (first->track != last.track || last.camera != 0) continue;
    const auto before = camera_->Unproject(first->pixel);
    const auto after = camera_->Unproject(last.pixel);
    if (!before || !after) continue;
    tracks.push_back({*before, *after});
    correlation += *before * after->transpose();
  }
  if (tracks.size() < kFewestTurnTracks) return std::nullopt;

  const double seconds = ToSeconds(stamp - begin_);
  const double pixel = 1 / camera_->FocalLength();
  const TwoViewMotion seen =
      FitFromEachAxis(tracks, Eigen::Quaterniond(ClosestRotation(correlation)), pixel);
  const TwoViewMotion expected = FitFromEachAxis(tracks, Exp(seconds * expected_rate), pixel);
  // Half a turn about the direction of travel keeps every epipolar line where it is.
  const bool fits_as_well = expected.cost < 1.3 * seen.cost &&
                            expected.before_from_after.angularDistance(seen.before_from_after) < 1;
  const TwoViewMotion& motion = fits_as_well ? expected : seen;
  if (motion.cost > 0.4 * static_cast<double>(tracks.size())) return std::nullopt;
  return ImageTurn{begin_, stamp, Log(motion.before_from_after) / seconds};
}

}  // namespace marvio
