#pragma once

#include "marvio/estimator/frame_result.h"
#include "marvio/tools/output/line_file.h"
#include "marvio/tools/run/geodesy.h"

namespace marvio {

// Writes geo.tum and geo.csv: the poses in the frame of the position fixes.
class GeoWriter {
 public:
  // Each function throws std::runtime_error if it cannot write.
  GeoWriter(const std::filesystem::path& folder, std::optional<Geodesy> geodesy);

  void Add(const Estimate& geo);
  void Flush();

 private:
  std::optional<Geodesy> geodesy_;
  LineFile poses_;
  LineFile table_;
};

}  // namespace marvio
