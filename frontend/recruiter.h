#pragma once

#include <vector>

#include "marvio/frontend/corners.h"
#include "marvio/frontend/feature.h"
#include "marvio/frontend/spacing.h"
#include "marvio/frontend/view.h"

namespace marvio {

// Keeps the image evenly covered with features.
class Recruiter {
 public:
  explicit Recruiter(int max_features) : max_features_(max_features) {}

  // Ends the younger of two features that crowd each other, then appends new ones where there is
  // most room. `features` is ordered by age.
  void Replenish(const View& view, std::vector<Feature>& features);

 private:
  void EndCrowded(const View& view, float distance, std::vector<Feature>& features);
  void MarkOccupied(const View& view, float distance, const std::vector<Feature>& features);
  bool Recruit(const View& view, const Corner& corner, std::vector<Feature>& features);

  int max_features_;
  TrackId next_id_ = 0;
  SpacingGrid spacing_;
  std::vector<Corner> corners_;
};

}  // namespace marvio
