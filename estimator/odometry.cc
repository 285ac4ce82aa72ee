#include "marvio/estimator/odometry.h"

#include <deque>
#include <utility>
#include <variant>

#include "marvio/estimator/estimator.h"
#include "marvio/estimator/imu_buffer.h"
#include "marvio/estimator/input_checks.h"
#include "marvio/estimator/stopwatch.h"
#include "marvio/frontend/tracker.h"

namespace marvio {
namespace {

// How far one stream may run ahead of the other.
constexpr Nanoseconds kLongestImuLead = ToNanoseconds(600);
constexpr std::size_t kMostWaitingFrames = 1000;
// Keeps frames apart on the IMU's clock when the time offset's estimate falls.
constexpr Nanoseconds kShortestFrameGap = 1000;

using Images = std::vector<cv::Mat>;
using Observations = std::vector<FeatureObservation>;

std::vector<std::unique_ptr<Camera>> MakeCameras(const Calibration& calibration) {
  std::vector<std::unique_ptr<Camera>> cameras;
  for (const RigCamera& camera : calibration.cameras) {
    cameras.push_back(MakeCamera(camera.intrinsics));
  }
  return cameras;
}

}  // namespace

class Odometry::Impl {
 public:
  Impl(const Calibration& calibration, const OdometryOptions& options)
      : calibration_(calibration),
        options_(options),
        cameras_(MakeCameras(calibration)),
        estimator_(calibration, options, cameras_[0]->FocalLength()) {}

  InputStatus AddImu(const ImuSample& sample) {
    CheckImuSample(sample);
    if (!imu_.empty() && sample.stamp <= imu_.last_stamp()) return InputStatus::kOutOfOrder;
    imu_.Add(sample);
    ProcessWaitingFrames();
    imu_.ForgetBefore(sample.stamp - kLongestImuLead);
    return InputStatus::kAccepted;
  }

  InputStatus AddImages(Nanoseconds stamp, Images images) {
    // Made here, since an application with its own front end needs none.
    if (!tracker_) tracker_.emplace(calibration_.cameras, options_.tracker);
    tracker_->Check(images);
    return AddFrame(stamp, std::move(images));
  }

  InputStatus AddFrame(Nanoseconds stamp, std::variant<Images, Observations> content) {
    if (last_image_stamp_ && stamp <= *last_image_stamp_) return InputStatus::kOutOfOrder;
    if (waiting_.size() >= kMostWaitingFrames) return InputStatus::kImuStalled;
    if (!imu_.empty() && OnImuClock(stamp) < imu_.last_stamp() - kLongestImuLead) {
      return InputStatus::kTooLate;
    }
    last_image_stamp_ = stamp;
    waiting_.push_back({stamp, std::move(content)});
    ProcessWaitingFrames();
    return InputStatus::kAccepted;
  }

  std::optional<NavState> Propagated() {
    if (!propagated_) return std::nullopt;
    if (recovering_ ||
        imu_.last_stamp() - *last_stamp_ > ToNanoseconds(options_.imu.max_dead_reckoning)) {
      propagated_->stamp = imu_.last_stamp();
    }
    for (const ImuStep& step : imu_.Steps(propagated_->stamp, imu_.last_stamp())) {
      Propagate(step, options_.imu.gravity, *propagated_);
    }
    return propagated_;
  }

  [[nodiscard]] Calibration CurrentCalibration() const {
    Calibration calibration = calibration_;
    calibration.time_offset = *estimator_.window().time_offset.data();
    for (std::size_t i = 0; i < cameras_.size(); ++i) {
      calibration.cameras[i].imu_from_camera = ImuFromCamera(i);
    }
    return calibration;
  }

  std::vector<FrameResult> TakeResults() { return std::exchange(results_, {}); }
  [[nodiscard]] const Calibration& calibration() const { return calibration_; }
  Estimator& estimator() { return estimator_; }

 private:
  struct WaitingFrame {
    Nanoseconds stamp;
    std::variant<Images, Observations> content;
  };

  [[nodiscard]] Nanoseconds OnImuClock(Nanoseconds image_stamp) const {
    const Nanoseconds stamp = image_stamp + ToNanoseconds(*estimator_.window().time_offset.data());
    return last_stamp_ ? std::max(stamp, *last_stamp_ + kShortestFrameGap) : stamp;
  }

  [[nodiscard]] Eigen::Isometry3d ImuFromCamera(std::size_t camera) const {
    const double* pose = estimator_.window().extrinsics[camera].data();
    return Eigen::Translation3d(PositionOf(pose)) * Eigen::Quaterniond(RotationOf(pose));
  }

  void ProcessWaitingFrames() {
    while (!waiting_.empty() && !imu_.empty()) {
      const Nanoseconds stamp = OnImuClock(waiting_.front().stamp);
      if (stamp > imu_.last_stamp()) return;
      WaitingFrame frame = std::move(waiting_.front());
      waiting_.pop_front();
      FrameResult& result = results_.emplace_back();
      result.image_stamp = frame.stamp;
      if (stamp >= imu_.first_stamp()) Process(frame, stamp, result);
      result.time_offset = *estimator_.window().time_offset.data();
      for (std::size_t i = 0; i < cameras_.size(); ++i) {
        result.imu_from_camera.push_back(ImuFromCamera(i));
      }
    }
  }

