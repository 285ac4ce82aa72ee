#include "marvio/estimator/pipeline/estimator.h"

#include <glog/logging.h>

#include <algorithm>
#include <utility>

#include "marvio/estimator/input/user_factor_checks.h"
#include "marvio/estimator/pipeline/unseen_errors.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/triangulation.h"

namespace marvio {

Estimator::Estimator(const Calibration& calibration, const OdometryOptions& options)
    : options_(options),
      given_calibration_(calibration, options.online_calibration),
      sliding_(calibration, options),
      keyframes_(options.keyframes),
      rest_(options.rest),
      fixes_(options.gnss),
      wheels_(options.wheels),
      start_(options),
      lenses_(given_calibration_) {}

Prediction Estimator::Predict(const FrameInput& input) {
  Prediction prediction;
  Window& window = sliding_.window();
  if (!first_image_stamp_) first_image_stamp_ = input.image_stamp;
  if (!window.frames().empty() && input.steps.empty()) {
    prediction.restart = StartOver(RestartReason::kImuGap);
  } else if (input.clock_stepped && phase_ == Phase::kGathering) {
    StartOver(RestartReason::kClockStep);
  }
  NavState before;
  if (checkpoint_) before.gyro_bias = checkpoint_->bridge.reckoned().state.gyro_bias;
  if (!window.frames().empty()) before = window.frames().back().State();
  auto imu = std::make_shared<Preintegration>(window.noise().imu, options_.imu.gravity, before,
                                              window.calibration().imu_scale());
  imu->Integrate(input.steps);
  NavState state = imu->Predict(before);
  state.stamp = input.stamp;
  prediction.turn = before.world_from_imu.conjugate() * state.world_from_imu;
  CarryForward(before, *imu, input.stamp);

  const bool follows_keyframe = window.frames().empty() || window.frames().back().keyframe;
  slide_is_due_ |= follows_keyframe;
  Frame frame(next_frame_++, state);
  frame.image_stamp = input.image_stamp;
  frame.timing.time_offset = ToSeconds(input.stamp - input.image_stamp);
  frame.timing.age = AgeOf(input.image_stamp);
  frame.timing.jitter = frame_clock_.Add(input.image_stamp);
  frame.imu = std::move(imu);
  window.AddFrame(std::move(frame));
  if (!follows_keyframe) prediction.dropped = sliding_.DropSecondNewest();
  if (input.clock_stepped) {
    sliding_.NoteClockStep();
    if (paused_) {
      paused_->changes.emplace_back([](Window& each) { each.ReopenTimeOffset(kClockStepSigma); });
    }
    // What has come since the step was placed by the clock as it was before.
    fixes_.ForgetAfter(input.stamp);
    wheels_.ForgetAfter(input.stamp);
  }
  return prediction;
}

void Estimator::CarryForward(const NavState& before, const Preintegration& imu, Nanoseconds stamp) {
  if (phase_ != Phase::kGathering) covariance_ = imu.PredictCovariance(before, covariance_);
  if (geo_) {
    geo_ = {imu.Predict(geo_->state), imu.PredictCovariance(geo_->state, geo_->covariance)};
  }
  if (checkpoint_) checkpoint_->bridge.Advance(imu, stamp);
}

std::vector<Observation> Estimator::Observe(std::span<const FeatureObservation> features,
                                            bool with_directions) const {
  return lenses_.Observe(features, window().frames().back().id, with_directions);
}

// Whether the wait for the scale has run out since the last keyframe.
bool Estimator::FirstPoseIsDue() const {
  if (phase_ != Phase::kWithholding) return false;
  const std::deque<Frame>& frames = window().frames();
  return window().Span() >= options_.start.max_wait &&
         ToSeconds(frames.end()[-2].stamp - frames.front().stamp) < options_.start.max_wait;
}

bool Estimator::IsKeyframe(std::span<const FeatureObservation> features) const {
  if (paused_) return false;
  const std::vector<Observation> observations =
      Observe(features, keyframes_.AsksParallax(window()));
  return FirstPoseIsDue() || start_.WaitsForKeyframe(window()) ||
         keyframes_.IsKeyframe(window(), observations) ||
         (GivesPoses(phase_) &&
          keyframes_.IsSurprise(window(), observations, options_.vision.outlier));
}

Correction Estimator::Correct(std::span<const FeatureObservation> features, bool keyframe) {
  keyframe |= window().frames().size() == 1;  // a replay may begin anywhere
  const bool is_measured =
      !paused_ && (keyframe || (options_.keyframes.solve_between && GivesPoses(phase_)));
  if (is_measured) AddObservations(Observe(features, true), keyframe);
  if (is_retired_) return {};
  GoOnWithStart();
  std::optional<OutlierSummary> outliers = OutlierSummary{};
  if (paused_) {
    outliers = ResumeUpdate();
  } else if (is_measured && phase_ != Phase::kGathering) {
    outliers = BeginUpdate();
  }
  if (!outliers) return {{}, StartOver(RestartReason::kSolveFailed)};
  if (paused_) return {};
  is_off_track_ =
      !is_measured && GivesPoses(phase_) && !keyframes_.MayHurry(window()) &&
      KeyframePolicy::IsFarOff(window(), Observe(features, false), options_.vision.outlier);
  if (images_.is_trusted() && GivesPoses(phase_)) {
    quarantine_.Add(outliers->bad_tracks, window().frames().back().stamp);
  }
  const std::optional<RestartReason> reason = Divergence();
  return {std::move(outliers->bad_tracks), reason ? StartOver(*reason) : std::nullopt};
}

void Estimator::AddObservations(std::span<const Observation> observations, bool keyframe) {
  if (keyframe) sliding_.KeepNewest();
  const Frame& newest = window().frames().back();
  const std::vector<Observation> admitted = quarantine_.Admit(observations, newest.stamp);
  sliding_.window().AddObservations(admitted);
  if (Initializer* initializer = start_.initializer()) initializer->Append(newest, admitted);
  if (keyframe) NoteKeyframe(observations);
  if (phase_ != Phase::kGathering || is_retired_ || !start_.IsDue(window(), at_rest_)) return;
  Window gathered = window();
  AddRecentRest(gathered);
  start_.Begin(std::move(gathered));
}

void Estimator::Forget(std::span<const TrackId> tracks) {
  ChangeWindow([forgotten = std::vector(std::from_range, tracks)](Window& window) {
    window.EditLandmarks([&](Landmark& landmark) {
      if (std::ranges::binary_search(forgotten, landmark.track)) landmark.observations.clear();
    });
  });
}

void Estimator::ChangeWindow(std::function<void(Window&)> change) {
  change(sliding_.window());
  if (paused_) paused_->changes.push_back(change);
  if (Initializer* initializer = start_.initializer()) initializer->Later(std::move(change));
}

void Estimator::NoteKeyframe(std::span<const Observation> observations) {
  Window& window = sliding_.window();
  keyframes_.SetKeyframe(observations);
  const Estimate predicted{window.frames().back().State(), covariance_};
  at_rest_ = rest_.AtRest(window, observations, phase_ == Phase::kGathering ? nullptr : &predicted);
  VLOG(1) << "keyframe " << window.frames().back().image_stamp << ": " << observations.size()
          << " observations" << (at_rest_ ? ", at rest" : "");
  if (phase_ != Phase::kGathering) {
    if (at_rest_) window.AddConstraint(rest_.RestMeasurement(window, window.frames().size() - 1));
    return;
  }
  // Keep what the start may use: the rest just seen, or else recent motion with features.
  double longest = at_rest_ ? ToSeconds(rest_.StillFor())
                            : std::max(options_.start.min_wait, options_.start.max_wait) +
                                  options_.keyframes.max_interval;
  if (CountTracks(observations) < ImageAgreement::kFewestInliers) longest = 0;
  while (window.Span() > longest) window.DropOldestFrame();
}

void Estimator::AddRecentRest(Window& window) const {
  const std::deque<Frame>& frames = window.frames();
  for (std::size_t i = 1; at_rest_ && i < frames.size(); ++i) {
    if (frames[i].at_rest || frames.back().stamp - frames[i - 1].stamp > rest_.StillFor()) continue;
    window.AddConstraint(rest_.RestMeasurement(window, i));
  }
}

void Estimator::GoOnWithStart() {
  std::optional<Window> initialized = start_.GoOn(window());
  if (!initialized) return;
  AddRecentRest(*initialized);
  sliding_.Reset(std::move(*initialized));
  phase_ = Phase::kWithholding;
  images_.Begin(window().frames().back().stamp);
}

std::optional<OutlierSummary> Estimator::BeginUpdate() {
  const BeforeSolve before{
      GivesPoses(phase_) ? std::optional(InOutputWorld()) : std::nullopt,
      Transformed(OutputFromWindow(window()), window().frames().end()[-2].State())};
  const double limit = sliding_.effort() + kEffortAtOnce;
  if (!sliding_.BeginUpdate(phase_)) return std::nullopt;
  // A frame that is no keyframe will not be there to go back to.
  const double left = window().frames().back().keyframe ? limit - sliding_.effort() : HUGE_VAL;
  if (sliding_.SettleConflict(left)) return FinishUpdate(before);
  paused_ = {before, covariance_, geo_, checkpoint_, pose_is_due_};
  KeepFixesOutOfOutput(before);
  return OutlierSummary{};
}

std::optional<OutlierSummary> Estimator::ResumeUpdate() {
  Frame newest = window().frames().back();
  if (!sliding_.SettleConflict(kEffortAtOnce)) return OutlierSummary{};
  PausedUpdate paused = std::exchange(paused_, std::nullopt).value();
  covariance_ = paused.covariance;
  geo_ = std::move(paused.geo);
  checkpoint_ = std::move(paused.checkpoint);
  pose_is_due_ = paused.pose_is_due;
  std::optional<OutlierSummary> outliers = FinishUpdate(paused.before);

  const NavState keyframe = window().frames().back().State();
  CarryForward(keyframe, *newest.imu, newest.stamp);
  newest.SetState(newest.imu->Predict(keyframe));
  sliding_.window().AddFrame(std::move(newest));
  for (const auto& change : paused.changes) change(sliding_.window());
  return outliers;
}

// The other sensors' new measurements are judged by this solve, and enter the next.
std::optional<OutlierSummary> Estimator::FinishUpdate(const BeforeSolve& before) {
  std::optional<OutlierSummary> outliers = Judge(before);
  if (!outliers) return std::nullopt;
  wheels_.Review(sliding_, warnings_);
  if (GivesPoses(phase_)) geo_ = fixes_.Review(InOutputWorld(), phase_, sliding_, warnings_);
  return outliers;
}

void Estimator::KeepFixesOutOfOutput(const BeforeSolve& before) {
  if (!window().BlockOf(kGeoId).constant()) KeepOutputAt(before.last_keyframe, sliding_.window());
}

std::optional<OutlierSummary> Estimator::Judge(const BeforeSolve& before) {
  std::optional<OutlierSummary> outliers = sliding_.FinishUpdate(phase_);
  PhaseEvidence evidence{
      sliding_.MeasureScale(phase_, std::min(fixes_.ScaleSigma(), wheels_.ScaleSigma())),
      images_.Note(*outliers, window().frames().back().stamp),
      pose_is_due_ || std::ranges::any_of(window().frames(), &Frame::at_rest) ||
          window().Span() >= options_.start.max_wait ||
          StereoGivesScale(window(), window().typical_inverse_depth())};
  Phase next = NextPhase(phase_, evidence, options_.start);
  if (ScaleHasSettled(next) && !evidence.scale.would_forget && sliding_.PutOffSettling()) {
    evidence.scale.sigma = HUGE_VAL;
    next = NextPhase(phase_, evidence, options_.start);
  }
  if (pose_is_due_.value_or(true) && !Enter(next)) return std::nullopt;
  KeepFixesOutOfOutput(before);
  const std::optional<StateMatrix> covariance = sliding_.NewestCovariance();
  std::optional<Eigen::MatrixXd> of_calibration = sliding_.CalibrationCovariance();
  if (!covariance || !of_calibration) {
    // Rounding can do this to a sound window. The predicted covariance stands in.
    VLOG(1) << "singular: no covariance";
    images_.Doubt();
    return GivesPoses(phase_) ? outliers : std::nullopt;
  }
  covariance_ = *covariance;
  if (before.predicted) jumps_.Compare(*before.predicted, InOutputWorld().state);
  if (GivesPoses(phase_) && evidence.images_agree && !Divergence()) {
    TakeStock(std::move(*of_calibration));
  }
  return outliers;
}

// After a solve where all is well.
void Estimator::TakeStock(Eigen::MatrixXd calibration_covariance) {
  if (window().frames().back().keyframe) {
    sliding_.window().ReleaseGrossErrors(calibration_covariance);
  }
  calibration_parameters_ = std::make_shared<const std::vector<CalibrationParameter>>(
      window().calibration().Parameters(calibration_covariance));
  checkpoint_ = {Bridge(InOutputWorld()), window().calibration(),
                 std::move(calibration_covariance)};
  if (options_.online_calibration.intrinsics) lenses_ = RigLenses(window().calibration());
}

// Does what the transition calls for. False if that failed.
bool Estimator::Enter(Phase next) {
  if (next == phase_) return true;
  VLOG(1) << "phase: " << kPhaseNames[static_cast<int>(next)];
  if (ScaleHasSettled(next) && !ScaleHasSettled(phase_) && !sliding_.SettleScale()) return false;
  if (GivesPoses(next) && !GivesPoses(phase_) && !PlaceFirstPose()) return false;
  phase_ = next;
  return true;
}

bool Estimator::PlaceFirstPose() {
  const Frame& newest = window().frames().back();
  Arrival arrival{{}, newest.id};
  arrival.newest.state.world_from_imu = Levelled(newest.State().world_from_imu);
  if (checkpoint_) {
    const std::optional<StateMatrix> covariance = sliding_.NewestCovariance();
    if (!covariance) return false;
    const Bridge& bridge = checkpoint_->bridge;
    if (pose_is_due_) {
      arrival.newest = WithWrongCalibration(bridge.Held(), newest.State(), seconds_given_out_);
    } else {
      arrival = bridge.ArrivalOf(window(), *covariance);
    }
  }
  sliding_.AnchorAt(arrival.newest, arrival.anchor);
  start_position_ = window().FrameOf(arrival.anchor).State().position;
  pose_is_due_.reset();
  return sliding_.NewestCovariance().has_value();
}

std::optional<RestartReason> Estimator::Divergence() const {
  if (phase_ == Phase::kGathering) return std::nullopt;
  const Frame& newest = window().frames().back();
  if (!IsPlausible(newest.State(), options_.start)) return RestartReason::kImplausibleState;
  // A start that is contradicted at once is mostly in a false minimum, and no pose hangs on it yet.
  if (images_.IsRefuted(phase_ == Phase::kWithholding)) return RestartReason::kFeaturesDisagree;
  if (images_.SecondsBlind(newest.stamp) > options_.imu.max_dead_reckoning) {
    return RestartReason::kNoFeatures;
  }
  return std::nullopt;
}

// Empty if no pose had come from the window, so that the application has nothing to learn.
std::optional<Restart> Estimator::StartOver(RestartReason reason) {
  VLOG(1) << "start over: " << kRestartReasonNames[static_cast<int>(reason)];
  CalibrationStates calibration = checkpoint_ ? checkpoint_->calibration : given_calibration_;
  if (checkpoint_ && checkpoint_->calibration_covariance.size() > 0) {
    calibration.Remember(checkpoint_->calibration_covariance);
  }
  if (checkpoint_ && GivesPoses(phase_) && reason != RestartReason::kNoFeatures) {
    checkpoint_->bridge.DistrustImu();
  }
  if (GivesPoses(phase_)) last_restart_ = window().frames().back().stamp;
  sliding_.Reset(Window(std::move(calibration), window().noise(), options_.vision));
  start_.Cancel();
  paused_.reset();
  fixes_.Restart();
  geo_.reset();
  quarantine_ = {};  // it may have been the estimate that was wrong
  at_rest_ = false;
  images_ = {};
  if (!GivesPoses(std::exchange(phase_, Phase::kGathering))) return std::nullopt;
  const std::deque<NavState> states = std::exchange(unfinished_, {});
  return Restart{reason, {states.begin(), states.end()}};
}

SlideOutcome Estimator::Slide() {
  if (!is_up_to_date() || !std::exchange(slide_is_due_, false) || !GivesPoses(phase_)) return {};
  SlideOutcome outcome = sliding_.Slide(phase_);
  std::vector<NavState> reported;
  for (const NavState& state : outcome.states) {
    if (unfinished_.empty() || state.stamp != unfinished_.front().stamp) continue;
    unfinished_.pop_front();
    reported.push_back(state);
  }
  outcome.states = std::move(reported);
  return outcome;
}

Health Estimator::PoseHealth() const {
  constexpr double kSlowWithoutDepth = 0.3;  // m/s
  if (!images_.HasEnoughToTrack() || is_retired_) return Health::kImuOnly;
  // A rig that moves and yet sees no depth has only the IMU's word for how fast.
  // Just after a restart, a view that does not change is as likely what caused it.
  const Frame& newest = window().frames().back();
  const bool has_just_restarted =
      last_restart_ && ToSeconds(newest.stamp - *last_restart_) < options_.start.max_wait;
  const bool is_still = phase_ == Phase::kNoParallax && !has_just_restarted &&
                        newest.State().velocity.norm() < kSlowWithoutDepth;
  const bool has_scale = is_still || phase_ == Phase::kScaleSettled;
  const bool is_steady = images_.is_trusted() && !paused_ && !is_off_track_ &&
                         !sliding_.is_unsure() && !window().calibration().is_in_doubt() &&
                         !jumps_.IsShaken(newest.stamp);
  return has_scale && is_steady ? Health::kTracking : Health::kInitializing;
}

FrameEstimate Estimator::Report() {
  FrameEstimate report{Health::kInitializing, std::nullopt, at_rest_, images_.inliers(),
                       calibration_parameters_};
  if (GivesPoses(phase_)) {
    report.estimate = InOutputWorld();
    report.health = PoseHealth();
    report.geo = geo_;
    if (report.geo) report.geo->state.stamp = report.estimate->state.stamp;
    unfinished_.push_back(report.estimate->state);
  } else if (checkpoint_) {
    report.estimate = checkpoint_->bridge.Held();
    report.health = Health::kRecovering;
  }
  fixes_.Count(report.aiding);
  wheels_.Count(report.aiding);
  report.warnings = std::exchange(warnings_, {});
  return report;
}

std::vector<NavState> Estimator::PendingStates() const {
  std::vector<NavState> states;
  if (unfinished_.empty()) return states;
  for (std::size_t i = 0; i < window().frames().size(); ++i) AppendStates(window(), i, states);
  std::erase_if(states,
                [&](const NavState& state) { return state.stamp < unfinished_.front().stamp; });
  return states;
}

Estimate Estimator::InOutputWorld() const {
  const Eigen::Isometry3d output_from_window = OutputFromWindow(window());
  Estimate estimate{Transformed(output_from_window, window().frames().back().State()),
                    Transformed(output_from_window, covariance_)};
  const Eigen::Vector<double, kStateSize> withheld = WithheldFrom(estimate.state, window());
  estimate.covariance += withheld * withheld.transpose();
  jumps_.Widen(estimate);
  return ScaleHasSettled(phase_) ? estimate : WithOpenScale(estimate, start_position_);
}

double Estimator::AgeOf(Nanoseconds image_stamp) const {
  return ToSeconds(image_stamp - first_image_stamp_.value_or(image_stamp));
}

double Estimator::TimeOffsetAt(Nanoseconds image_stamp) const {
  return window().calibration().TimeOffsetAt(AgeOf(image_stamp));
}

double Estimator::ExposureOffsetOf(Nanoseconds image_stamp) const {
  return window().calibration().TimeOffsetAt(AgeOf(image_stamp),
                                             FrameClock(frame_clock_).Add(image_stamp));
}

Nanoseconds Estimator::ExposureTime(Nanoseconds image_stamp,
                                    std::optional<Nanoseconds> before) const {
  const Nanoseconds time = image_stamp + ToNanoseconds(ExposureOffsetOf(image_stamp));
  return before ? std::max(time, *before + kShortestFrameGap) : time;
}

Estimate Estimator::Carried(const Estimate& estimate, std::span<const ImuStep> steps) const {
  if (steps.empty()) return estimate;
  Preintegration imu(window().noise().imu, options_.imu.gravity, estimate.state,
                     window().calibration().imu_scale());
  imu.Integrate(steps);
  return {imu.Predict(estimate.state), imu.PredictCovariance(estimate.state, estimate.covariance)};
}

void Estimator::Succeed(const Estimator& former) {
  fixes_ = former.fixes_;
  fixes_.Restart();
  wheels_ = former.wheels_;
  given_calibration_.ReportLike(former.given_calibration_);
  sliding_.Reset(Window(given_calibration_, window().noise(), options_.vision));
}

void Estimator::Retire() {
  is_retired_ = true;
  start_.Cancel();
  paused_.reset();
  sliding_.DropConflict();
}

void Estimator::Retrace(const std::optional<Estimate>& given_out, double seconds_given_out) {
  seconds_given_out_ = seconds_given_out;
  pose_is_due_ = given_out.has_value();
  if (!given_out) return;
  Estimate pose = *given_out;
  if (!window().frames().empty()) pose.state.stamp = window().frames().back().stamp;
  pose.state.gyro_bias.setZero();  // it was estimated with a wrong calibration
  checkpoint_ = {Bridge(pose), given_calibration_, {}};
}

bool Estimator::AddFactor(const UserFactor& factor) {
  std::vector<Block> blocks;
  Measurement measurement{{next_user_factor_, 0, FactorKind::kUser},
                          {factor.cost, factor.loss, {}}};
  for (const StateRef& state : factor.states) {
    const auto frame =
        std::find_if(window().frames().begin(), window().frames().end(), [&](const Frame& other) {
          return other.keyframe && other.image_stamp == state.image_stamp;
        });
    if (frame == window().frames().end()) return false;
    blocks.push_back(state.part == StatePart::kPose ? frame->pose : frame->motion);
    measurement.factor.blocks.push_back(blocks.back().id());
    measurement.id.frame = std::max(measurement.id.frame, frame->id);
  }
  CheckFactorGauge(factor, blocks);
  ++next_user_factor_;
  ChangeWindow([measurement](Window& window) { window.AddConstraint(measurement); });
  return true;
}

}  // namespace marvio
