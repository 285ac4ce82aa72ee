#include "marvio/estimator/pipeline/estimator.h"

#include <utility>

#include "marvio/estimator/initialization/initializer.h"
#include "marvio/estimator/input/user_factor_checks.h"
#include "marvio/estimator/pipeline/stopwatch.h"
#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

constexpr int kFewestInliers = 6;
constexpr double kStereoWait = 0.5;  // s, as long as it takes to tell rest
constexpr int kDistrustStep = 2;     // and one is forgiven for each good keyframe
constexpr int kMostDistrust = 8;
constexpr double kUnseenSpeed = 1;  // m/s; with the last known speed, how far a held pose is off

// What is known of a rig that was at `good` some `seconds` ago.
Estimate Held(Estimate good, double seconds) {
  const double speed = good.state.velocity.norm() + kUnseenSpeed;
  const double variance = speed * speed / 3;  // on each axis, since it may have gone any way
  good.covariance.diagonal().segment<3>(kPosition).array() += variance * seconds * seconds;
  good.covariance.diagonal().segment<3>(kVelocity).array() += variance;
  good.covariance.diagonal().segment<3>(kRotation).array() += 1e-5 * seconds * seconds;
  good.state.velocity.setZero();
  return good;
}

// The linear covariance understates a scale that is not settled, since it takes the noise in the
// estimated path for acceleration. The way since `start` may be several times as long.
Estimate WithOpenScale(Estimate estimate, const Eigen::Vector3d& start) {
  constexpr double kOpenScaleVariance = 9;
  auto variances = estimate.covariance.diagonal();
  variances.segment<3>(kPosition).array() +=
      kOpenScaleVariance * (estimate.state.position - start).squaredNorm();
  variances.segment<3>(kVelocity).array() +=
      kOpenScaleVariance * estimate.state.velocity.squaredNorm();
  return estimate;
}

}  // namespace

Estimator::Estimator(const Calibration& calibration, const OdometryOptions& options,
                     double focal_length)
    : calibration_(calibration),
      options_(options),
      keyframes_(options.keyframes, focal_length),
      rest_(options.rest, options.vision.pixel_noise / focal_length),
      sliding_(calibration, options) {}

Eigen::Quaterniond Estimator::Predict(const FrameInput& input, FrameResult& result) {
  const Stopwatch stopwatch(result.times.marginalizing);
  Window& window = sliding_.window();
  if ((input.steps.empty() || input.clock_stepped) && !window.frames.empty()) Restart(result);
  NavState before;
  if (fallback_) before.gyro_bias = fallback_->state.gyro_bias;
  if (!window.frames.empty()) before = window.frames.back().State();
  auto imu = std::make_shared<Preintegration>(options_.imu.InMotion(calibration_.imu_noise),
                                              options_.imu.gravity, before);
  imu->Integrate(input.steps);
  NavState state = imu->Predict(before);
  state.stamp = input.stamp;
  if (phase_ != Phase::kGathering) covariance_ = imu->PredictCovariance(before, covariance_);
  if (fallback_) {
    fallback_age_ += input.stamp - std::exchange(fallback_->state.stamp, input.stamp);
    fallback_->state.world_from_imu *= imu->Delta(fallback_->state).world_from_imu;
  }

  follows_keyframe_ = window.frames.empty() || window.frames.back().keyframe;
  Frame& frame = window.frames.emplace_back(next_frame_++, state);
  frame.image_stamp = input.image_stamp;
  frame.timing.time_offset = ToSeconds(input.stamp - input.image_stamp);
  frame.gyro = input.gyro;
  if (window.frames.size() > 1) frame.imu = std::move(imu);
  if (!follows_keyframe_) sliding_.DropSecondNewest(result);
  return before.world_from_imu.conjugate() * state.world_from_imu;
}

