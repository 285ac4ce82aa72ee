#include "marvio/estimator/initialization/initializer.h"

#include <ceres/loss_function.h>
#include <glog/logging.h>

#include <functional>
#include <ranges>
#include <tuple>
#include <utility>

#include "marvio/estimator/initialization/start_prior.h"
#include "marvio/estimator/solver/covariance.h"
#include "marvio/estimator/window/outliers.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/frontend/quantile.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

constexpr int kFewestAtStart = 10;
constexpr double kSmallestInlierShare = 0.6;
constexpr double kFastest = 150;  // m/s

// Solves with the depths free, each followed by the removal of outliers: the iterations, the
// tolerance, and a factor on the threshold. The first must come near the minimum, or sound tracks
// would be rejected for good.
constexpr std::array<std::tuple<int, double, double>, 2> kRounds = {{{14, 5, 3}, {5, 1, 1}}};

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

// Features on the vehicle itself would pass for a world in which the rig stands still. If most of
// the image moves, those that stay put are left out of the start. Few that are sound do so.
void DropStillLandmarks(Window& window) {
  constexpr double kStill = 4;    // sigmas
  constexpr double kMoving = 10;  // sigmas
  const auto motion_of = [&](const Landmark& landmark) {
    const Observation& first = landmark.observations.front();
    double furthest = -1;
    for (const Observation& later : landmark.observations) {
      if (later.frame == first.frame || later.camera != first.camera) continue;
      furthest = std::max(furthest, (later.measured.pixel - first.measured.pixel).norm());
    }
    return furthest < 0 ? std::nullopt : std::optional(furthest / window.noise().pixel);
  };
  std::vector<double> motions;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (const std::optional<double> motion = motion_of(landmark)) motions.push_back(*motion);
  }
  if (window.frames().back().at_rest || Quantile(std::move(motions), 0.7) < kMoving) return;
  window.EditLandmarks([&](Landmark& landmark) {
    if (motion_of(landmark).value_or(kMoving) < kStill) landmark.observations.clear();
  });
}

// Tracks that ended after two frames are many, and say little. A start that has enough longer ones
// is over a third sooner without them.
void DropShortTracks(Window& window) {
  constexpr int kEnoughLong = 150;
  const auto is_short = [](const Landmark& landmark) { return landmark.observations.size() < 3; };
  const auto landmarks = window.landmarks() | std::views::values;
  if (std::ranges::count_if(landmarks, std::not_fn(is_short)) < kEnoughLong) return;
  window.EditLandmarks([&](Landmark& landmark) {
    if (is_short(landmark) && !landmark.SeenBy(window.frames().back().id)) {
      landmark.observations.clear();
    }
  });
}

// Two cameras measure the scene's depth before any motion is known. One must begin with a guess.
void SeedLandmarks(Window& window) {
  constexpr double kSmallestDisparity = 0.001;  // rad
  const CameraPoses poses(window);
  if (SeesInStereo(window)) {
    std::vector<double> inverse_depths;
    for (const auto& [id, landmark] : window.landmarks()) {
      if (const auto each = StereoInverseDepth(poses, landmark)) inverse_depths.push_back(*each);
    }
    const double baseline = (poses.all()[1].position - poses.all()[0].position).norm();
    window.set_typical_inverse_depth(
        std::max(Median(std::move(inverse_depths)), kSmallestDisparity / baseline));
  }
  const double typical = window.typical_inverse_depth();
  window.EditLandmarks([&](Landmark& landmark) {
    landmark.has_depth = false;
    PlaceLandmark(poses, StereoInverseDepth(poses, landmark).value_or(typical), landmark);
  });
}

// Solves with the scene nearly flat. That model is wrong by many pixels, so images count for
// little, and the calibration is held: a stereo pair would squint to put a distant scene there.
Efforts SolveFlatScene(Window& window, SolveSummary& solved) {
  constexpr double kImageWeight = 0.01;
  const double typical = window.typical_inverse_depth();
  const auto loss = window.vision_loss();
  window.set_vision_loss(std::make_shared<ceres::ScaledLoss>(new ceres::HuberLoss(30), kImageWeight,
                                                             ceres::TAKE_OWNERSHIP));
  const std::vector<BlockId> calibration = window.calibration().layout().Ids();
  for (const BlockId id : calibration) window.BlockOf(id).set_constant(true);
  const SolveOptions solve{6, 10, Gauge::kAnchored, {typical, 2 / typical, 0}};
  co_yield std::ranges::elements_of(SolveWithPauses(window, solve, solved));
  for (const BlockId id : calibration) window.BlockOf(id).set_constant(false);
  window.set_vision_loss(loss);
}

// Solves with the depths free.
Efforts SolveScene(Window& window, int iterations, double tolerance, const OdometryOptions& options,
                   SolveSummary& solved) {
  Triangulate(window);
  const bool open = !SeesInStereo(window);
  return SolveWithPauses(window,
                         {iterations, tolerance, Gauge::kAnchored,
                          InverseDepthPriorFor(window, options.vision, open), open},
                         solved);
}

