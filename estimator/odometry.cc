#include "marvio/estimator/odometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "marvio/estimator/input/input_checks.h"
#include "marvio/estimator/input/input_queue.h"
#include "marvio/estimator/input/user_factor_checks.h"
#include "marvio/estimator/map/map_file.h"
#include "marvio/estimator/map/map_thread.h"
#include "marvio/estimator/pipeline/accel_check.h"
#include "marvio/estimator/pipeline/estimator.h"
#include "marvio/estimator/pipeline/fixed_feature_filter.h"
#include "marvio/estimator/pipeline/realigner.h"
#include "marvio/estimator/pipeline/repeat_filter.h"
#include "marvio/estimator/pipeline/result_queue.h"
#include "marvio/estimator/pipeline/stopwatch.h"
#include "marvio/factors/geometry/isometry.h"
#include "marvio/frontend/tracker.h"

namespace marvio {
namespace {

// About 60 MB and 140 MB more, with the default options.
constexpr std::size_t kWholeResults = 5000;
constexpr std::size_t kMostResults = 50000;

// For this long, frames that only repeat an earlier one are passed over and make no keyframe.
constexpr double kRepeatPatience = 0.2;  // s

using Images = QueuedFrame::Images;
using Observations = QueuedFrame::Observations;

// A copy of a cv::Mat shares its pixels.
Calibration WithOwnMasks(Calibration calibration) {
  for (RigCamera& camera : calibration.cameras) camera.mask = camera.mask.clone();
  return calibration;
}

// The map's graph is made of the recovered factors.
OdometryOptions WithFactorsForMap(OdometryOptions options) {
  options.prior.recover_factors |= options.map.enabled;
  return options;
}

bool HasGap(std::span<const ImuStep> steps, double seconds) {
  return std::ranges::any_of(
      steps, [&](const ImuStep& step) { return ToSeconds(step.duration) > seconds; });
}

template <class T>
void Append(std::vector<T>&& more, std::vector<T>& all) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void Include(SlideOutcome outcome, FrameResult& result) {
  Append(std::move(outcome.states), result.smoothed);
  Append(std::move(outcome.points), result.points);
  Append(std::move(outcome.priors), result.priors);
  Append(std::move(outcome.recovered), result.recovered);
  Append(std::move(outcome.warnings), result.warnings);
}

void Include(std::optional<Restart> restart, FrameResult& result) {
  if (!restart) return;
  result.restart_reason = restart->reason;
  Append(std::move(restart->states), result.smoothed);
}

void AnnounceRestart(FrameResult& result) {
  if (!result.restart_reason) return;
  result.restarted = true;
  result.warnings.push_back(
      fmt::format("restart at image {}: {}", result.image_stamp,
                  kRestartReasonNames[static_cast<int>(*result.restart_reason)]));
}

void Include(FrameEstimate report, FrameResult& result) {
  result.health = report.health;
  result.estimate = std::move(report.estimate);
  result.at_rest = report.at_rest;
  result.landmarks = report.landmarks;
  result.calibration = std::move(report.calibration);
  result.geo = std::move(report.geo);
  result.aiding = report.aiding;
  Append(std::move(report.warnings), result.warnings);
}

// Adds the time that `stage` takes to `seconds`.
template <class Stage>
auto Timed(double& seconds, Stage stage) {
  const Stopwatch stopwatch(seconds);
  return stage();
}

}  // namespace

// The estimator knows only times on the Timeline. They turn back into stamps on their way out.
class Odometry::Impl {
 public:
  Impl(const Calibration& calibration, const OdometryOptions& options)
      : calibration_(WithOwnMasks(calibration)),
        options_(options),
        estimator_(calibration_, WithFactorsForMap(options)),
        realigner_(calibration_, WithFactorsForMap(options)),
        repeats_(calibration_),
        fixed_(calibration_.cameras),
        accel_check_(calibration_, options.imu.gravity),
        input_(calibration.time_offset) {
    if (options.map.enabled) map_.emplace(Mapper(calibration_, options, {}));
  }

  MapThread& map() {
    if (!map_) throw std::logic_error("there is no map without map.enabled");
    return *map_;
  }

