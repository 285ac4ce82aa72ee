#pragma once

#include <vector>

#include "marvio/frontend/feature.h"
#include "marvio/frontend/recruiter.h"
#include "marvio/frontend/view.h"

namespace marvio {

// Measures how well a camera sees by trying it: it picks features in one image, and counts those
// that it finds again in the next. A covered, blown-out or blank image has no corners, and those
// that noise makes do not come back.
class Scout {
 public:
  // Returns how many features of the image last looked at are in this one, `seconds` later. The
  // view's pyramid must be built.
  int Look(View& view, double seconds);

  // For when the next image will not be the successor of the last.
  void Forget() { features_.clear(); }

 private:
  static constexpr int kFeatures = 100;

  Recruiter recruiter_{kFeatures};
  std::vector<Feature> features_;
  Pyramid previous_;
};

}  // namespace marvio
