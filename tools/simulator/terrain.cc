#include "marvio/tools/simulator/terrain.h"

#include <cmath>
#include <map>
#include <utility>

#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

using GridCell = std::pair<int, int>;

// Points of the path, at least `spacing` apart. They run on past the end, so that the last frames
// look along a clear way too.
std::vector<Eigen::Vector3d> Waypoints(const SimulationOptions& options, double spacing) {
  constexpr double kLookAhead = 10;  // s
  constexpr double kInterval = 0.02;
  const Motion motion = options.RigMotion();
  std::vector<Eigen::Vector3d> points;
  for (int i = 0; i * kInterval < options.duration + kLookAhead; ++i) {
    const RigPose pose = motion(i * kInterval);
    const Eigen::Vector3d point(pose.x.value, pose.y.value, pose.z.value);
    if (points.empty() || (point - points.back()).norm() >= spacing) points.push_back(point);
  }
  return points;
}

template <class Visit>
void VisitCellsNear(const Eigen::Vector3d& point, double distance, double cell, Visit visit) {
  const auto index = [cell](double metres) { return static_cast<int>(std::floor(metres / cell)); };
  for (int x = index(point.x() - distance); x <= index(point.x() + distance); ++x) {
    for (int y = index(point.y() - distance); y <= index(point.y() + distance); ++y) {
      visit(GridCell(x, y));
    }
  }
}

// It lies within its cell, and depends on no other.
Eigen::AlignedBox3d BlockIn(const GridCell& cell, const Terrain& terrain, std::uint64_t seed) {
  const std::uint64_t index = (static_cast<std::uint64_t>(cell.first) << 32) + cell.second;
  Random random(seed, RandomStream::kScene, index);
  const Eigen::Vector3d size{random.Uniform(0.2, 0.7), random.Uniform(0.2, 0.7), 0};
  const Eigen::Vector3d corner{cell.first + random.Uniform(0, 1 - size.x()),
                               cell.second + random.Uniform(0, 1 - size.y()), 0};
  const Eigen::Vector3d up(0, 0, random.Uniform(0.2, 1) * terrain.tallest);
  return {terrain.cell * corner, terrain.cell * (corner + size) + up};
}

}  // namespace

std::vector<Eigen::AlignedBox3d> BuildTerrain(const Terrain& terrain,
                                              const SimulationOptions& options) {
  const std::vector<Eigen::Vector3d> path = Waypoints(options, terrain.clearance / 2);
  std::map<GridCell, Eigen::AlignedBox3d> blocks;
  Eigen::AlignedBox3d bounds;
  for (const Eigen::Vector3d& point : path) {
    bounds.extend(point);
    VisitCellsNear(point, terrain.reach, terrain.cell, [&](const GridCell& cell) {
      if (!blocks.contains(cell)) blocks.emplace(cell, BlockIn(cell, terrain, options.seed));
    });
  }
  for (const Eigen::Vector3d& point : path) {
    VisitCellsNear(point, terrain.clearance, terrain.cell, [&](const GridCell& cell) {
      const auto block = blocks.find(cell);
      if (block != blocks.end() && block->second.exteriorDistance(point) < terrain.clearance) {
        blocks.erase(block);
      }
    });
  }
  bounds.min().array() -= 3 * terrain.reach;
  bounds.max().array() += 3 * terrain.reach;
  bounds.min().z() = 0;
  std::vector<Eigen::AlignedBox3d> boxes = {bounds};
  for (const auto& [cell, block] : blocks) boxes.push_back(block);
  return boxes;
}

}  // namespace marvio