  void LoadMap(const std::filesystem::path& file) {
    if (!map_ || last_time_) {
      throw std::logic_error("a map is loaded with map.enabled, and before the first frame");
    }
    map_.emplace(Mapper(calibration_, options_, LoadMapFile(file)));
  }

  InputStatus AddImu(ImuSample sample) {
    CheckImuSample(sample);
    sample.gyro -= calibration_.imu_intrinsics.GyroOffsetBy(sample.accel);
    const InputStatus status = input_.AddImu(sample);
    ProcessWaitingFrames();
    ImuBuffer& imu = input_.imu();
    if (!imu.empty()) imu.ForgetBefore(imu.last_stamp() - ToNanoseconds(kLongestLead));
    return status;
  }

  InputStatus AddImages(Nanoseconds stamp, Images images) {
    // Made here, since an application with its own front end needs none.
    if (!tracker_) tracker_.emplace(calibration_.cameras, options_.tracker);
    tracker_->Check(images);
    return AddFrame({stamp, std::move(images)});
  }

  InputStatus AddFrame(QueuedFrame frame) {
    const InputStatus status = input_.AddFrame(std::move(frame));
    ProcessWaitingFrames();
    input_.OwnPixels();
    return status;
  }

  InputStatus AddFactor(const UserFactor& factor) {
    CheckFactorShape(factor);
    UserFactor guarded = Guarded(factor, warnings_);
    for (StateRef& state : guarded.states) state.image_stamp += camera_setting_.shift;
    if (!estimator_.AddFactor(guarded)) return InputStatus::kTooLate;
    realigner_.Keep(guarded);
    return InputStatus::kAccepted;
  }

  template <class Measured>
  InputStatus AddAiding(Measured measured) {
    CheckAiding(measured);
    measured.arrival = std::max(measured.arrival, measured.stamp) + imu_setting_.shift;
    measured.stamp += imu_setting_.shift;
    realigner_.Forward(measured);
    return estimator_.Add(measured);
  }

  std::optional<NavState> Propagated() {
    if (!propagated_) return std::nullopt;
    const ImuBuffer& imu = input_.imu();
    if (ToSeconds(imu.last_stamp() - last_seen_) > options_.imu.max_dead_reckoning ||
        input_.timeline().ImuSettingAt(imu.last_stamp()).number != imu_setting_.number) {
      return std::nullopt;
    }
    const std::vector<ImuStep> steps = imu.Steps(propagated_->stamp, imu.last_stamp());
    if (HasGap(steps, kSmallestJump)) return std::nullopt;
    const ImuScale scale = estimator_.window().calibration().imu_scale();
    for (const ImuStep& step : steps) Propagate(step, options_.imu.gravity, *propagated_, scale);
    NavState state = *propagated_;
    Restamp(state.stamp);
    return state;
  }

  [[nodiscard]] std::vector<NavState> PendingStates() const {
    std::vector<NavState> states = estimator_.PendingStates();
    for (NavState& state : states) Restamp(state.stamp);
    return states;
  }

  [[nodiscard]] Calibration CurrentCalibration() const {
    Calibration calibration = WithOwnMasks(estimator_.window().calibration().Current());
    calibration.time_offset += ClockSkew();
    return calibration;
  }

  std::vector<FrameResult> TakeResults() { return results_.Take(); }
  [[nodiscard]] const Calibration& calibration() const { return calibration_; }
  [[nodiscard]] const OdometryOptions& options() const { return options_; }
  [[nodiscard]] const Estimator& estimator() const { return estimator_; }

 private:
  struct Tracked {
    Observations features;
    bool keyframe = false;
  };

  [[nodiscard]] Nanoseconds ExposureTime(const QueuedFrame& frame) const {
    const std::optional<double> found = realigner_.PendingOffset();
    return found ? frame.placed.time + ToNanoseconds(*found)
                 : estimator_.ExposureTime(frame.placed.time, last_time_);
  }

  // The stamps of poses rise, even when the time offset has been found to be far smaller.
  [[nodiscard]] Nanoseconds PoseTime(Nanoseconds exposure) const {
    return last_pose_time_ ? std::max(exposure, *last_pose_time_ + kShortestFrameGap) : exposure;
  }

