#include "marvio/estimator/initialization/phase.h"

namespace marvio {
namespace {

// Once the window is full, a scale this many times less certain than wanted must do: to wait on
// would be to forget the very acceleration that showed it.
constexpr double kScaleSlack = 2.5;
constexpr double kScaleLoss = 4;  // and at this many times, a settled scale counts as lost
// A scale that is known to this share is better frozen into the prior than forgotten.
constexpr double kRoughScale = 0.3;

}  // namespace

double WantedScaleSigma(Phase phase, bool window_is_full, const StartOptions& options) {
  if (phase == Phase::kScaleSettled) return kScaleLoss * options.scale_sigma;
  return (window_is_full || phase == Phase::kScaleLost ? kScaleSlack : 1) * options.scale_sigma;
}

Phase NextPhase(Phase phase, const PhaseEvidence& evidence, const StartOptions& options) {
  const ScaleEvidence& scale = evidence.scale;
  const bool is_known = scale.sigma < WantedScaleSigma(phase, scale.window_is_full, options);
  if (ScaleHasSettled(phase)) return is_known ? Phase::kScaleSettled : Phase::kScaleLost;
  if (phase == Phase::kWithholding && !evidence.images_agree) return phase;
  if (scale.has_depth && is_known) return Phase::kScaleSettled;
  if (scale.has_depth && scale.would_forget && scale.sigma < kRoughScale) return Phase::kScaleLost;
  if (phase == Phase::kWithholding && !evidence.waiting_is_over) return phase;
  return scale.has_depth ? Phase::kScaleOpen : Phase::kNoParallax;
}

}  // namespace marvio