// The cost of all factors, with each observation that was rejected at the cost of the threshold. A
// false minimum may fit the images well, and show only in what it asks of the IMU and its biases.
double MisfitOf(const Window& window, const VisionOptions& options) {
  const auto cost_at = [&](double squared) {
    return Weigh(window.vision_loss().get(), squared).cost;
  };
  const CameraPoses poses(window);
  std::vector<Factor> others = StateFactors(window);
  others.push_back(AsFactor(*window.prior()));
  double misfit = CostOf(others, window.Lookup());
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

// A short window that sees a distant scene can trade any tilt for an acceleration. A start from
// such a tilt may never recover, and its heading means little.
bool IsLevel(const Window& window, const OdometryOptions& options) {
  constexpr double kLevel = 0.025;  // rad
  const std::optional<Marginals> marginals = KeyframeMarginals(
      StateInformation(window, InverseDepthPriorFor(window, options.vision, false)), window);
  if (!marginals) return false;
  const StateMatrix covariance = CovarianceSinceOrigin(window.frames().back(), *marginals);
  return covariance.diagonal().segment<2>(kRotation).maxCoeff() < kLevel * kLevel;
}

}  // namespace

Initializer::Initializer(Window gathered, const OdometryOptions& options)
    : gathered_(std::move(gathered)), options_(options), work_(Initialize()) {}

Efforts Initializer::Initialize() {
  co_yield std::ranges::elements_of(TryBothBiases());
  if (best_ && best_->Span() < options_.start.min_wait && !IsLevel(*best_, options_)) best_.reset();
  co_yield std::ranges::elements_of(CatchUp());
}

// Moving sideways looks much like turning. A free bias may take up the one for the other and end in
// a false minimum, and so may a large one that is held at zero. The better fit wins.
Efforts Initializer::TryBothBiases() {
  constexpr double kHeldBias = 0.002;  // rad/s
  DropStillLandmarks(gathered_);
  DropShortTracks(gathered_);
  SeedStates(gathered_);
  SeedLandmarks(gathered_);
  double least_misfit = HUGE_VAL;
  for (const double first_bias_sigma : std::array{kHeldBias, options_.start.gyro_bias_sigma}) {
    Window trial = gathered_;
    bool fits = false;
    co_yield std::ranges::elements_of(Try(first_bias_sigma, trial, fits));
    if (!fits) continue;
    const double misfit = MisfitOf(trial, options_.vision);
    VLOG(2) << "initialize: a misfit of " << misfit;
    if (best_ && misfit >= least_misfit) continue;
    least_misfit = misfit;
    best_ = std::move(trial);
  }
}

// A rough start predicts only one keyframe ahead, so each is solved before the next is appended.
// More come meanwhile, and the count is limited so that this ends however slow it is.
Efforts Initializer::CatchUp() {
  constexpr double kConvergedGain = 50;  // the next solve takes up what is left
  for (std::size_t left = 2 * changes_.size(); left > 0 && best_ && !changes_.empty(); --left) {
    const std::size_t frames = best_->frames().size();
    changes_.front()(*best_);
    changes_.pop_front();
    if (best_->frames().size() == frames) continue;
    SolveSummary solved;
    co_yield std::ranges::elements_of(
        SolveScene(*best_, options_.window.max_iterations, kConvergedGain, options_, solved));
    if (solved.usable) {
      RejectOutliers(*best_, options_.vision.outlier);
    } else {
      best_.reset();
    }
  }
}

// `first_bias_sigma` is how far the gyroscope's bias may move while the scene is held flat.
Efforts Initializer::Try(double first_bias_sigma, Window& window, bool& fits) const {
  // Any anchor holds a free gauge. A tight one would mistake the large changes of roll and pitch
  // to come for a change of yaw.
  const Anchor loose{window.frames().back().id, 0.01 * Eigen::Matrix4d::Identity()};
  StartOptions first = options_.start;
  first.gyro_bias_sigma = first_bias_sigma;
  SetStartPrior(window, loose, first);
  SolveSummary solved;
  co_yield std::ranges::elements_of(SolveFlatScene(window, solved));
  if (!solved.usable) co_return;
  SetStartPrior(window, loose, options_.start);

  OutlierSummary summary;
  int outliers = 0;
  for (const auto& [iterations, tolerance, slack] : kRounds) {
    co_yield std::ranges::elements_of(SolveScene(window, iterations, tolerance, options_, solved));
    if (!solved.usable) co_return;
    summary = RejectOutliers(window, slack * options_.vision.outlier);
    outliers += summary.outliers;
  }
  fits = summary.inliers >= kFewestAtStart &&
         summary.inliers >= kSmallestInlierShare * (summary.inliers + outliers) &&
         IsPlausible(window.frames().back().State(), options_.start);
}

void Initializer::Append(const Frame& keyframe, std::span<const Observation> observations) {
  Later([keyframe, seen = std::vector(std::from_range, observations)](Window& window) {
    Frame frame = keyframe;
    frame.SetState(frame.imu->Predict(window.frames().back().State()));
    frame.observations = 0;
    window.AddFrame(std::move(frame));
    window.AddObservations(seen);
  });
}

std::optional<Window> Initializer::TakeResult() {
  if (!best_) return std::nullopt;
  for (const auto& change : changes_) change(*best_);
  return std::exchange(best_, std::nullopt);
}

bool IsPlausible(const NavState& state, const StartOptions& options) {
  return state.position.allFinite() && state.world_from_imu.coeffs().allFinite() &&
         state.velocity.norm() < kFastest &&
         state.gyro_bias.norm() < 0.1 + 8 * options.gyro_bias_sigma &&
         state.accel_bias.norm() < 1 + 5 * options.accel_bias_sigma;
}

}  // namespace marvio
