#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "marvio/estimator/prior_record.h"
#include "marvio/factors/imu/preintegration.h"
#include "marvio/factors/vision/projection.h"
#include "marvio/frontend/feature_observation.h"
#include "marvio/marginalization/prior.h"

namespace marvio {

using FrameId = std::int64_t;
using LandmarkId = std::int64_t;

// In the order of their columns. ReducedSystem counts on landmarks coming first and on the blocks
// that a camera sees through coming last.
enum BlockKind : std::uint8_t {
  kLandmarkBlock,
  kOriginBlock,
  kMotionBlock,
  kPoseBlock,
  kExtrinsicsBlock,
  kTimeOffsetBlock,
};

// Where the output's world lies in the window's: x, y, z and yaw. See start_prior.h.
inline constexpr BlockId kOriginId{kOriginBlock, 0};
inline constexpr int kGaugeSize = 4;

// As "pose:12".
std::string Name(BlockId id);

struct Frame {
  Frame(FrameId frame_id, const NavState& state);

  [[nodiscard]] NavState State() const { return UnpackState(pose.data(), motion.data(), stamp); }
  // Where its Jacobians are taken.
  [[nodiscard]] NavState FirstEstimate() const {
    return UnpackState(pose.LinearizationPoint().data(), motion.LinearizationPoint().data(), stamp);
  }
  void SetState(const NavState& state);

  FrameId id;
  Nanoseconds stamp;  // on the IMU's clock
  Nanoseconds image_stamp = 0;
  bool keyframe = false;
  int sightings = 0;     // that it brought into the window
  bool at_rest = false;  // since the frame before
  Block pose;
  Block motion;
  FrameTiming timing;
  Eigen::Vector3d gyro = Eigen::Vector3d::Zero();  // as read at the stamp
  std::shared_ptr<const Preintegration> imu;       // since the frame before; null once in the prior
  std::vector<Nanoseconds> passed;                 // frames dropped from within that interval
};

struct Observation {
  FrameId frame = 0;
  int camera = 0;
  Bearing bearing;
};

struct Landmark {
  // Whether it constrains anything: a lone observation only places the landmark.
  [[nodiscard]] bool Counts() const { return in_prior || observations.size() > 1; }
  [[nodiscard]] bool SeenBy(FrameId newest) const {
    return !observations.empty() && observations.back().frame == newest;
  }

  TrackId track = 0;
  Block block;
  LandmarkChart chart;
  std::vector<Observation> observations;  // oldest first; none of them is in the prior
  double inverse_depth_sigma = 0;         // as far as those observations tell
  double depth_prior_share = 1;           // of a InverseDepthPrior that it takes
  bool has_depth = false;                 // the baseline is long enough to measure it
  bool in_prior = false;
  bool reported = false;  // as a MapPoint; a rebuilt prior marginalizes it again
  int strikes = 0;        // solves in a row that found an outlier among its observations
};

// Names one measurement, so that it can be seen to count exactly once.
struct MeasurementId {
  std::int64_t index = 0;  // within the kind and frame; an observation's is its track
  FrameId frame = 0;       // the newest that it touches
  FactorKind kind = FactorKind::kImu;
  int camera = 0;

  auto operator<=>(const MeasurementId&) const = default;
};

struct Measurement {
  MeasurementId id;
  Factor factor;
};

// The states being estimated, the measurements on them, and the prior that stands for all earlier
// ones. It is a value: a copy can be solved or reopened without disturbing the original.
struct Window {
  [[nodiscard]] const Block& BlockOf(BlockId id) const;
  [[nodiscard]] Block& BlockOf(BlockId id);
  [[nodiscard]] BlockLookup Lookup() const;
  [[nodiscard]] const Frame& FrameOf(FrameId id) const;

  // All blocks but the landmarks.
  [[nodiscard]] std::vector<BlockId> StateIds() const;

  // The IMU's account of the motion into `frames[index]`.
  [[nodiscard]] Measurement ImuMeasurement(std::size_t index) const;
  // All factors that involve no landmark, the prior aside.
  [[nodiscard]] std::vector<Factor> MotionFactors() const;
  [[nodiscard]] Measurement Reprojection(const Landmark& landmark,
                                         const Observation& observation) const;

  // Moves each block of `layout` by its part of `step`.
  void Move(const Layout& layout, const Eigen::VectorXd& step);

  // Integrates again where a bias has moved, and brings each frame's rates up to date.
  void Refresh();

  std::deque<Frame> frames;  // oldest first
  std::map<LandmarkId, Landmark> landmarks;
  std::map<TrackId, LandmarkId> landmark_of_track;
  LandmarkId next_landmark = 0;
  std::vector<Measurement> constraints;  // rest, and the application's own

  Block origin;
  std::vector<Block> extrinsics;  // imu_from_camera
  Block time_offset;

  std::shared_ptr<const Prior> prior;
  std::vector<MeasurementId> absorbed;  // sorted; those in the prior that touch a frame still here

  std::shared_ptr<const ceres::LossFunction> vision_loss;
  double typical_inverse_depth = 0;
};

inline MeasurementId IdOf(const Landmark& landmark, const Observation& observation) {
  return {landmark.track, observation.frame, FactorKind::kVision, observation.camera};
}

// Every camera of every frame of a window, computed once for all landmarks.
class CameraPoses {
 public:
  enum class At : std::uint8_t { kValues, kLinearizationPoints };

  explicit CameraPoses(const Window& window, At at = At::kValues);

  // Frame by frame, and within a frame camera by camera.
  [[nodiscard]] const std::vector<CameraPose>& all() const { return views_; }
  [[nodiscard]] int IndexOf(const Observation& observation) const {
    return first_view_[observation.frame - oldest_] + observation.camera;
  }
  const CameraPose& operator[](const Observation& observation) const {
    return views_[IndexOf(observation)];
  }

 private:
  FrameId oldest_;
  std::vector<int> first_view_;
  std::vector<CameraPose> views_;
};

}  // namespace marvio