std::vector<TrackId> Estimator::Update(std::span<const SightLine> sightings, FrameResult& result) {
  std::optional<OutlierSummary> verdict = OutlierSummary{};
  if (result.keyframe || (options_.keyframes.solve_between && phase_ == Phase::kRunning)) {
    const Stopwatch stopwatch(result.times.solving);
    AddObservations(sliding_.window(), sightings);
    if (result.keyframe) NoteKeyframe(sightings);
    if (phase_ == Phase::kGathering) TryToInitialize();
    if (phase_ != Phase::kGathering) verdict = Correct();
  }
  if (!verdict || HasDiverged()) {
    Restart(result);
  } else if (phase_ == Phase::kRunning && follows_keyframe_) {
    const Stopwatch stopwatch(result.times.marginalizing);
    std::vector<NavState> finished;
    sliding_.Slide(result, finished);
    Finish(finished, result);
  }
  Report(result);
  return verdict ? std::move(verdict->bad_tracks) : std::vector<TrackId>();
}

void Estimator::NoteKeyframe(std::span<const SightLine> sightings) {
  Window& window = sliding_.window();
  Frame& frame = window.frames.back();
  frame.keyframe = true;
  keyframes_.SetKeyframe(sightings);
  const Estimate predicted{frame.State(), covariance_};
  at_rest_ = rest_.AtRest(window, sightings, phase_ == Phase::kGathering ? nullptr : &predicted);
  if (phase_ != Phase::kGathering) {
    frame.at_rest = at_rest_;
    if (at_rest_) {
      window.constraints.push_back(rest_.RestMeasurement(window, window.frames.size() - 1));
    }
    return;
  }
  // Keep what the start may use: the rest just seen, or else recent motion with features.
  double longest = at_rest_ ? ToSeconds(rest_.StillFor())
                            : std::max(options_.start.min_wait, options_.start.max_wait) +
                                  options_.keyframes.max_interval;
  if (CountTracks(sightings) < kFewestInliers) longest = 0;
  while (Span() > longest) DiscardOldest(window);
}

void Estimator::TryToInitialize() {
  const double wait = SeesInStereo(window()) ? kStereoWait : options_.start.min_wait;
  if (window().frames.size() < 2 || (!at_rest_ && Span() < wait)) return;
  Window trial = window();
  for (std::size_t i = 1; at_rest_ && i < trial.frames.size(); ++i) {
    trial.frames[i].at_rest = true;
    trial.constraints.push_back(rest_.RestMeasurement(trial, i));
  }
  if (!Initialize(trial, calibration_, options_)) return;
  sliding_.window() = std::move(trial);
  phase_ = Phase::kSettling;
  distrust_ = 0;
  last_seen_ = window().frames.back().stamp;
}

std::optional<OutlierSummary> Estimator::Correct() {
  std::optional<OutlierSummary> verdict = sliding_.Update();
  if (!verdict) return std::nullopt;
  const bool agrees = AgreesWithImages(*verdict);
  const bool starts = phase_ == Phase::kSettling && agrees && IsReadyToRun();
  if (starts) {
    Estimate first_pose;
    first_pose.state.world_from_imu = Levelled(window().frames.back().State().world_from_imu);
    sliding_.AnchorAt(fallback_ ? Held(*fallback_, ToSeconds(fallback_age_)) : first_pose);
    start_position_ = InOutputWorld().state.position;
  }
  const std::optional<StateMatrix> covariance = sliding_.NewestCovariance();
  if (!covariance) return std::nullopt;
  covariance_ = *covariance;
  if (starts) phase_ = Phase::kRunning;
  if (phase_ == Phase::kRunning && agrees && !HasDiverged()) {
    fallback_ = InOutputWorld();
    fallback_age_ = 0;
  }
  return verdict;
}

bool Estimator::AgreesWithImages(const OutlierSummary& verdict) {
  inliers_ = verdict.inliers;
  const bool contradicted = verdict.outliers > std::max(verdict.inliers, kFewestInliers);
  distrust_ = contradicted ? distrust_ + kDistrustStep : std::max(0, distrust_ - 1);
  if (inliers_ < kFewestInliers) return false;
  last_seen_ = window().frames.back().stamp;
  return distrust_ == 0;
}

