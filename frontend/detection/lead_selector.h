#pragma once

#include <vector>

#include "marvio/frontend/detection/feature_detector.h"
#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/feature.h"

namespace marvio {

// Scores one camera as a candidate for the lead, which is the camera that features are tracked in.
// It detects trial features in one image, and counts those that it finds again in the next. A
// covered, overexposed or blank image scores low: it has no corners, or only corners of noise,
// which do not recur.
class LeadSelector {
 public:
  // Returns how many trial features of the previous call are found in the camera's present image,
  // `seconds` later, and detects new ones for the next call. The camera's pyramid must be built.
  int Probe(CameraImage& camera, double seconds);

  // Discards the trial features. Call it when the next image will not directly follow the last.
  void Reset() { features_.clear(); }

 private:
  static constexpr int kFeatures = 100;

  FeatureDetector detector_{kFeatures};
  std::vector<Feature> features_;
  Pyramid previous_;
};

}  // namespace marvio
