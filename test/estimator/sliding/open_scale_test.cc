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

TEST(OpenScale, DelaysTheFirstPoseNoLongerThanAskedWhereverTheKeyframesFall) {
  TrialSetup setup(1, 3.2);
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.y = 0.6 * time - 1;
    return pose;
  };
  for (const double wait : {2.42, 2.52, 2.62}) {
    setup.options.start.max_wait = wait;
    const Trial trial(setup);
    EXPECT_NEAR(trial.Posed().at(0).seconds - trial.frames.front().seconds, wait + 0.03, 0.01);
  }
}

}  // namespace
}  // namespace marvio
