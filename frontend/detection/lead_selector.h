#pragma once

#include <vector>

#include "marvio/frontend/detection/feature_detector.h"
#include "marvio/frontend/image/camera_image.h"
#include "marvio/frontend/tracking/feature.h"

namespace marvio {

// Measures how well a camera sees by trying it: it picks features in one image, and counts those
// that it finds again in the next. A covered, blown-out or blank image has no corners, and those
// that noise makes do not come back.
class LeadSelector {
 public:
  // Returns how many features of the image last looked at are in this one, `seconds` later. The
  // view's pyramid must be built.
  int Look(CameraImage& view, double seconds);

  // For when the next image will not be the successor of the last.
  void Forget() { features_.clear(); }

 private:
  static constexpr int kFeatures = 100;

  FeatureDetector detector_{kFeatures};
  std::vector<Feature> features_;
  Pyramid previous_;
};

}  // namespace marvio
