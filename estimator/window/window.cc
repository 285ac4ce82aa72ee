#include "marvio/estimator/window/window.h"

#include <stdexcept>
#include <utility>

#include "marvio/factors/imu/imu_factor.h"
#include "marvio/factors/vision/reprojection_factor.h"

namespace marvio {
namespace {

// Biases take no part in the unobservable directions, so only the velocity is ever pinned.
constexpr int kFixedInMotion = 3;

}  // namespace

std::string Name(BlockId id) {
  constexpr std::array kNames = {"landmark", "origin",     "motion",
                                 "pose",     "extrinsics", "time_offset"};
  return std::string(kNames.at(id.kind)).append(":").append(std::to_string(id.index));
}

Frame::Frame(FrameId frame_id, const NavState& state)
    : id(frame_id),
      stamp(state.stamp),
      pose({kPoseBlock, id}, PackPose(state.position, state.world_from_imu), kPoseSize,
           ThePoseManifold()),
      motion({kMotionBlock, id}, PackMotion(state), kFixedInMotion) {}

void Frame::SetState(const NavState& state) {
  std::copy_n(PackPose(state.position, state.world_from_imu).begin(), kPoseSize, pose.data());
  std::copy_n(PackMotion(state).begin(), kMotionSize, motion.data());
}

const Frame& Window::FrameOf(FrameId id) const {
  const auto frame = std::partition_point(frames.begin(), frames.end(),
                                          [id](const Frame& other) { return other.id < id; });
  if (frame == frames.end() || frame->id != id) {
    throw std::logic_error("frame " + std::to_string(id) + " is not in the window");
  }
  return *frame;
}

const Block& Window::BlockOf(BlockId id) const {
  switch (id.kind) {
    case kLandmarkBlock:
      return landmarks.at(id.index).block;
    case kOriginBlock:
      return origin;
    case kMotionBlock:
      return FrameOf(id.index).motion;
    case kPoseBlock:
      return FrameOf(id.index).pose;
    case kExtrinsicsBlock:
      return extrinsics.at(id.index);
    default:
      return time_offset;
  }
}

Block& Window::BlockOf(BlockId id) { return const_cast<Block&>(std::as_const(*this).BlockOf(id)); }

BlockLookup Window::Lookup() const {
  return [this](BlockId id) -> const Block& { return BlockOf(id); };
}

std::vector<BlockId> Window::StateIds() const {
  std::vector<BlockId> ids = {origin.id(), time_offset.id()};
  for (const Block& block : extrinsics) ids.push_back(block.id());
  for (const Frame& frame : frames) ids.insert(ids.end(), {frame.pose.id(), frame.motion.id()});
  return ids;
}

Measurement Window::ImuMeasurement(std::size_t index) const {
  const Frame& start = frames[index - 1];
  const Frame& end = frames[index];
  return {{0, end.id, FactorKind::kImu},
          {std::make_shared<ImuFactor>(end.imu),
           nullptr,
           {start.pose.id(), start.motion.id(), end.pose.id(), end.motion.id()}}};
}

std::vector<Factor> Window::MotionFactors() const {
  std::vector<Factor> factors;
  for (std::size_t i = 1; i < frames.size(); ++i) factors.push_back(ImuMeasurement(i).factor);
  for (const Measurement& constraint : constraints) factors.push_back(constraint.factor);
  return factors;
}

Measurement Window::Reprojection(const Landmark& landmark, const Observation& observation) const {
  const Frame& frame = FrameOf(observation.frame);
  return {IdOf(landmark, observation),
          {std::make_shared<ReprojectionFactor>(landmark.chart, observation.bearing, frame.timing),
           vision_loss,
           {frame.pose.id(), extrinsics[observation.camera].id(), time_offset.id(),
            landmark.block.id()}}};
}

void Window::Move(const Layout& layout, const Eigen::VectorXd& step) {
  for (const Layout::Slot& slot : layout.slots()) BlockOf(slot.id).Move(&step[slot.offset]);
}

void Window::Refresh() {
  NavState before;
  for (Frame& frame : frames) {
    const NavState state = frame.State();
    if (frame.imu && frame.imu->IsStale(before)) {
      frame.imu = std::make_shared<Preintegration>(frame.imu->Reintegrated(before));
    }
    frame.timing.velocity = state.world_from_imu.conjugate() * state.velocity;
    frame.timing.angular_velocity = frame.gyro - state.gyro_bias;
    before = state;
  }
}

CameraPoses::CameraPoses(const Window& window, At at)
    : oldest_(window.frames.front().id), first_view_(window.frames.back().id - oldest_ + 1) {
  views_.reserve(window.frames.size() * window.extrinsics.size());
  for (const Frame& frame : window.frames) {
    first_view_[frame.id - oldest_] = static_cast<int>(views_.size());
    const Block pose = at == At::kValues ? frame.pose : frame.pose.AtLinearizationPoint();
    for (const Block& extrinsics : window.extrinsics) {
      views_.emplace_back(pose.data(), extrinsics.data(), *window.time_offset.data(), frame.timing);
    }
  }
}

}  // namespace marvio
