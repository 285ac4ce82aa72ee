#include "marvio/estimator/sliding/slide.h"

#include <utility>

#include "marvio/estimator/sliding/landmark_fate.h"
#include "marvio/estimator/sliding/prior_builder.h"
#include "marvio/estimator/window/landmarks.h"

namespace marvio {
namespace {

bool Touches(const Measurement& measurement, const Frame& frame) {
  return measurement.factor.Touches(frame.pose.id()) ||
         measurement.factor.Touches(frame.motion.id());
}

// Takes out of the window's landmarks the observations that will enter the prior.
void TakeObservations(Window& window, const LandmarkFates& fates,
                      MarginalizationRecord& departure) {
  const auto take = [&](LandmarkId id, FrameId until, std::vector<Landmark>& taken) {
    Landmark& landmark = window.landmarks.at(id);
    std::vector<Observation> all = std::exchange(landmark.observations, {});
    const auto rest = std::find_if(all.begin(), all.end(),
                                   [&](const Observation& other) { return other.frame > until; });
    taken.emplace_back(landmark).observations.assign(all.begin(), rest);
    all.erase(all.begin(), rest);
    landmark.observations = std::move(all);
  };
  for (const LandmarkId id : fates.kept) take(id, departure.frame.id, departure.kept);
  for (const LandmarkId id : fates.marginalized) {
    take(id, window.frames.back().id, departure.marginalized);
  }
}

// Gives up a frame's observations, and joins its IMU interval to the next.
void DropFrame(Window& window, std::size_t index) {
  Frame& frame = window.frames[index];
  Frame& next = window.frames[index + 1];
  if (frame.sightings > 0) DropObservations(window, frame.id);
  auto joined = std::make_shared<Preintegration>(*frame.imu);
  joined->Integrate(next.imu->steps());
  next.imu = std::move(joined);
  frame.passed.push_back(frame.stamp);
  next.passed.insert(next.passed.begin(), frame.passed.begin(), frame.passed.end());
  window.frames.erase(window.frames.begin() + static_cast<std::ptrdiff_t>(index));
}

}  // namespace

MarginalizationRecord MarginOld(Window& window, const PriorOptions& options, PriorRecord& record) {
  const Frame& oldest = window.frames.front();
  MarginalizationRecord departure{oldest,       window.frames[1].imu, {}, {}, {},
                                  window.prior, window.absorbed};
  const LandmarkFates fates = ChooseFates(window, options);
  TakeObservations(window, fates, departure);
  std::copy_if(window.constraints.begin(), window.constraints.end(),
               std::back_inserter(departure.constraints),
               [&](const Measurement& constraint) { return Touches(constraint, oldest); });

  PriorBuilder builder(window, options);
  builder.Add(window.ImuMeasurement(1));
  for (const Measurement& constraint : departure.constraints) builder.Add(constraint);
  builder.AddLandmarks(departure.kept, departure.marginalized);
  std::vector<BlockId> leaving = {oldest.pose.id(), oldest.motion.id()};
  for (const LandmarkId id : fates.marginalized) leaving.push_back({kLandmarkBlock, id});
  record.branch = Branch::kMarginOld;
  record.stamp = oldest.stamp;
  builder.Marginalize(leaving, record);

  for (const LandmarkId id : fates.kept) {
    window.landmarks.at(id).in_prior = window.prior->layout().Find({kLandmarkBlock, id}) != nullptr;
  }
  for (const LandmarkId id : fates.marginalized) EraseLandmark(window, id);
  DiscardOldest(window);
  return departure;
}

void MarginSecondNew(Window& window, const PriorOptions& options, PriorRecord& record) {
  const auto second = window.frames.end() - 2;
  const std::array leaving = {second->pose.id(), second->motion.id()};
  record.branch = Branch::kMarginSecondNew;
  record.stamp = second->stamp;
  if (window.prior && window.prior->layout().Find(second->pose.id()) != nullptr) {
    PriorBuilder(window, options).Marginalize(leaving, record);
  } else {
    record.removed = {Name(leaving[0]), Name(leaving[1])};
  }
  DropFrame(window, window.frames.size() - 2);
}

bool ThinOut(Window& window) {
  constexpr Nanoseconds kLongestInterval = ToNanoseconds(0.85);
  constexpr std::size_t kNewestSpared = 3;
  std::size_t best = 0;
  Nanoseconds shortest = kLongestInterval;
  for (std::size_t i = 1; i + kNewestSpared < window.frames.size(); ++i) {
    const Frame& frame = window.frames[i];
    const Nanoseconds joined = window.frames[i + 1].stamp - window.frames[i - 1].stamp;
    const bool needed =
        window.prior->layout().Find(frame.pose.id()) ||
        std::any_of(window.constraints.begin(), window.constraints.end(),
                    [&](const Measurement& other) { return Touches(other, frame); });
    if (needed || joined >= shortest) continue;
    best = i;
    shortest = joined;
  }
  if (best > 0) DropFrame(window, best);
  return best > 0;
}

void DiscardOldest(Window& window) {
  const Frame& oldest = window.frames.front();
  DropObservations(window, oldest.id);
  std::erase_if(window.constraints,
                [&](const Measurement& other) { return Touches(other, oldest); });
  std::erase_if(window.absorbed, [&](const MeasurementId& id) { return id.frame <= oldest.id; });
  window.frames.pop_front();
  window.frames.front().imu = nullptr;
}

}  // namespace marvio