bool Estimator::IsReadyToRun() const {
  return at_rest_ || sliding_.scale_is_settled() || Span() >= options_.start.max_wait;
}

bool Estimator::HasDiverged() const {
  if (phase_ == Phase::kGathering) return false;
  const Frame& newest = window().frames.back();
  return !IsPlausible(newest.State(), options_.start) || distrust_ >= kMostDistrust ||
         ToSeconds(newest.stamp - last_seen_) > options_.imu.max_dead_reckoning;
}

void Estimator::Restart(FrameResult& result) {
  result.restarted = phase_ == Phase::kRunning;
  // The window is not to be trusted, so its frames keep the estimates that they were given.
  result.smoothed.insert(result.smoothed.end(), unfinished_.begin(), unfinished_.end());
  unfinished_.clear();
  sliding_.Clear();
  phase_ = Phase::kGathering;
  at_rest_ = false;
  inliers_ = 0;
}

void Estimator::Report(FrameResult& result) {
  result.at_rest = at_rest_;
  result.window_size = static_cast<int>(window().frames.size());
  result.landmarks = inliers_;
  if (phase_ == Phase::kRunning) {
    result.estimate = InOutputWorld();
    const bool provisional = sliding_.scale_is_open() || sliding_.scale_is_lost();
    result.health = provisional ? Health::kInitializing : Health::kTracking;
    if (inliers_ < kFewestInliers) result.health = Health::kImuOnly;
    unfinished_.push_back(result.estimate->state);
  } else if (fallback_) {
    result.estimate = Held(*fallback_, ToSeconds(fallback_age_));
    result.health = Health::kRecovering;
    result.smoothed.push_back(result.estimate->state);
  }
}

void Estimator::Finish(const std::vector<NavState>& finished, FrameResult& result) {
  for (const NavState& state : finished) {
    if (unfinished_.empty() || state.stamp != unfinished_.front().stamp) continue;
    unfinished_.pop_front();
    result.smoothed.push_back(Transformed(OutputFromWindow(window()), state));
  }
}

std::vector<NavState> Estimator::PendingStates() const {
  std::vector<NavState> states;
  if (unfinished_.empty()) return states;
  for (std::size_t i = 0; i < window().frames.size(); ++i) AppendStates(window(), i, states);
  std::erase_if(states,
                [&](const NavState& state) { return state.stamp < unfinished_.front().stamp; });
  for (NavState& state : states) state = Transformed(OutputFromWindow(window()), state);
  return states;
}

Estimate Estimator::InOutputWorld() const {
  const Eigen::Isometry3d output_from_window = OutputFromWindow(window());
  StateMatrix turn = StateMatrix::Identity();
  for (const int row : {kPosition, kRotation, kVelocity}) {
    turn.block<3, 3>(row, row) = output_from_window.linear();
  }
  const Estimate estimate{Transformed(output_from_window, window().frames.back().State()),
                          turn * covariance_ * turn.transpose()};
  return sliding_.scale_is_settled() ? estimate : WithOpenScale(estimate, start_position_);
}

double Estimator::Span() const {
  return ToSeconds(window().frames.back().stamp - window().frames.front().stamp);
}

bool Estimator::AddFactor(const UserFactor& factor) {
  std::vector<Block> blocks;
  Measurement measurement{{next_user_factor_, 0, FactorKind::kUser},
                          {factor.cost, factor.loss, {}}};
  for (const StateRef& state : factor.states) {
    const auto frame =
        std::find_if(window().frames.begin(), window().frames.end(), [&](const Frame& other) {
          return other.keyframe && other.image_stamp == state.image_stamp;
        });
    if (frame == window().frames.end()) return false;
    blocks.push_back(state.part == StatePart::kPose ? frame->pose : frame->motion);
    measurement.factor.blocks.push_back(blocks.back().id());
    measurement.id.frame = std::max(measurement.id.frame, frame->id);
  }
  CheckFactorGauge(factor, blocks);
  ++next_user_factor_;
  sliding_.window().constraints.push_back(std::move(measurement));
  return true;
}

}  // namespace marvio
