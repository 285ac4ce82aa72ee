#pragma once

#include <Eigen/Core>
#include <GeographicLib/LocalCartesian.hpp>

// An application that includes this header links GeographicLib itself. The library does not.

namespace marvio {

// A place in WGS 84.
struct Geodetic {
  double latitude = 0;   // degrees
  double longitude = 0;  // degrees
  double height = 0;     // m
};

// East, north and up from an origin, in metres. East and north are those of the plane that touches
// the Earth there. But up is the difference in height: the odometry follows gravity around the
// Earth, and would be 8 m below that plane after 10 km.
class GeodeticFrame {
 public:
  explicit GeodeticFrame(const Geodetic& origin)
      : plane_(origin.latitude, origin.longitude, origin.height) {}

  [[nodiscard]] Geodetic origin() const {
    return {plane_.LatitudeOrigin(), plane_.LongitudeOrigin(), plane_.HeightOrigin()};
  }

  [[nodiscard]] Eigen::Vector3d ToMetres(const Geodetic& place) const {
    Eigen::Vector3d point;
    plane_.Forward(place.latitude, place.longitude, place.height, point.x(), point.y(), point.z());
    point.z() = place.height - plane_.HeightOrigin();
    return point;
  }

  [[nodiscard]] Geodetic ToGeodetic(const Eigen::Vector3d& point) const {
    const double height = plane_.HeightOrigin() + point.z();
    Geodetic place;
    // Each round leaves a share of the error of about (distance / radius)^2.
    double above_plane = point.z();
    for (int round = 0; round < 4; ++round) {
      plane_.Reverse(point.x(), point.y(), above_plane, place.latitude, place.longitude,
                     place.height);
      above_plane += height - place.height;
    }
    return place;
  }

 private:
  GeographicLib::LocalCartesian plane_;
};

}  // namespace marvio
