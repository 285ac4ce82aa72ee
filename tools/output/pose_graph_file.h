#pragma once

#include <filesystem>

#include "marvio/estimator/recovered_factors.h"
#include "marvio/tools/output/line_file.h"

namespace marvio {

// Recovered factors in g2o's text format: a vertex for each keyframe, an EDGE_SE3:QUAT to the next,
// and an EDGE_SE3_PRIOR for its roll and pitch. The first prior of a chain also holds position and
// yaw. Fixing that vertex instead would claim its roll and pitch to be exact.
class PoseGraphFile {
 public:
  explicit PoseGraphFile(std::filesystem::path path);

  void Add(const RecoveredFactors& factors);
  void Flush() { file_.Flush(); }

 private:
  void WriteVertex(std::int64_t id, const NavState& state);
  void WriteInformation(const Eigen::Matrix<double, 6, 6>& information);

  LineFile file_;
  std::int64_t last_vertex_ = -1;
};

}  // namespace marvio
