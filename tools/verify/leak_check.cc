#include "marvio/tools/verify/leak_check.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "marvio/estimator/diagnostics/observability.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/tools/verify/scenario.h"

namespace marvio {
namespace {

// In marginalizations. The intervals double until they reach this, so a short run is measured too.
constexpr unsigned kLongestLeakInterval = 64;

}  // namespace

void LeakCheck::Measure(const SlidingWindow& sliding) {
  Note(GaugeLeak(sliding.window(), sliding.DepthPrior()));
}

void LeakCheck::Follow(const Odometry& odometry, const FrameResult& result) {
  for (const PriorRecord& prior : result.priors) {
    if (prior.branch != Branch::kMarginOld) continue;
    if (prior.spectrum) Note(prior.spectrum->gauge_leak);
    ++marginalizations_;
    due_ = due_ || std::has_single_bit(marginalizations_) ||
           marginalizations_ % kLongestLeakInterval == 0;
  }
  if (!due_ || !result.estimate || !IsJustSolved(odometry, result)) return;
  // After a restart there may be no prior yet.
  if (!odometry.sliding_window().window().prior()) return;
  Measure(odometry.sliding_window());
  due_ = false;
}

void LeakCheck::Add(const LeakCheck& other) {
  if (other.largest_) Note(*other.largest_);
}

Finding LeakCheck::Judge(Finding finding) const {
  if (!largest_) {
    finding.verdict += ". No prior was formed, so none could leak";
    return finding;
  }
  finding.verdict +=
      fmt::format(". The gauge leak is up to {:.1e}; the bar is {}", *largest_, kRoundingShare);
  finding.passed = finding.passed && *largest_ < kRoundingShare;
  return finding;
}

// A leak that is not a number stays, and fails the check.
void LeakCheck::Note(double leak) {
  if (!largest_ || leak > *largest_ || std::isnan(leak)) largest_ = leak;
}

}  // namespace marvio
