#include "marvio/estimator/map/refined_poses.h"

#include "marvio/estimator/window/gauge.h"

namespace marvio {
namespace {

// The IMU does not arrive exactly at the second keyframe. What it misses is spread over the way.
NavState BetweenKeyframes(Nanoseconds time, const Frame& start, const Frame& end,
                          const ImuScale& scale) {
  const auto propagated_to = [&](Nanoseconds stamp) {
    return PropagatedTo(stamp, start.State(), end.imu->steps(), end.imu->gravity().norm(), scale);
  };
  const NavState arrived = propagated_to(end.stamp);
  const NavState target = end.State();
  const double share = static_cast<double>(time - start.stamp) / (end.stamp - start.stamp);
  NavState state = propagated_to(time);
  state.position += share * (target.position - arrived.position);
  state.velocity += share * (target.velocity - arrived.velocity);
  state.world_from_imu =
      Exp(share * Log(target.world_from_imu * arrived.world_from_imu.conjugate())) *
      state.world_from_imu;
  return state;
}

std::optional<NavState> RefinedPoseOf(const ProcessedFrame& frame, const RunLog& log,
                                      const Window& refined) {
  const std::deque<Frame>& keyframes = refined.frames();
  const auto after = std::ranges::lower_bound(keyframes, frame.time, {}, &Frame::stamp);
  if (after != keyframes.end() && after->stamp == frame.time) return after->State();
  const bool is_inside = after != keyframes.begin() && after != keyframes.end();
  if (is_inside && FollowsByImu(after[-1], *after)) {
    return BetweenKeyframes(frame.time, after[-1], *after, refined.calibration().imu_scale());
  }
  if (!frame.pose) return std::nullopt;
  // Until a restart has given its first keyframe, poses go on from those before it.
  const std::size_t nearest = std::max(after - keyframes.begin(), 1Z) - 1;
  return Transformed(Aligning(log.keyframes[nearest]->frame.State(), keyframes[nearest].State()),
                     *frame.pose);
}

}  // namespace

std::vector<NavState> PosesOfAllFrames(const RunLog& log, const Window& refined) {
  std::vector<NavState> states;
  for (const ProcessedFrame& frame : log.frames) {
    if (const std::optional<NavState> state = RefinedPoseOf(frame, log, refined)) {
      states.emplace_back(*state).stamp = frame.stamp;
    }
  }
  return states;
}

}  // namespace marvio
