#include "marvio/estimator/window/triangulation.h"

#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

// As when the features on what is near are lost, and only the horizon's are left.
TEST(Triangulate, LeavesNearLandmarksTheirDepthWhenTheSceneRecedes) {
  SimulationOptions simulation = TrialSetup(2, 0.9).simulation;
  simulation.MakeNoiseless();
  Window window = SimulatedWindow(simulation);
  Triangulate(window);
  std::vector<LandmarkId> measured;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.has_depth && landmark.inverse_depth() > 6 * landmark.inverse_depth_sigma) {
      measured.push_back(id);
    }
  }
  ASSERT_GT(measured.size(), 50);
  window.set_typical_inverse_depth(window.typical_inverse_depth() / 100);
  Triangulate(window);
  for (const LandmarkId id : measured) EXPECT_TRUE(window.landmarks().at(id).has_depth);
}

}  // namespace
}  // namespace marvio
