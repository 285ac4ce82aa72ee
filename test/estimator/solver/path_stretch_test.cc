#include "marvio/estimator/solver/path_stretch.h"

#include "marvio/estimator/window/gauge.h"
#include "marvio/estimator/window/outliers.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/factors/geometry/rotation.h"
#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

TEST(PathStretch, KeepsEveryLandmarkOnItsRaysThroughALargeStep) {
  SimulationOptions simulation = TrialSetup(1, 2).simulation;
  simulation.MakeNoiseless();
  simulation.calibration.cameras[0].imu_from_camera.translation().setZero();  // a lever has a size
  Window window = SimulatedWindow(simulation);
  Triangulate(window);
  const PathStretch stretch(window);
  const Eigen::Isometry3d move(Eigen::Translation3d(30, -20, 5) * Exp({0.02, 0, 0.03}));
  for (std::size_t i = 0; i < window.frames().size(); ++i) {
    NavState state = window.frames()[i].State();
    state.position *= 1.4;
    window.SetState(i, Transformed(move, state));
  }
  EXPECT_GT(ShareOfOutliers(window, 3), 0.8);
  stretch.CarryLandmarks(window);
  EXPECT_LT(ShareOfOutliers(window, 3), 0.05);
  stretch.Undo(window);
  EXPECT_GT(ShareOfOutliers(window, 3), 0.8);
}

}  // namespace
}  // namespace marvio
