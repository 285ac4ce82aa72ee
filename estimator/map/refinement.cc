#include "marvio/estimator/map/refinement.h"

#include <ceres/loss_function.h>
#include <glog/logging.h>

#include <map>
#include <ranges>

#include "marvio/estimator/map/odometry_chain.h"
#include "marvio/estimator/map/refined_poses.h"
#include "marvio/estimator/map/run_problem.h"
#include "marvio/estimator/window/camera_poses.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/factors/aiding/baseline_factor.h"
#include "marvio/factors/geometry/isometry.h"
#include "marvio/marginalization/ceres_settings.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

// The first guesses of a loop's two ends may be pixels apart, so the loss is wide at first.
struct RefinementRound {
  double loss_width;  // as a multiple of vision.robust_scale
  int steps;
};
constexpr std::array<RefinementRound, 2> kRefinementRounds = {{{8, 2}, {1, 3}}};

// Over a whole run the IMU seems to measure the scale far better than a pair's baseline is known.
// But a real accelerometer's errors do not average out as its model says, and they would stretch
// the baseline to fit. So that keeps its given length, unless the odometry has found it far off.
std::optional<Factor> BaselineFactorOf(const CalibrationStates& calibration,
                                       const std::vector<RigCamera>& cameras,
                                       const OnlineCalibrationOptions& options) {
  constexpr double kFarOff = 0.02;
  constexpr double kHeldTo = 1e-4;
  if (calibration.camera_count() < 2 || !options.extrinsics) return std::nullopt;
  const double given =
      (cameras[1].imu_from_camera.translation() - cameras[0].imu_from_camera.translation()).norm();
  const double found =
      (PositionOf(calibration.extrinsics(1)) - PositionOf(calibration.extrinsics(0))).norm();
  // A user who has widened its sigma does not trust it.
  const bool is_doubted = options.baseline_sigma > OnlineCalibrationOptions().baseline_sigma;
  if (is_doubted || !(std::abs(found - given) < kFarOff * given)) return std::nullopt;
  return Factor{std::make_shared<BaselineFactor>(given, kHeldTo * given),
                nullptr,
                {{kExtrinsicsBlock, 0}, {kExtrinsicsBlock, 1}}};
}

std::vector<Factor> FactorsOfRun(const RunProblem& run, const RunLog& log) {
  const Window& window = run.window;
  std::vector<Factor> factors = {AsFactor(*window.prior())};
  if (const auto& tight = window.calibration().TightFactor()) factors.push_back(*tight);
  for (std::size_t i = 1; i < log.keyframes.size(); ++i) {
    const RunKeyframe& start = *log.keyframes[i - 1];
    const RunKeyframe& end = *log.keyframes[i];
    if (FollowsByImu(start.frame, end.frame)) {
      factors.push_back(ImuMeasurement(window, i).factor);
      if (end.rest && end.rest->blocks[0] == start.frame.pose.id()) factors.push_back(*end.rest);
    } else {
      const RelativePoseMeasurement bridge = BridgedMotion(
          start.frame.State(), start.odometry_drift, end.frame.State(), end.odometry_drift);
      factors.push_back({std::make_shared<RelativePoseFactor>(bridge),
                         nullptr,
                         {start.frame.pose.id(), end.frame.pose.id()}});
    }
  }
  for (const Landmark& landmark : run.landmarks) {
    for (const Observation& observation : landmark.observations) {
      factors.push_back(Reprojection(window, landmark, observation).factor);
    }
  }
  return factors;
}

class ReportSteps final : public ceres::IterationCallback {
 public:
  explicit ReportSteps(std::function<bool()> on_step) : on_step_(std::move(on_step)) {}

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override {
    VLOG(1) << "refine: step " << summary.iteration << ", cost " << summary.cost;
    return on_step_() ? ceres::SOLVER_CONTINUE : ceres::SOLVER_ABORT;
  }

 private:
  std::function<bool()> on_step_;
};