  // What the steps that only one clock has taken add to the offset between the stamps themselves.
  [[nodiscard]] double ClockSkew() const {
    return ToSeconds(camera_setting_.shift - imu_setting_.shift);
  }

  void Restamp(Nanoseconds& time) const { time -= input_.timeline().ImuSettingAt(time).shift; }

  void ProcessWaitingFrames() {
    const ImuBuffer& imu = input_.imu();
    while (input_.NextFrame() != nullptr && !imu.empty()) {
      const Nanoseconds time = ExposureTime(*input_.NextFrame());
      if (PoseTime(time) > imu.last_stamp()) return;
      QueuedFrame frame = input_.TakeFrame();
      FrameResult result;
      result.image_stamp = frame.stamp;
      last_image_time_ = frame.placed.time;
      if (time >= imu.first_stamp()) Process(frame, time, result);
      Complete(result);
      results_.Add(std::move(result));
    }
  }

  void Process(QueuedFrame& frame, Nanoseconds time, FrameResult& result) {
    StageTimes& times = result.times;
    if (realigner_.PendingOffset()) {
      last_time_ = Timed(times.solving,
                         [&] { return realigner_.Replay(input_.imu(), time, estimator_, result); });
      accel_check_.Assume(realigner_.calibration());
    }
    const Nanoseconds before = last_time_.value_or(time);
    const FrameInput input = TakeImu(frame, before, time);
    last_time_ = time;
    Prediction prediction = Timed(times.marginalizing, [&] { return estimator_.Predict(input); });
    Include(std::move(prediction.restart), result);
    Include(std::move(prediction.dropped), result);
    Tracked tracked = Timed(times.tracking, [&] {
      const bool is_repeat = repeats_.Apply(frame, input.steps, *warnings_);
      if (!is_repeat) last_news_ = time;
      fixed_.Advance(input.steps);
      return Track(frame, realigner_.Guide(prediction.turn), ToSeconds(time - before),
                   !is_repeat || ToSeconds(time - last_news_) > kRepeatPatience);
    });
    Correction correction = Timed(
        times.solving, [&] { return estimator_.Correct(tracked.features, tracked.keyframe); });
    if (tracker_ && !realigner_.MayMisjudgeTracks()) tracker_->Drop(correction.bad_tracks);
    Include(std::move(correction.restart), result);
    // The map takes the window before the slide, while that still has all of this frame's features.
    std::optional<Window> solved;
    if (map_ && tracked.keyframe && estimator_.is_up_to_date() && map_->HasRoom()) {
      solved = estimator_.window();
    }
    Include(Timed(times.marginalizing, [&] { return estimator_.Slide(); }), result);
    Include(estimator_.Report(), result);
    result.keyframe = tracked.keyframe;
    result.observations = std::move(tracked.features);
    repeats_.Review(result);
    Timed(times.tracking, [&] { CheckAccel(input, result); });
    propagated_.reset();
    if (result.estimate) GiveOutPose(time, result);
    if (map_) {
      Nanoseconds stamp = result.estimate ? result.estimate->state.stamp : time;
      Restamp(stamp);
      const Images* images = std::get_if<Images>(&frame.content);
      map_->AddFrame(time, stamp, result, std::move(solved), images ? images->front() : cv::Mat());
      if (!options_.prior.recover_factors) result.recovered.clear();
    }
    Timed(times.tracking, [&] { realigner_.Review(input, input_.imu(), result); });
    Timed(times.solving, [&] { realigner_.PrepareReplay(input_.imu(), time, estimator_); });
    AnnounceRestart(result);
  }

  void CheckAccel(const FrameInput& input, FrameResult& result) {
    if (input.steps.empty() || input.clock_stepped) accel_check_.ForgetTurns();
    accel_check_.AddSteps(input.steps);
    if (!result.at_rest && !realigner_.IsUnfounded()) {
      accel_check_.AddFeatures(input.image_stamp, result.observations, input_.imu(), input.stamp);
    }
    accel_check_.Qualify(result);
  }

