#include "marvio/frontend/tracking/epipolar.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

using Eigen::Vector3f;

constexpr std::size_t kMinPairs = 15;  // fewer would bend the five unknowns to fit any outlier
constexpr int kTrials = 16;            // all miss once in 1,000 times if 40% of pairs are wrong
constexpr int kRefinements = 5;
constexpr float kMediansPerThreshold = 6.0F;  // four standard deviations

// The factor that turns the triple product into an angle. It is bounded, so that the errors of
// points near the epipole do not blow up.
float InverseLever(const Vector3f& travel, const Vector3f& bearing) {
  const float cosine = travel.dot(bearing);
  return 1 / std::sqrt(1.001F - cosine * cosine);
}

float PlaneDistance(const Vector3f& travel, const Vector3f& before, const Vector3f& after) {
  return std::abs(travel.dot(before.cross(after))) * InverseLever(travel, after);
}

// Two-point RANSAC. The direction of travel lies in the epipolar plane of every pair, so it is
// where the planes of two pairs meet.
Vector3f SampleTravel(std::span<const BearingPair> pairs, float tolerance) {
  std::minstd_rand random;
  const auto random_normal = [&] {
    const BearingPair& pair = pairs[random() % pairs.size()];
    return pair.before.cross(pair.after);
  };
  Vector3f best = Vector3f::UnitZ();
  float best_cost = std::numeric_limits<float>::infinity();
  for (int trial = 0; trial < kTrials; ++trial) {
    const Vector3f normal = random_normal();
    const Vector3f travel = normal.cross(random_normal()).normalized();
    if (travel.isZero()) continue;
    float cost = 0;
    for (const BearingPair& pair : pairs) {
      cost += std::min(PlaneDistance(travel, pair.before, pair.after), 2 * tolerance);
    }
    if (cost < best_cost) {
      best_cost = cost;
      best = travel;
    }
  }
  return best;
}

}  // namespace

float TwoViewMotion::Error(const BearingPair& pair) const {
  return PlaneDistance(travel, after_from_before * pair.before, pair.after);
}

void TwoViewMotion::Refine(std::span<const BearingPair> pairs, float scale) {
  using Vector5f = Eigen::Matrix<float, 5, 1>;
  const Vector3f side = travel.unitOrthogonal();
  const Vector3f up = travel.cross(side);
  // This damping keeps the system regular when the camera has not moved, and so has no direction of
  // travel.
  Eigen::Matrix<float, 5, 5> hessian = scale * scale * Vector5f::Ones().asDiagonal();
  Vector5f gradient = Vector5f::Zero();
  for (const BearingPair& pair : pairs) {
    const Vector3f before = after_from_before * pair.before;
    const float inverse_lever = InverseLever(travel, pair.after);
    const Vector3f normal = before.cross(pair.after) * inverse_lever;
    const float error = travel.dot(normal);
    const float root_weight = scale * scale / (scale * scale + error * error);
    const Vector3f by_turn = before.cross(pair.after.cross(travel)) * inverse_lever;
    // The lever changes with the travel too. Without that term, noise would bias the rotation.
    const Vector3f by_travel =
        normal + error * inverse_lever * inverse_lever * travel.dot(pair.after) * pair.after;
    const Vector5f jacobian = root_weight * Vector5f(by_turn.x(), by_turn.y(), by_turn.z(),
                                                     side.dot(by_travel), up.dot(by_travel));
    hessian.noalias() += jacobian * jacobian.transpose();
    gradient += jacobian * (root_weight * error);
  }
  const Vector5f step = -hessian.ldlt().solve(gradient);
  const Eigen::Quaternionf turn(1, step[0] / 2, step[1] / 2, step[2] / 2);
  after_from_before = turn.normalized() * after_from_before;
  travel = (travel + step[3] * side + step[4] * up).normalized();
}

void EpipolarCheck::Fit(std::span<const BearingPair> pairs, float tolerance) {
  motion_ = {};
  threshold_ = tolerance;
  if (pairs.size() < kMinPairs) return;
  motion_.travel = SampleTravel(pairs, tolerance);
  for (int i = 0; i < kRefinements; ++i) {
    motion_.Refine(pairs, std::max(2 * MedianError(pairs), tolerance / 4));
  }
  threshold_ = std::max(kMediansPerThreshold * MedianError(pairs), tolerance);
}

float EpipolarCheck::MedianError(std::span<const BearingPair> pairs) const {
  std::vector<float> errors;
  errors.reserve(pairs.size());
  for (const BearingPair& pair : pairs) errors.push_back(Error(pair));
  return Median(std::move(errors));
}

}  // namespace marvio
