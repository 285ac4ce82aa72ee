#include <gmock/gmock.h>

#include "marvio/tools/verify/nees.h"
#include "test/estimator/audit_trail.h"

namespace marvio {
namespace {

// With this seed a solve overshoots just as the rig first accelerates.
TEST(OpenScale, IsNotSettledByAStepThatOvershot) {
  SimulationOptions start = MonoSetup(12, {}, MotionKind::kConstantVelocity).simulation;
  start.seed = 33;
  EXPECT_LT(MeasureNees(start, {}).Whole().tally.position(), 15);
}

}  // namespace
}  // namespace marvio
