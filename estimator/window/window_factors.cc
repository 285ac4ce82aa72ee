#include "marvio/estimator/window/window_factors.h"

#include "marvio/estimator/window/camera_poses.h"
#include "marvio/factors/imu/imu_factor.h"
#include "marvio/factors/vision/inverse_depth_factor.h"
#include "marvio/factors/vision/reprojection_factor.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {

Measurement ImuMeasurement(const Window& window, std::size_t index) {
  const Frame& start = window.frames()[index - 1];
  const Frame& end = window.frames()[index];
  return {{0, end.id, FactorKind::kImu},
          {std::make_shared<ImuFactor>(end.imu, window.LagOf(start), window.LagOf(end)),
           nullptr,
           {start.pose.id(),
            start.motion.id(),
            end.pose.id(),
            end.motion.id(),
            {kGyroScaleBlock, 0},
            {kAccelScaleBlock, 0}}}};
}

Measurement Reprojection(const Window& window, const Landmark& landmark,
                         const Observation& observation) {
  const Frame& frame = window.FrameOf(observation.frame);
  const auto camera = CalibrationStates::CameraBlockIds(observation.camera);
  const CameraPose pose(frame.pose.data(), window.calibration().ParametersOf(observation.camera),
                        frame.timing);
  std::vector<BlockId> blocks(2 + camera.size());
  blocks[0] = frame.pose.id();
  blocks[1] = landmark.block.id();
  std::ranges::copy(camera, blocks.begin() + 2);
  return {IdOf(observation),
          {std::make_shared<ReprojectionFactor<Camera>>(
               frame.timing, ImagingOf(window, frame, observation.camera),
               landmark.PointFrom(pose.position), observation.measured),
           window.vision_loss(), std::move(blocks)}};
}

std::vector<Factor> StateFactors(const Window& window) {
  std::vector<Factor> factors;
  for (std::size_t i = 1; i < window.frames().size(); ++i) {
    factors.push_back(ImuMeasurement(window, i).factor);
  }
  for (const Measurement& constraint : window.constraints()) factors.push_back(constraint.factor);
  if (const auto& tight = window.calibration().TightFactor()) factors.push_back(*tight);
  return factors;
}

std::vector<Factor> AllFactors(const Window& window, const InverseDepthPrior& depth_prior) {
  std::vector<Factor> factors = StateFactors(window);
  factors.push_back(AsFactor(*window.prior()));
  for (const auto& [id, landmark] : window.landmarks()) {
    if (!landmark.Counts()) continue;
    for (const Observation& observation : landmark.observations) {
      factors.push_back(Reprojection(window, landmark, observation).factor);
    }
    if (const double weight = depth_prior.WeightOf(landmark); weight > 0) {
      factors.push_back(
          {std::make_shared<InverseDepthFactor>(landmark.chart, depth_prior.mean, weight),
           nullptr,
           {{kPoseBlock, landmark.observations.front().frame}, landmark.block.id()}});
    }
  }
  return factors;
}

}  // namespace marvio
