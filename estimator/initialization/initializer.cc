#include "marvio/estimator/initialization/initializer.h"

#include <ceres/loss_function.h>

#include <utility>

#include "marvio/estimator/initialization/start_prior.h"
#include "marvio/estimator/solver/window_solver.h"
#include "marvio/estimator/window/outliers.h"
#include "marvio/estimator/window/triangulation.h"

namespace marvio {
namespace {

constexpr int kFewestAtStart = 10;
constexpr double kSmallestInlierShare = 0.6;
constexpr double kFastest = 150;  // m/s

// Rotations from the gyroscope, levelled by the mean specific force. All else is zero.
void SeedStates(Window& window) {
  std::vector<NavState> states(1);
  Eigen::Vector3d up = Eigen::Vector3d::Zero();
  for (const Frame& frame : window.frames()) {
    if (!frame.imu) continue;
    NavState state = states.back();
    const NavState delta = frame.imu->Delta(state);
    up += state.world_from_imu * delta.velocity;
    state.world_from_imu *= delta.world_from_imu;
    states.push_back(state);
  }
  for (std::size_t i = 0; i < states.size(); ++i) {
    states[i].world_from_imu = TurnToZ(up) * states[i].world_from_imu;
    window.SetState(i, states[i]);
  }
}

// Solves with the scene nearly flat. That model is wrong by many pixels, so images count for
// little, and the calibration is held: a stereo pair would squint to put a distant scene there.
bool SolveFlatScene(Window& window) {
  constexpr double kImageWeight = 0.01;
  const double typical = window.typical_inverse_depth();
  const CameraPoses poses(window);
  window.EditLandmarks([&](Landmark& landmark) {
    landmark.has_depth = false;
    PlaceLandmark(poses, typical, landmark);
  });
  const auto loss = window.vision_loss();
  window.set_vision_loss(std::make_shared<ceres::ScaledLoss>(new ceres::HuberLoss(30), kImageWeight,
                                                             ceres::TAKE_OWNERSHIP));
  const std::vector<BlockId> calibration = window.calibration().layout().Ids();
  for (const BlockId id : calibration) window.BlockOf(id).set_constant(true);
  const bool usable = Solve(window, {6, 1, Gauge::kAnchored, {typical, 2 / typical, 0}}).usable;
  for (const BlockId id : calibration) window.BlockOf(id).set_constant(false);
  window.set_vision_loss(loss);
  return usable;
}

// The robust cost of all observations, with each that was rejected at the cost of the threshold.
double MisfitOf(const Window& window, const VisionOptions& options) {
  const auto cost_at = [&](double squared) {
    return Weigh(window.vision_loss().get(), squared).cost;
  };
  const CameraPoses poses(window);
  double misfit = 0;
  int missing = 0;
  for (const Frame& frame : window.frames()) missing += frame.observations;
  for (const auto& [id, landmark] : window.landmarks()) {
    for (const Observation& observation : landmark.observations) {
      if (landmark.Counts()) {
        misfit += cost_at(poses.Error(landmark.Point(), observation).squaredNorm());
      }
      --missing;
    }
  }
  return misfit + missing * cost_at(options.outlier * options.outlier);
}

// `first_bias_sigma` is how far the gyroscope's bias may move while the scene is held flat.
bool InitializeWith(double first_bias_sigma, Window& window, const OdometryOptions& options) {
  // Any anchor holds a free gauge. A tight one would mistake the large changes of roll and pitch
  // to come for a change of yaw.
  const Anchor loose{window.frames().back().id, 0.01 * Eigen::Matrix4d::Identity()};
  StartOptions first = options.start;
  first.gyro_bias_sigma = first_bias_sigma;
  SeedStates(window);
  SetStartPrior(window, loose, first);
  if (!SolveFlatScene(window)) return false;
  SetStartPrior(window, loose, options.start);

  OutlierSummary summary;
  int outliers = 0;
  for (const double slack : {3.0, 1.0}) {
    Triangulate(window);
    const bool open = !SeesInStereo(window);
    const SolveOptions solve{8, 0.5, Gauge::kAnchored,
                             InverseDepthPriorFor(window, options.vision, open), open};
    if (!Solve(window, solve).usable) return false;
    summary = RejectOutliers(window, slack * options.vision.outlier);
    outliers += summary.outliers;
  }
  return summary.inliers >= kFewestAtStart &&
         summary.inliers >= kSmallestInlierShare * (summary.inliers + outliers) &&
         IsPlausible(window.frames().back().State(), options.start);
}

}  // namespace

std::optional<Window> Initialize(const Window& gathered, const OdometryOptions& options) {
  // Moving sideways looks much like turning. A free bias may take up the one for the other and end
  // in a false minimum, and so may a large one that is held at zero. The better fit wins.
  constexpr double kHeldBias = 0.002;  // rad/s
  std::optional<Window> best;
  for (const double first_bias_sigma : {kHeldBias, options.start.gyro_bias_sigma}) {
    Window trial = gathered;
    if (!InitializeWith(first_bias_sigma, trial, options)) continue;
    if (!best || MisfitOf(trial, options.vision) < MisfitOf(*best, options.vision)) {
      best = std::move(trial);
    }
  }
  return best;
}

bool IsPlausible(const NavState& state, const StartOptions& options) {
  return state.position.allFinite() && state.world_from_imu.coeffs().allFinite() &&
         state.velocity.norm() < kFastest &&
         state.gyro_bias.norm() < 0.1 + 4 * options.gyro_bias_sigma &&
         state.accel_bias.norm() < 1 + 5 * options.accel_bias_sigma;
}

}  // namespace marvio
