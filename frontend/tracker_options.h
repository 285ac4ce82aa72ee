#pragma once

namespace marvio {

struct TrackerOptions {
  int max_features = 150;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("max_features", max_features, 20, 2000, "", "Features tracked at once.");
  }
};

}  // namespace marvio
