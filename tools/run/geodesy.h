#pragma once

#include <Eigen/Core>
#include <functional>
#include <optional>

namespace marvio {

// A GeodeticFrame for code that is also built without GeographicLib. Places are latitude, longitude
// and height.
struct Geodesy {
  Eigen::Vector3d origin;
  std::function<Eigen::Vector3d(const Eigen::Vector3d&)> to_metres;
  std::function<Eigen::Vector3d(const Eigen::Vector3d&)> to_place;
};

// Empty in such a build.
std::optional<Geodesy> GeodesyAt(const Eigen::Vector3d& origin);

}  // namespace marvio
