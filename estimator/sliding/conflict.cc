#include "marvio/estimator/sliding/conflict.h"

#include <glog/logging.h>

#include "marvio/estimator/window/outliers.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/factors/geometry/rotation.h"

namespace marvio {
namespace {

constexpr double kMostLeft = 0.5;  // of the outliers, once the fault is found
// A solve or one number can also bend a little towards a fault of another kind, so they must
// explain more.
constexpr double kLittleLeft = 0.2;

// If the IMU errs by more than the rig has moved, the landmarks make up for it by going to infinity
// or beyond. They are put back at the scene's depth, from where a solve can find the true motion.
void ForgetDistantDepths(Window& window) {
  constexpr double kDistant = 0.2;  // of the scene's inverse depth
  const CameraPoses poses(window);
  const double typical = window.typical_inverse_depth();
  window.EditLandmarks([&](Landmark& landmark) {
    if (landmark.in_prior || landmark.inverse_depth() > kDistant * typical) return;
    landmark.has_depth = false;
    PlaceLandmark(poses, typical, landmark);
  });
}

// The doubt under which an interval's rotation and velocity have these sigmas.
ImuDoubt DoubtOf(const Preintegration& imu, double angle, double speed) {
  const double seconds = imu.seconds();
  return {Eigen::Array3d::Constant(angle * angle / seconds),
          Eigen::Array3d::Constant(speed * speed / seconds)};
}

}  // namespace

bool OutlierShare::IsConflict() const {
  constexpr double kBurst = 0.12;
  return newest > kBurst + 2 * usual;
}

Conflict::Conflict(Window solved, const SolveOptions& solve, const OutlierShare& share,
                   const Suspicions& suspicions)
    : window_(std::move(solved)),
      solve_(solve),
      share_(share),
      suspicions_(suspicions),
      work_(FindCulprit()) {}

Resolution Conflict::TakeResult() {
  if (!found_) return {Culprit::kImages, std::move(window_), {}};
  return std::move(*found_);
}

Efforts Conflict::FindCulprit() {
  using std::ranges::elements_of;
  co_yield elements_of(Try(Culprit::kSolve, window_, kLittleLeft));
  if (!found_ && suspicions_.clock_may_step) co_yield elements_of(BlameClock());
  if (!found_) co_yield elements_of(BlameNewestInterval());
  if (found_ || !suspicions_.louder_noise) co_return;
  Window trial = window_;
  trial.set_noise(*suspicions_.louder_noise);
  co_yield elements_of(Try(Culprit::kImuNoise, std::move(trial), kMostLeft));
}

Efforts Conflict::Try(Culprit culprit, Window trial, double part) {
  ForgetDistantDepths(trial);
  SolveSummary summary;
  co_yield std::ranges::elements_of(SolveWithPauses(trial, solve_, summary));
  const double left = summary.usable ? ShareOfOutliers(trial, share_.threshold) : 1;
  VLOG(2) << "conflict: a share of " << share_.newest << " falls to " << left;
  if (left > std::lerp(share_.usual, share_.newest, part)) co_return;
  found_ = Resolution{culprit, std::move(trial), std::move(summary.information)};
}

Efforts Conflict::BlameClock() {
  Window trial = window_;
  if (!trial.ReopenTimeOffset(kClockStepSigma)) co_return;
  co_yield std::ranges::elements_of(Try(Culprit::kClock, std::move(trial), kLittleLeft));
  if (!found_) co_return;
  const double step =
      found_->window.calibration().TimeOffsetAt(0) - window_.calibration().TimeOffsetAt(0);
  if (std::abs(step) >= 3 * kClockStepSigma) found_.reset();
}

// First the images alone place the frame. That shows which sensor was wrong, and by how much.
Efforts Conflict::BlameNewestInterval() {
  constexpr double kWildAngle = 0.3;  // rad
  constexpr double kWildSpeed = 5;    // m/s
  constexpr double kUnseenSpeed = 2;  // m/s; no larger error leaves the samples looking sound
  // A fault late in the interval has changed the velocity by more than the position shows.
  constexpr double kMargin = 3;
  const Preintegration& imu = *window_.frames().back().imu;
  Window loose = window_;
  loose.ReplaceNewestImu(imu.Doubted(DoubtOf(imu, kWildAngle, kWildSpeed)));
  co_yield std::ranges::elements_of(Try(Culprit::kImu, std::move(loose), kMostLeft));
  if (!found_) co_return;

  const std::deque<Frame>& frames = found_->window.frames();
  const NavState seen = frames.back().State();
  const NavState felt = frames.back().imu->Predict(frames.end()[-2].State());
  const double angle = seen.world_from_imu.angularDistance(felt.world_from_imu);
  const double speed = 2 * (seen.position - felt.position).norm() / imu.seconds();
  // Then it is the scene that moves, as when a lorry fills the view.
  if (speed > kUnseenSpeed && suspicions_.samples_look_sound) {
    found_.reset();
    co_return;
  }
  Window measured = found_->window;
  measured.ReplaceNewestImu(imu.Doubted(DoubtOf(imu, kMargin * angle, kMargin * speed)));
  co_yield std::ranges::elements_of(Try(Culprit::kImu, std::move(measured), kMostLeft));
  const double root = std::sqrt(3 * imu.seconds());  // the errors are of three axes
  found_.value().imu_error = {angle / root, speed / root};
}

}  // namespace marvio