// False if it failed or was given up.
bool SolveRun(std::span<const Factor> factors, int steps, ReportSteps& report, RunProblem& run) {
  // Ceres orders blocks by their address, so copies lie side by side, for the same result each
  // time.
  std::vector<BlockId> ids = run.window.StateIds();
  std::ranges::sort(ids);
  auto states =
      ids | std::views::transform(run.window.Lookup()) | std::ranges::to<std::vector<Block>>();
  const auto block_of = [&](BlockId id) -> Block& {
    if (id.kind == kLandmarkBlock) return run.landmarks[id.index].block;
    return *std::ranges::lower_bound(states, id, {}, &Block::id);
  };
  ceres::Problem problem(BorrowingProblemOptions());
  auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  std::vector<double*> parameters;
  for (const Factor& factor : factors) {
    parameters.clear();
    for (const BlockId id : factor.blocks) {
      Block& block = block_of(id);
      parameters.push_back(block.data());
      if (problem.HasParameterBlock(block.data())) continue;
      AddBlock(block, id == kOriginId, problem);
      ordering->AddElementToGroup(block.data(), id.kind == kLandmarkBlock ? 0 : 1);
    }
    problem.AddResidualBlock(const_cast<ceres::CostFunction*>(factor.cost.get()),
                             const_cast<ceres::LossFunction*>(factor.loss.get()), parameters);
  }
  StopAfterSteps stop(steps, 1e-4 * factors.size());
  ceres::Solver::Options options = GaussNewtonOptions(stop);
  options.linear_solver_type = ceres::SPARSE_SCHUR;
  options.linear_solver_ordering = ordering;
  options.callbacks.insert(options.callbacks.begin(), &report);
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  VLOG(3) << summary.FullReport();
  for (const Block& block : states) run.window.BlockOf(block.id()) = block;
  return summary.IsSolutionUsable();
}

// A landmark that loses most of its observations was no point of the scene.
void DropRunOutliers(double threshold, RunProblem& run) {
  const CameraPoses poses(run.window);
  for (Landmark& landmark : run.landmarks) {
    const std::size_t dropped = std::erase_if(landmark.observations, [&](const Observation& seen) {
      return !(poses.Error(landmark.Point(), seen).norm() < threshold);
    });
    if (dropped > landmark.observations.size() || !landmark.Counts()) landmark.observations.clear();
  }
}

void MoveMapWithRun(const RunProblem& run, Map& map) {
  const std::deque<Frame>& frames = run.window.frames();
  for (MapKeyframe& keyframe : map.keyframes | std::views::drop(map.loaded)) {
    const auto frame = std::ranges::lower_bound(frames, keyframe.time, {}, &Frame::stamp);
    if (frame == frames.end() || frame->stamp != keyframe.time) continue;
    keyframe.map_from_imu = IsometryOf(frame->pose.data());
  }
  for (MapLandmark& mapped : map.landmarks) {
    const auto landmark =
        std::ranges::lower_bound(run.landmarks, mapped.track, {}, &Landmark::track);
    if (mapped.host < map.loaded || landmark == run.landmarks.end() ||
        landmark->track != mapped.track || landmark->observations.empty()) {
      continue;
    }
    const Eigen::Isometry3d& host = map.keyframes[mapped.host].map_from_imu;
    const Eigen::Vector3d eye = host * mapped.ray.eye;
    mapped.inverse_distance = landmark->chart.InverseDistance(landmark->block.data(), eye);
    mapped.ray.direction =
        host.linear().transpose() * landmark->chart.Ray(landmark->block.data(), eye).normalized();
  }
}

}  // namespace

std::vector<NavState> RefineRun(const RunLog& log, const CalibrationStates& calibration,
                                const OdometryOptions& options,
                                const std::function<bool(int done, int total)>& progress,
                                Map& map) {
  std::optional<RunProblem> run = MakeRunProblem(log, map, calibration, options);
  if (!run) return {};
  const std::optional<Factor> baseline =
      BaselineFactorOf(calibration, log.given_cameras, options.online_calibration);
  int total = 0;
  for (const RefinementRound& round : kRefinementRounds) total += 1 + round.steps;
  int done = 0;
  ReportSteps report([&] { return !progress || progress(std::min(++done, total), total); });
  for (const RefinementRound& round : kRefinementRounds) {
    if (done > 0) DropRunOutliers(2 * options.vision.outlier, *run);
    run->window.set_vision_loss(
        std::make_shared<ceres::CauchyLoss>(round.loss_width * options.vision.robust_scale));
    std::vector<Factor> factors = FactorsOfRun(*run, log);
    if (baseline) factors.push_back(*baseline);
    if (!SolveRun(factors, round.steps, report, *run)) return {};
    run->window.Refresh();
  }
  MoveMapWithRun(*run, map);
  return PosesOfAllFrames(log, run->window);
}

}  // namespace marvio
