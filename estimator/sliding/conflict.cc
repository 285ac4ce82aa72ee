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

Conflict::Conflict(const Window& window, const SolveOptions& solve, double outlier, double usual)
    : window_(window),
      solve_(solve),
      outlier_(outlier),
      usual_(usual),
      share_(ShareOfOutliers(window, outlier)) {}

bool Conflict::exists() const {
  constexpr double kBurst = 0.12;
  return share_ > kBurst + 2 * usual_;
}

std::optional<Resolution> Conflict::Try(Window trial, double part) const {
  ForgetDistantDepths(trial);
  SolveSummary summary = Solve(trial, solve_);
  const double left = summary.usable ? ShareOfOutliers(trial, outlier_) : 1;
  VLOG(2) << "conflict: a share of " << share_ << " falls to " << left;
  if (left > std::lerp(usual_, share_, part)) return std::nullopt;
  return Resolution{std::move(trial), std::move(summary.information)};
}

std::optional<Resolution> Conflict::BlameSolve() const { return Try(window_, kLittleLeft); }

std::optional<Resolution> Conflict::BlameClock() const {
  Window trial = window_;
  if (!trial.ReopenTimeOffset(kClockStepSigma)) return std::nullopt;
  std::optional<Resolution> found = Try(std::move(trial), kLittleLeft);
  if (!found) return std::nullopt;
  const double step =
      found->window.calibration().TimeOffsetAt(0) - window_.calibration().TimeOffsetAt(0);
  return std::abs(step) < 3 * kClockStepSigma ? found : std::nullopt;
}

// First the images alone place the frame. That shows which sensor was wrong, and by how much.
std::optional<Resolution> Conflict::BlameNewestInterval(bool samples_look_sound) const {
  constexpr double kWildAngle = 0.3;  // rad
  constexpr double kWildSpeed = 5;    // m/s
  constexpr double kUnseenSpeed = 2;  // m/s; no larger error leaves the samples looking sound
  // A fault late in the interval has changed the velocity by more than the position shows.
  constexpr double kMargin = 3;
  const Preintegration& imu = *window_.frames().back().imu;
  Window loose = window_;
  loose.ReplaceNewestImu(imu.Doubted(DoubtOf(imu, kWildAngle, kWildSpeed)));
  std::optional<Resolution> found = Try(std::move(loose), kMostLeft);
  if (!found) return std::nullopt;

  const std::deque<Frame>& frames = found->window.frames();
  const NavState seen = frames.back().State();
  const NavState felt = frames.back().imu->Predict(frames.end()[-2].State());
  const double angle = seen.world_from_imu.angularDistance(felt.world_from_imu);
  const double speed = 2 * (seen.position - felt.position).norm() / imu.seconds();
  // Then it is the scene that moves, as when a lorry fills the view.
  if (speed > kUnseenSpeed && samples_look_sound) return std::nullopt;
  Window measured = found->window;
  measured.ReplaceNewestImu(imu.Doubted(DoubtOf(imu, kMargin * angle, kMargin * speed)));
  std::optional<Resolution> refined = Try(std::move(measured), kMostLeft);
  if (refined) found = std::move(refined);
  const double root = std::sqrt(3 * imu.seconds());  // the errors are of three axes
  found->imu_error = {angle / root, speed / root};
  return found;
}

std::optional<Resolution> Conflict::BlameNoise(const SensorNoise& noise) const {
  Window trial = window_;
  trial.set_noise(noise);
  return Try(std::move(trial), kMostLeft);
}

}  // namespace marvio
