#include "test/estimator/audit_trail.h"

#include "marvio/config/option_table.h"
#include "marvio/estimator/sliding/sliding_window.h"

namespace marvio {

OdometryOptions OptionsWith(std::initializer_list<const char*> assignments) {
  OdometryOptions options;
  const OptionTable table(options);
  for (const char* assignment : assignments) table.Assign(assignment);
  return options;
}

TrialSetup MonoSetup(double duration, std::initializer_list<const char*> assignments,
                     MotionKind motion) {
  TrialSetup setup(1, duration, motion);
  setup.options = OptionsWith(assignments);
  return setup;
}

AuditTrail::AuditTrail(const TrialSetup& setup) : AuditTrail(Trial(setup)) {}

AuditTrail::AuditTrail(const Trial& trial) : window(trial.odometry->sliding_window().window()) {
  for (const TrialFrame& frame : trial.frames) {
    const FrameResult& result = frame.result;
    records.insert(records.end(), result.priors.begin(), result.priors.end());
    warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
  }
  for (const PriorRecord& record : records) {
    if (record.spectrum) gauge_leaks.push_back(record.spectrum->gauge_leak);
  }
}

}  // namespace marvio
