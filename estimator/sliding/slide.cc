#include "marvio/estimator/sliding/slide.h"

#include "marvio/estimator/sliding/landmark_fate.h"
#include "marvio/estimator/sliding/prior_builder.h"
#include "marvio/estimator/window/triangulation.h"
#include "marvio/estimator/window/window_factors.h"
#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

// From now on, all factors take their Jacobians where the prior took its own.
void FixPriorsBlocks(const PriorOptions& options, Window& window) {
  if (options.linearization == Linearization::kPriorOnly) return;
  for (const Layout::Slot& slot : window.prior()->layout().slots()) {
    window.BlockOf(slot.id).FixLinearizationPoint();
  }
}

// A real pair's disparities are off by amounts that differ across the image and with what is in
// view. Where tracks have such lasting errors, the angle between the cameras is therefore no
// constant that can be learned once and for all, or a distant scene would get a wrong scale from
// it.
void LetSquintWander(const Window& window, double seconds, WindowPrior& prior) {
  constexpr double kWalk = 1.5e-3;  // rad/sqrt(s), for errors that are wholly persistent
  constexpr BlockId kSecondCamera{kExtrinsicsBlock, 1};
  if (window.noise().persistence == 0 || !prior.gaussian->layout().Find(kSecondCamera)) return;
  const double* second = window.calibration().extrinsics(1);
  const Eigen::Vector3d baseline =
      PositionOf(second) - PositionOf(window.calibration().extrinsics(0));
  Eigen::VectorXd sigma = Eigen::VectorXd::Zero(kPoseTangentSize);
  sigma.segment<3>(kRotation) =
      kWalk * window.noise().persistence * std::sqrt(seconds) *
      (RotationOf(second) * Eigen::Vector3d::UnitZ()).cross(baseline).normalized();
  prior.gaussian = std::make_shared<Prior>(prior.gaussian->Diffused(kSecondCamera, sigma));
}

// Zero if none can go.
std::size_t LeastNeededFrame(const Window& window) {
  constexpr Nanoseconds kLongestInterval = ToNanoseconds(0.85);
  constexpr std::size_t kNewestSpared = 3;
  const std::deque<Frame>& frames = window.frames();
  std::size_t best = 0;
  Nanoseconds shortest = kLongestInterval;
  for (std::size_t i = 1; i + kNewestSpared < frames.size(); ++i) {
    const Nanoseconds joined = frames[i + 1].stamp - frames[i - 1].stamp;
    const bool needed = window.prior()->layout().Find(frames[i].pose.id()) ||
                        std::ranges::any_of(window.constraints(), [&](const Measurement& other) {
                          return !IsRenewed(other.id.kind) && other.Touches(frames[i]);
                        });
    if (needed || joined >= shortest) continue;
    best = i;
    shortest = joined;
  }
  return best;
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
  WindowPrior prior = builder.Marginalize(blocks, record);
  LetSquintWander(window, leaving.imu->seconds(), prior);
  window.Replace(leaving, std::move(prior));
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

bool LacksParallax(const Window& window, const KeyframeOptions& options) {
  if (window.frames().end()[-2].at_rest) return false;  // waiting would bring none
  const CameraPoses poses(window);
  const FrameId last_keyframe = window.frames().end()[-2].id;
  int seen = window.frames().front().ended_tracks;
  std::vector<double> parallaxes;
  for (const auto& [id, landmark] : window.landmarks()) {
    const std::vector<Observation>& all = landmark.observations;
    if (all.empty() || all.front().frame != window.frames().front().id) continue;
    ++seen;
    if (landmark.SeenSince(last_keyframe)) parallaxes.push_back(LargestParallax(poses, landmark));
  }
  return 2 * std::ssize(parallaxes) > seen &&
         Median(parallaxes) * window.calibration().lens(0).FocalLength() < options.parallax;
}

bool CanThinOut(const Window& window) { return LeastNeededFrame(window) > 0; }

bool ThinOut(Window& window) {
  const std::size_t best = LeastNeededFrame(window);
  if (best > 0) window.DropFrame(best);
  return best > 0;
}

}  // namespace marvio
