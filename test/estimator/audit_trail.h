#pragma once

#include <initializer_list>

#include "marvio/estimator/window/window.h"
#include "test/estimator/trial.h"

// What the tests of the prior share.

namespace marvio {

// The defaults, changed by assignments such as "prior.form=schur".
OdometryOptions OptionsWith(std::initializer_list<const char*> assignments);

TrialSetup MonoSetup(double duration, std::initializer_list<const char*> assignments = {},
                     MotionKind motion = MotionKind::kFlight);

// All that a run says of its priors.
struct AuditTrail {
  explicit AuditTrail(const TrialSetup& setup);
  explicit AuditTrail(const Trial& trial);

  std::vector<PriorRecord> records;
  std::vector<std::string> warnings;
  std::vector<double> gauge_leaks;
  Window window;  // at the end
};

}  // namespace marvio
