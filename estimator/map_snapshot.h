#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "marvio/factors/imu_types.h"
#include "marvio/frontend/camera/camera.h"

namespace marvio {

class Mapper;

// A map as other programs want it: images of the first camera, and the points that they saw.
struct MapModel {
  struct Feature {
    int point = 0;
    Eigen::Vector2d pixel = Eigen::Vector2d::Zero();
  };
  struct Image {
    Nanoseconds stamp = 0;
    CameraIntrinsics lens;
    Eigen::Isometry3d map_from_camera = Eigen::Isometry3d::Identity();
    std::vector<Feature> features;
  };
  struct Point {
    Eigen::Vector3d position = Eigen::Vector3d::Zero();
    std::uint8_t gray = 0;
  };

  std::vector<Image> images;
  std::vector<Point> points;
};

// A copy of the map and of the run so far, with the keyframes that were still in the window. It
// shares nothing that changes with the Odometry that gave it, so another thread may use it.
class MapSnapshot {
 public:
  // Is told how many of the solver's steps are done, and the most that there will be. It returns
  // false to give up.
  using Progress = std::function<bool(int done, int total)>;

  explicit MapSnapshot(Mapper mapper);
  ~MapSnapshot();
  MapSnapshot(MapSnapshot&& other) noexcept;
  MapSnapshot& operator=(MapSnapshot&& other) noexcept;

  // Solves one visual-inertial bundle adjustment over the whole run, and moves the map with it.
  // Returns a state in the map's frame for every image, from the first that the estimator used.
  // That is empty, and the map as it was, if `progress` gave up, without map.refine, or if a loaded
  // map was never recognized.
  std::vector<NavState> Refine(const Progress& progress = {});

  // Replaces the file in one step. Throws std::system_error.
  void Save(const std::filesystem::path& file) const;

  [[nodiscard]] MapModel Model() const;

 private:
  std::unique_ptr<Mapper> mapper_;
};

}  // namespace marvio