  // A pose that is held, or carried forward from its frame's time, is final at once.
  void GiveOutPose(Nanoseconds time, FrameResult& result) {
    Estimate& estimate = result.estimate.value();
    const Nanoseconds pose_time = PoseTime(time);
    last_pose_time_ = pose_time;
    if (result.health == Health::kRecovering) {
      estimate.state.stamp = pose_time;
      result.smoothed.push_back(estimate.state);
      return;
    }
    if (pose_time > time) {
      const std::vector<ImuStep> steps = input_.imu().Steps(time, pose_time);
      estimate = estimator_.Carried(estimate, steps);
      if (result.geo) result.geo = estimator_.Carried(*result.geo, steps);
      estimator_.ForgetReported();
      result.smoothed.push_back(estimate.state);
    }
    propagated_ = estimate.state;
    if (result.health != Health::kImuOnly) last_seen_ = time;
  }

  // What the IMU says of the time from the frame before to this one.
  FrameInput TakeImu(const QueuedFrame& frame, Nanoseconds before, Nanoseconds time) {
    ImuBuffer& imu = input_.imu();
    FrameInput input{frame.placed.time, time, {}};
    if (before >= imu.first_stamp()) input.steps = imu.Steps(before, time);
    // No straight line bridges so long a silence of both sensors.
    if (HasGap(input.steps, options_.imu.max_dead_reckoning)) input.steps.clear();
    imu.ForgetBefore(std::min(realigner_.NeedsImuFrom(time), accel_check_.NeedsImuFrom(time)));
    input.clock_stepped = Adopt(frame.placed.setting, camera_setting_, "camera");
    input.clock_stepped |= Adopt(input_.timeline().ImuSettingAt(time), imu_setting_, "IMU");
    return input;
  }

  // Returns whether the clock has stepped.
  bool Adopt(const ClockSetting& setting, ClockSetting& current, const char* sensor) {
    const ClockSetting before = std::exchange(current, setting);
    if (setting.number == before.number) return false;
    warnings_->push_back(
        fmt::format("the {}'s clock has stepped; its stamps are now taken to be {:.3f} s ahead",
                    sensor, -ToSeconds(setting.shift)));
    return true;
  }

  // Adds what does not come from the estimator, and puts the other stamps on the IMU's own clock.
  void Complete(FrameResult& result) {
    result.time_offset = estimator_.TimeOffsetAt(last_image_time_) + ClockSkew();
    const Window& window = estimator_.window();
    for (int camera = 0; camera < window.calibration().camera_count(); ++camera) {
      result.imu_from_camera.push_back(IsometryOf(window.calibration().extrinsics(camera)));
    }
    result.window_size = static_cast<int>(window.frames().size());
    result.imu_noise = window.noise().imu;
    result.pixel_noise = window.noise().pixel;
    if (const std::size_t strays = input_.TakeStrayCount(); strays > 0) {
      warnings_->push_back(
          fmt::format("IMU samples or frames dropped for a stray stamp: {}", strays));
    }
    result.warnings.insert(result.warnings.end(), warnings_->begin(), warnings_->end());
    warnings_->clear();

    if (result.estimate) Restamp(result.estimate->state.stamp);
    if (result.geo) Restamp(result.geo->state.stamp);
    for (NavState& state : result.smoothed) Restamp(state.stamp);
    for (PriorRecord& record : result.priors) Restamp(record.stamp);
    for (RecoveredFactors& factors : result.recovered) {
      Restamp(factors.from.stamp);
      Restamp(factors.to.stamp);
    }
  }

  // Every image is tracked, and only a keyframe's is worth the front end's full care.
  Tracked Track(QueuedFrame& frame, const Eigen::Quaterniond& turn, double seconds,
                bool may_be_keyframe) {
    const Images* images = std::get_if<Images>(&frame.content);
    Tracked tracked;
    if (images != nullptr) {
      tracked.features = tracker_->Track(*images, turn, seconds);
    } else {
      tracked.features = std::move(std::get<Observations>(frame.content));
    }
    LeaveOutFixed(tracked.features);
    tracked.keyframe = may_be_keyframe && estimator_.IsKeyframe(tracked.features);
    if (tracked.keyframe && images != nullptr) {
      tracked.features = tracker_->CompleteKeyframe();
      LeaveOutFixed(tracked.features);
    }
    return tracked;
  }

