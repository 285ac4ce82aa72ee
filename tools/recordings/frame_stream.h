#pragma once

#include <variant>
#include <vector>

#include "marvio/config/gray_image.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

// One image of 8 bits for each camera. Its pixels are empty where the camera lacks the frame, or
// where it could not be read, which its `fault` then explains.
using FrameImages = std::vector<GrayImage>;

// The observations of all cameras, sorted by track and then by camera.
using FrameFeatures = std::vector<FeatureObservation>;

// All frames of a recording hold the same alternative, the one that Sequence::kind names.
using FrameContent = std::variant<FrameImages, FrameFeatures>;

// Gives the content of a list of frames, one frame after the other.
class FrameStream {
 public:
  virtual ~FrameStream() = default;

  // Call it at most once for each frame of the list. It throws InputError if the content
  // contradicts the calibration, as an image of another size does.
  virtual FrameContent Next() = 0;
};

}  // namespace marvio
