#include "marvio/estimator/sliding/slide.h"

#include "marvio/estimator/sliding/landmark_fate.h"
#include "marvio/estimator/sliding/prior_builder.h"
#include "marvio/estimator/window/window_factors.h"

namespace marvio {
namespace {

// From now on, all factors take their Jacobians where the prior took its own.
void FixPriorsBlocks(const PriorOptions& options, Window& window) {
  if (options.linearization == Linearization::kPriorOnly) return;
  for (const Layout::Slot& slot : window.prior()->layout().slots()) {
    window.BlockOf(slot.id).FixLinearizationPoint();
  }
}

}  // namespace

MarginalizationRecord MarginOld(Window& window, const PriorOptions& options, PriorRecord& record) {
  const LandmarkFates fates = ChooseFates(window, options);
  MarginalizationRecord leaving = window.OldestWith(fates.kept, fates.marginalized);
  record.branch = Branch::kMarginOld;
  record.stamp = leaving.frame.stamp;

  PriorBuilder builder(window, options);
  builder.Add(ImuMeasurement(window, 1));
  for (const Measurement& constraint : leaving.constraints) builder.Add(constraint);
  builder.AddLandmarks(leaving.kept, leaving.marginalized);
  std::vector<BlockId> blocks = {leaving.frame.pose.id(), leaving.frame.motion.id()};
  for (const LandmarkId id : fates.marginalized) blocks.push_back({kLandmarkBlock, id});
  window.Replace(leaving, builder.Marginalize(blocks, record));
  FixPriorsBlocks(options, window);
  return leaving;
}

void MarginSecondNew(Window& window, const PriorOptions& options, PriorRecord& record) {
  const std::size_t index = window.frames().size() - 2;
  const Frame& second = window.frames()[index];
  const std::array blocks = {second.pose.id(), second.motion.id()};
  record.branch = Branch::kMarginSecondNew;
  record.stamp = second.stamp;
  if (window.prior() && window.prior()->layout().Find(second.pose.id()) != nullptr) {
    window.SetPrior(PriorBuilder(window, options).Marginalize(blocks, record));
  } else {
    record.removed = {Name(blocks[0]), Name(blocks[1])};
  }
  window.DropFrame(index);
}

bool ThinOut(Window& window) {
  constexpr Nanoseconds kLongestInterval = ToNanoseconds(0.85);
  constexpr std::size_t kNewestSpared = 3;
  const std::deque<Frame>& frames = window.frames();
  std::size_t best = 0;
  Nanoseconds shortest = kLongestInterval;
  for (std::size_t i = 1; i + kNewestSpared < frames.size(); ++i) {
    const Nanoseconds joined = frames[i + 1].stamp - frames[i - 1].stamp;
    const bool needed = window.prior()->layout().Find(frames[i].pose.id()) ||
                        std::ranges::any_of(window.constraints(), [&](const Measurement& other) {
                          return other.Touches(frames[i]);
                        });
    if (needed || joined >= shortest) continue;
    best = i;
    shortest = joined;
  }
  if (best > 0) window.DropFrame(best);
  return best > 0;
}

}  // namespace marvio
