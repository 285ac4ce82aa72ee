#include "marvio/tools/run/geodesy.h"

#ifdef MARVIO_GEOGRAPHICLIB
#include "marvio/estimator/geodetic_frame.h"
#endif

namespace marvio {

std::optional<Geodesy> GeodesyAt([[maybe_unused]] const Eigen::Vector3d& origin) {
#ifdef MARVIO_GEOGRAPHICLIB
  const GeodeticFrame frame({origin.x(), origin.y(), origin.z()});
  return Geodesy{origin,
                 [frame](const Eigen::Vector3d& place) {
                   return frame.ToMetres({place.x(), place.y(), place.z()});
                 },
                 [frame](const Eigen::Vector3d& point) {
                   const Geodetic place = frame.ToGeodetic(point);
                   return Eigen::Vector3d(place.latitude, place.longitude, place.height);
                 }};
#else
  return std::nullopt;
#endif
}

}  // namespace marvio
