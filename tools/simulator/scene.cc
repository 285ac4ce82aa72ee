#include "marvio/tools/simulator/scene.h"

#include <numbers>

#include "marvio/tools/simulator/random.h"
#include "marvio/tools/simulator/terrain.h"

namespace marvio {
namespace {

constexpr double kFloorHeight = -2.2;
// Of the moving object from the camera, in metres and in the order of Platform.
constexpr std::array<double, kPlatformNames.size()> kObjectDistances = {1.2, 8, 1.2, 9};

Eigen::AlignedBox3d BoxAround(const Eigen::Vector3d& centre, const Eigen::Vector3d& half_size) {
  return {centre - half_size, centre + half_size};
}

// Half as wide and half as high as the image, and near enough to pass in front of the scene.
MovingObject PanelInFrontOf(const CameraIntrinsics& camera,
                            const Eigen::Isometry3d& world_from_camera, double distance,
                            double seconds) {
  const double metres_per_pixel = 1.08 * distance / camera.fx;  // barrel distortion shrinks it
  const Eigen::Vector3d half_size(metres_per_pixel * camera.width / 4,
                                  metres_per_pixel * camera.height / 4, 0.01);
  const Eigen::Translation3d sway(0.7 * half_size.x() * std::sin(0.9 * seconds),
                                  0.5 * half_size.y() * std::sin(1.4 * seconds), distance);
  return {world_from_camera * sway, BoxAround(Eigen::Vector3d::Zero(), half_size)};
}

// A room, then the pillars, shelves and crates that stand around the space the motions keep to.
std::vector<Eigen::AlignedBox3d> BuildRoom(const SimulationOptions& options) {
  Random random(options.seed, RandomStream::kScene);
  std::vector<Eigen::AlignedBox3d> boxes;
  boxes.emplace_back(Eigen::Vector3d(-8, -7, kFloorHeight), Eigen::Vector3d(8, 7, 2.8));
  const auto add_ring = [&](int count, double min_radius, double max_radius, double max_height) {
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * std::numbers::pi * (i + random.Uniform(0, 0.7)) / count;
      const double radius = random.Uniform(min_radius, max_radius);
      const Eigen::Vector3d half_size{random.Uniform(0.25, 0.6), random.Uniform(0.25, 0.6),
                                      random.Uniform(0.3, 1) * max_height / 2};
      boxes.push_back(BoxAround(
          {radius * std::cos(angle), radius * std::sin(angle), kFloorHeight + half_size.z()},
          half_size));
    }
  };
  add_ring(16, 5.2, 6.6, 5);
  add_ring(8, 1.5, 4.2, 0.7);
  for (Eigen::AlignedBox3d& box : boxes) {
    box = {options.scene_scale * box.min(), options.scene_scale * box.max()};
  }
  return boxes;
}

}  // namespace

Snapshot TakeSnapshot(const SimulationOptions& options, const NavState& state) {
  Snapshot snapshot;
  snapshot.seconds = ToSeconds(state.stamp - kSimulationStart);
  const Eigen::Isometry3d world_from_imu =
      Eigen::Translation3d(state.position) * state.world_from_imu;
  for (const RigCamera& camera : options.calibration.cameras) {
    snapshot.world_from_camera.push_back(world_from_imu * camera.imu_from_camera);
  }
  if (options.moving_object && options.moving_object->Contains(snapshot.seconds)) {
    snapshot.object = PanelInFrontOf(
        options.calibration.cameras[0].intrinsics, snapshot.world_from_camera[0],
        kObjectDistances[static_cast<int>(PlatformOf(options.motion))], snapshot.seconds);
  }
  return snapshot;
}

Scene BuildScene(const SimulationOptions& options) {
  switch (PlatformOf(options.motion)) {
    case Platform::kCar:
      return {
          .boxes = BuildTerrain({.cell = 20, .tallest = 18, .clearance = 5, .reach = 100}, options),
          .texture_scale = 6,
          .nearest = 5,
          .farthest = 100};
    case Platform::kGroundRobot:
      return {.boxes = BuildTerrain({.cell = 2.5, .tallest = 2.5, .clearance = 0.7, .reach = 12},
                                    options),
              .nearest = 0.5,
              .farthest = 20};
    case Platform::kSurveyDrone:
      return {
          .boxes = BuildTerrain({.cell = 30, .tallest = 10, .clearance = 5, .reach = 120}, options),
          .texture_scale = 12,
          .farthest = 200};
    default:
      return {.boxes = BuildRoom(options), .texture_scale = options.scene_scale};
  }
}

}  // namespace marvio