  // Keeps the features that belong to the scene.
  void LeaveOutFixed(Observations& features) {
    const FixedFeatures::Verdict fixed =
        fixed_.Apply(features, estimator_.window().noise().pixel, *warnings_);
    if (!fixed.found.empty()) estimator_.Forget(fixed.found);
    if (tracker_) tracker_->DropFixed(fixed.beside_scene);
  }

  Calibration calibration_;
  OdometryOptions options_;
  Estimator estimator_;
  Realigner realigner_;
  RepeatFilter repeats_;
  FixedFeatureFilter fixed_;
  AccelCheck accel_check_;
  std::optional<Tracker> tracker_;
  InputQueue input_;
  ResultQueue results_{kWholeResults, kMostResults};
  // For the next result. The application's factors add to them too.
  std::shared_ptr<std::vector<std::string>> warnings_ =
      std::make_shared<std::vector<std::string>>();

  // Of the last frame processed.
  std::optional<Nanoseconds> last_time_;
  std::optional<Nanoseconds> last_pose_time_;
  Nanoseconds last_image_time_ = 0;
  Nanoseconds last_news_ = 0;  // the last that was no repeat
  ClockSetting camera_setting_;
  ClockSetting imu_setting_;

  std::optional<NavState> propagated_;
  Nanoseconds last_seen_ = 0;  // the last frame whose estimate rested on features
  std::optional<MapThread> map_;
};

Odometry::Odometry(const Calibration& calibration, const OdometryOptions& options) {
  CheckCalibration(calibration);
  CheckOptions(options);
  impl_ = std::make_unique<Impl>(calibration, options);
}

Odometry::~Odometry() = default;
Odometry::Odometry(Odometry&& other) noexcept = default;
Odometry& Odometry::operator=(Odometry&& other) noexcept = default;

void Odometry::Reset() { impl_ = std::make_unique<Impl>(impl_->calibration(), impl_->options()); }

InputStatus Odometry::AddImu(const ImuSample& sample) { return impl_->AddImu(sample); }

InputStatus Odometry::AddImages(Nanoseconds stamp, std::vector<cv::Mat> images) {
  return impl_->AddImages(stamp, std::move(images));
}

InputStatus Odometry::AddFeatures(Nanoseconds stamp, std::vector<FeatureObservation> observations) {
  CheckObservations(observations, impl_->calibration());
  return impl_->AddFrame({stamp, std::move(observations)});
}

InputStatus Odometry::AddPositionFix(const PositionFix& fix) { return impl_->AddAiding(fix); }

InputStatus Odometry::AddWheelSpeed(const WheelSpeed& speed) { return impl_->AddAiding(speed); }

InputStatus Odometry::AddFactor(const UserFactor& factor) { return impl_->AddFactor(factor); }

std::vector<FrameResult> Odometry::TakeResults() { return impl_->TakeResults(); }

std::optional<NavState> Odometry::Propagated() const { return impl_->Propagated(); }

std::vector<NavState> Odometry::PendingStates() const { return impl_->PendingStates(); }

std::vector<MapPoint> Odometry::PendingPoints() const {
  // Until it gives poses, the window has a world of its own.
  if (PendingStates().empty()) return {};
  const Window& window = sliding_window().window();
  std::vector<MapPoint> points;
  for (const auto& [id, landmark] : window.landmarks()) AppendPoint(window, landmark, points);
  return points;
}

Calibration Odometry::CurrentCalibration() const { return impl_->CurrentCalibration(); }

void Odometry::LoadMap(const std::filesystem::path& file) { impl_->LoadMap(file); }

std::vector<MapUpdate> Odometry::TakeMapUpdates() { return impl_->map().TakeUpdates(); }

void Odometry::WaitForMap(int backlog) { impl_->map().Wait(std::max(backlog, 0)); }

MapSnapshot Odometry::SnapshotOfMap() { return MapSnapshot(impl_->map().Snapshot()); }

const SlidingWindow& Odometry::sliding_window() const {
  return impl_->estimator().sliding_window();
}

}  // namespace marvio