  void Process(WaitingFrame& frame, Nanoseconds stamp, FrameResult& result) {
    FrameInput input{frame.stamp, stamp, {}, imu_.GyroAt(stamp)};
    const Nanoseconds before = last_stamp_.value_or(stamp);
    if (before >= imu_.first_stamp()) input.steps = imu_.Steps(before, stamp);
    last_stamp_ = stamp;
    imu_.ForgetBefore(stamp);

    const Eigen::Quaterniond turn = estimator_.Predict(input, result);
    Observe(frame, turn, ToSeconds(stamp - before), result);
    const std::vector<TrackId> bad_tracks = estimator_.Update(sightings_, result);
    if (tracker_) tracker_->Drop(bad_tracks);
    if (result.estimate) propagated_ = result.estimate->state;
    recovering_ = result.health == Health::kRecovering;
  }

  // Fills in the frame's observations and sightings, and whether it is a keyframe.
  void Observe(WaitingFrame& frame, const Eigen::Quaterniond& turn, double seconds,
               FrameResult& result) {
    const Stopwatch stopwatch(result.times.tracking);
    const Images* images = std::get_if<Images>(&frame.content);
    if (images != nullptr) {
      result.observations = tracker_->Track(*images, turn, seconds);
    } else {
      result.observations = std::move(std::get<Observations>(frame.content));
    }
    Sight(result.observations, options_.keyframes.solve_between);
    result.keyframe = estimator_.IsKeyframe(sightings_);
    if (!result.keyframe) return;
    if (images != nullptr) result.observations = tracker_->CompleteKeyframe();
    Sight(result.observations, true);
  }

  // Only a frame that is solved needs its sightings whitened.
  void Sight(const Observations& observations, bool whiten) {
    sightings_.clear();
    for (const FeatureObservation& observation : observations) {
      const Camera& camera = *cameras_[observation.camera];
      const std::optional<Eigen::Vector3d> direction = camera.Unproject(observation.pixel);
      Camera::Jacobian pixel_by_direction = Camera::Jacobian::Zero();
      if (!direction || (whiten && !camera.Project(*direction, &pixel_by_direction))) continue;
      sightings_.push_back(
          {observation.track,
           observation.camera,
           {*direction, observation.weight * pixel_by_direction / options_.vision.pixel_noise}});
    }
  }

  Calibration calibration_;
  OdometryOptions options_;
  std::vector<std::unique_ptr<Camera>> cameras_;
  Estimator estimator_;
  std::optional<Tracker> tracker_;
  ImuBuffer imu_;
  std::deque<WaitingFrame> waiting_;
  std::optional<Nanoseconds> last_image_stamp_;  // of the last frame accepted
  std::optional<Nanoseconds> last_stamp_;        // of the last frame processed, on the IMU's clock
  std::vector<SightLine> sightings_;
  std::vector<FrameResult> results_;
  std::optional<NavState> propagated_;
  bool recovering_ = false;
};

Odometry::Odometry(const Calibration& calibration, const OdometryOptions& options) {
  CheckCalibration(calibration);
  CheckOptions(options);
  impl_ = std::make_unique<Impl>(calibration, options);
}

Odometry::~Odometry() = default;

InputStatus Odometry::AddImu(const ImuSample& sample) { return impl_->AddImu(sample); }

InputStatus Odometry::AddImages(Nanoseconds stamp, std::vector<cv::Mat> images) {
  return impl_->AddImages(stamp, std::move(images));
}

InputStatus Odometry::AddFeatures(Nanoseconds stamp, std::vector<FeatureObservation> observations) {
  CheckObservations(observations, impl_->calibration());
  return impl_->AddFrame(stamp, std::move(observations));
}

InputStatus Odometry::AddFactor(const UserFactor& factor) {
  return impl_->estimator().AddFactor(factor) ? InputStatus::kAccepted : InputStatus::kTooLate;
}

std::vector<FrameResult> Odometry::TakeResults() { return impl_->TakeResults(); }

std::optional<NavState> Odometry::Propagated() const { return impl_->Propagated(); }

std::vector<NavState> Odometry::PendingStates() const { return impl_->estimator().PendingStates(); }

std::vector<MapPoint> Odometry::PendingPoints() const {
  // Until it gives poses, the window has a world of its own.
  if (PendingStates().empty()) return {};
  const Window& window = sliding_window().window();
  std::vector<MapPoint> points;
  for (const auto& [id, landmark] : window.landmarks) AppendPoint(window, landmark, points);
  return points;
}

Calibration Odometry::CurrentCalibration() const { return impl_->CurrentCalibration(); }

const SlidingWindow& Odometry::sliding_window() const {
  return impl_->estimator().sliding_window();
}

}  // namespace marvio
