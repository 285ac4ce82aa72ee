#include "marvio/estimator/pipeline/keyframe_policy.h"

#include "marvio/estimator/window/outliers.h"
#include "marvio/frontend/rig.h"

namespace marvio {
namespace {

constexpr double kSuddenLoss = 0.5;
constexpr double kEarly = 0.75;

}  // namespace

bool KeyframePolicy::IsKeyframe(const Window& window,
                                std::span<const Observation> observations) const {
  if (window.frames().size() < 2) return true;
  const Frame& newest = window.frames().back();
  const Frame& last = window.frames()[window.frames().size() - 2];
  const double seconds = ToSeconds(newest.stamp - last.stamp);
  if (seconds >= options_.max_interval) return true;

  const Eigen::Quaterniond turn =
      RotationOf(last.pose.data()).conjugate() * RotationOf(newest.pose.data());
  std::array<Eigen::Matrix3d, kMaxCameras> last_from_newest;
  for (int camera = 0; camera < window.calibration().camera_count(); ++camera) {
    const auto mount = RotationOf(window.calibration().extrinsics(camera));
    last_from_newest[camera] = (mount.conjugate() * turn * mount).toRotationMatrix();
  }
  const auto parallax = [&](const Observation& before, const Observation& after) {
    return (last_from_newest[after.camera] * after.direction - before.direction).norm();
  };
  const FeatureMotion motion = MeasureMotion(keyframe_, observations, parallax);
  const int tracks = CountTracks(keyframe_);
  // A frame from the other camera alone shares no direction with the keyframe, but lost no track.
  const int left = motion.shared > 0 ? motion.shared : CountTracks(observations);
  if (left < kSuddenLoss * tracks) return true;
  // A fast drive's tracks are so short that they would otherwise be seen only once or twice.
  if (left <= options_.kept_tracks * tracks) return seconds >= kEarly * options_.min_interval;
  return seconds >= options_.min_interval &&
         motion.median * window.calibration().lens(0).FocalLength() >= options_.parallax;
}

bool KeyframePolicy::AsksParallax(const Window& window) const {
  const std::deque<Frame>& frames = window.frames();
  if (frames.size() < 2) return false;
  const double seconds = ToSeconds(frames.back().stamp - frames.end()[-2].stamp);
  return seconds >= options_.min_interval && seconds < options_.max_interval;
}

bool KeyframePolicy::IsSurprise(const Window& window, std::span<const Observation> observations,
                                double outlier) const {
  return MayHurry(window) && PredictionError(window, observations) > outlier;
}

bool KeyframePolicy::IsFarOff(const Window& window, std::span<const Observation> observations,
                              double outlier) {
  return PredictionError(window, observations) > 2 * outlier;
}

bool KeyframePolicy::MayHurry(const Window& window) const {
  constexpr int kMostHurried = 4;
  const std::deque<Frame>& frames = window.frames();
  return std::count_if(frames.begin(), frames.end() - 1, [&](const Frame& frame) {
           return frame.imu && frame.imu->seconds() < options_.min_interval;
         }) < kMostHurried;
}

}  // namespace marvio
