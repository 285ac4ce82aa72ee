#include "marvio/estimator/pipeline/rig_lenses.h"

namespace marvio {

RigLenses::RigLenses(const CalibrationStates& calibration) {
  for (const RigCamera& camera : calibration.Current().cameras) {
    lenses_.push_back(MakeCamera(camera.intrinsics));
  }
}

std::vector<Observation> RigLenses::Observe(std::span<const FeatureObservation> features,
                                            FrameId frame, bool with_directions) const {
  std::vector<Observation> observations;
  observations.reserve(features.size());
  for (const FeatureObservation& feature : features) {
    const Camera& lens = *lenses_[feature.camera];
    const std::optional<Eigen::Vector3d> direction =
        with_directions ? lens.Unproject(feature.pixel) : Eigen::Vector3d::UnitZ().eval();
    if (!direction) continue;
    const double row = (feature.pixel.y() + 0.5) / lens.intrinsics().height - 0.5;
    observations.push_back(
        {feature.track, frame, feature.camera, {feature.pixel, feature.weight, row}, *direction});
  }
  return observations;
}

}  // namespace marvio
