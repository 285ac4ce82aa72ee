#pragma once

#include <Eigen/Geometry>
#include <vector>

#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {

// Level ground with a block, such as a house or a shelf, in each cell of a grid. All in metres.
struct Terrain {
  double cell = 0;
  double tallest = 0;    // block
  double clearance = 0;  // of the blocks from the rig's path
  double reach = 0;      // blocks stand up to this far from the path
};

// A box whose floor is the ground, then the blocks along the path of the whole simulation.
std::vector<Eigen::AlignedBox3d> BuildTerrain(const Terrain& terrain,
                                              const SimulationOptions& options);

}  // namespace marvio
