#pragma once

#include <Eigen/Geometry>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

struct Ray {
  Eigen::Vector3d origin;
  Eigen::Vector3d direction;

  [[nodiscard]] Eigen::Vector3d At(double distance) const { return origin + distance * direction; }
};

struct RayHit {
  double distance = std::numeric_limits<double>::infinity();  // infinite for a miss
  int axis = 0;                                               // that the face is normal to
};

// Where a ray first meets the surface of a box, from outside or from inside.
inline RayHit Intersect(const Ray& ray, const Eigen::AlignedBox3d& box) {
  RayHit entry{.distance = 0};
  RayHit exit;
  for (int axis = 0; axis < 3; ++axis) {
    const double inverse = 1 / ray.direction[axis];
    const double to_min = (box.min()[axis] - ray.origin[axis]) * inverse;
    const double to_max = (box.max()[axis] - ray.origin[axis]) * inverse;
    if (const double near = std::min(to_min, to_max); near > entry.distance) entry = {near, axis};
    if (const double far = std::max(to_min, to_max); far < exit.distance) exit = {far, axis};
  }
  if (entry.distance > exit.distance) return {};
  return entry.distance > 0 ? entry : exit;
}

struct MovingObject {
  Eigen::Isometry3d world_from_object;
  Eigen::AlignedBox3d shape;

  [[nodiscard]] Ray InOwnFrame(const Ray& ray) const {
    const auto object_from_world = world_from_object.linear().transpose();
    return {object_from_world * (ray.origin - world_from_object.translation()),
            object_from_world * ray.direction};
  }
};

// Where everything that moves is at one instant.
struct Snapshot {
  double seconds = 0;  // since the first frame
  std::vector<Eigen::Isometry3d> world_from_camera;
  std::optional<MovingObject> object;
};

Snapshot TakeSnapshot(const SimulationOptions& options, const NavState& state);

// Where everything is while one frame is taken.
struct Exposure {
  Snapshot middle;  // as the middle row sees it
  // As a row of a camera's image sees it. Empty for a global shutter.
  std::function<Snapshot(int camera, double row)> at_row{};
};

// What a platform moves through: the room, or a terrain along its way.
struct Scene {
  std::vector<Eigen::AlignedBox3d> boxes;  // the first encloses the rest, and the rig
  double texture_scale = 1;                // of its patterns, relative to the room's
  // Tracks start on surfaces between these distances.
  double nearest = 0;
  double farthest = std::numeric_limits<double>::max();
};

Scene BuildScene(const SimulationOptions& options);

}  // namespace marvio
