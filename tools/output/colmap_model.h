#pragma once

#include <filesystem>

#include "marvio/estimator/map_snapshot.h"

namespace marvio {

// Writes cameras.txt, images.txt and points3D.txt into `folder`, in COLMAP's text format. It leaves
// out the points that only one image saw, as COLMAP does. Throws std::runtime_error.
void WriteColmapModel(const MapModel& model, const std::filesystem::path& folder);

}  // namespace marvio
