#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "marvio/estimator/pipeline/fixed_features.h"

namespace marvio {

// The warning for a camera that fixed features have made blind ends with these words.
inline constexpr std::string_view kBlindedByFixedFeatures =
    "sees little but features that are fixed in the image, such as a projector's dots, dirt, or "
    "video that has frozen; turn the projector off, or clean the lens";

// Keeps features that are fixed in either camera's image from the estimator.
class FixedFeatureFilter {
 public:
  explicit FixedFeatureFilter(const std::vector<RigCamera>& cameras);

  // Call it for each frame, with the IMU's steps since the frame before.
  void Advance(std::span<const ImuStep> steps);

  // Removes the features that are fixed or suspect, and returns what it has newly found. Adds a
  // warning when a camera is first found to be blind.
  FixedFeatures::Verdict Apply(std::vector<FeatureObservation>& features, double pixel_noise,
                               std::vector<std::string>& warnings);

 private:
  std::vector<FixedFeatures> cameras_;
  std::array<bool, kMaxCameras> has_warned_{};
};

}  // namespace marvio
