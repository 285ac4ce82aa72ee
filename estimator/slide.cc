#include "marvio/estimator/slide.h"

#include <ceres/cost_function.h>

#include <stdexcept>
#include <utility>

#include "marvio/estimator/landmark_fate.h"
#include "marvio/estimator/landmarks.h"
#include "marvio/estimator/view_system.h"
#include "marvio/marginalization/marginalization_info.h"

namespace marvio {
namespace {

ExportedSystem Export(const Information& information) {
  ExportedSystem system;
  for (const Layout::Slot& slot : information.layout.slots()) {
    system.columns.insert(system.columns.end(), slot.size, Name(slot.id));
  }
  system.rows = information.layout.dimension();
  system.hessian.assign(information.hessian.reshaped().begin(),
                        information.hessian.reshaped().end());
  system.gradient.assign(information.gradient.begin(), information.gradient.end());
  return system;
}

// Gathers the measurements that enter the prior, and keeps the books on them.
class Absorber {
 public:
  Absorber(Window& window, const PriorOptions& options)
      : window_(window), options_(options), info_(window.Lookup(), options.form) {
    info_.Add(*window.prior);
  }

  void Add(const Measurement& measurement) { Add(measurement, info_); }

  // Landmarks in `kept` stay, and the others are integrated out.
  void AddLandmarks(std::span<const Landmark> kept, std::span<const Landmark> marginalized) {
    if (kept.empty() && marginalized.empty()) return;
    if (options_.form == PriorForm::kSchur) {
      AddAsNormalEquations(kept, marginalized);
    } else {
      AddAsRows(kept, marginalized);
    }
    for (const Landmark& landmark : marginalized) {
      if (!landmark.in_prior) tallies_[kVision].degrees -= kLandmarkSize;
    }
  }

  // Replaces the window's prior.
  void Marginalize(std::span<const BlockId> leaving, PriorRecord& record) {
    auto prior = std::make_shared<Prior>(info_.Marginalize(leaving));
    if (record.systems) {
      Information after(prior->layout());
      prior->AddTo(after, window_.Lookup());
      record.systems = {Export(info_.Joint()), Export(after)};
    }
    window_.prior = std::move(prior);
    std::sort(window_.absorbed.begin(), window_.absorbed.end());
    if (options_.linearization != Linearization::kPriorOnly) {
      for (const Layout::Slot& slot : window_.prior->layout().slots())
        window_.BlockOf(slot.id).Pin();
    }
    Report(leaving, record);
  }

 private:
  static constexpr auto kVision = static_cast<std::size_t>(FactorKind::kVision);

  struct Tally {
    double chi_square = 0;
    int degrees = 0;
  };

  void Count(const MeasurementId& id, int rows) {
    window_.absorbed.push_back(id);
    tallies_[static_cast<std::size_t>(id.kind)].degrees += rows;
    ++factor_count_;
  }

  void Add(const Measurement& measurement, MarginalizationInfo& info) {
    const std::optional<double> chi_square = info.Add(measurement.factor);
    if (!chi_square) return;
    tallies_[static_cast<std::size_t>(measurement.id.kind)].chi_square += *chi_square;
    Count(measurement.id, measurement.factor.cost->num_residuals());
  }

  void AddAsRows(std::span<const Landmark> kept, std::span<const Landmark> marginalized) {
    const auto add = [&](const Landmark& landmark, MarginalizationInfo& info) {
      for (const Observation& observation : landmark.observations) {
        Add(window_.Reprojection(landmark, observation), info);
      }
    };
    for (const Landmark& landmark : kept) add(landmark, info_);
    for (const Landmark& landmark : marginalized) {
      MarginalizationInfo alone(window_.Lookup(), options_.form);
      add(landmark, landmark.in_prior ? info_ : alone);
      if (!landmark.in_prior) info_.AddWithout(alone, landmark.block.id());
    }
  }

  void AddAsNormalEquations(std::span<const Landmark> kept,
                            std::span<const Landmark> marginalized) {
    std::vector<BlockId> ids = {window_.time_offset.id(), window_.frames.front().pose.id()};
    for (const Block& extrinsics : window_.extrinsics) ids.push_back(extrinsics.id());
    std::vector<FrameId> frames;
    for (const Landmark& landmark : kept) ids.push_back(landmark.block.id());
    for (const Landmark& landmark : marginalized) {
      if (landmark.in_prior) ids.push_back(landmark.block.id());
      for (const Observation& observation : landmark.observations) {
        if (std::find(frames.begin(), frames.end(), observation.frame) != frames.end()) continue;
        frames.push_back(observation.frame);
        ids.push_back({kPoseBlock, observation.frame});
      }
    }
    Information system(Layout(std::move(ids), window_.Lookup()));
    ViewSystem views(window_, {}, system);
    for (const auto landmarks : {kept, marginalized}) {
      for (const Landmark& landmark : landmarks) {
        tallies_[kVision].chi_square += views.Add(landmark, landmark.observations);
        for (const Observation& observation : landmark.observations) {
          Count(IdOf(landmark, observation), 2);
        }
      }
    }
    views.Finish();
    system.hessian.triangularView<Eigen::StrictlyUpper>() = system.hessian.transpose();
    info_.Add(std::move(system));
  }

  void Report(std::span<const BlockId> leaving, PriorRecord& record) const {
    for (const BlockId id : leaving) record.removed.push_back(Name(id));
    record.factor_count = factor_count_;
    double squared_norm = 0;
    for (std::size_t kind = 0; kind < tallies_.size(); ++kind) {
      const Tally& tally = tallies_[kind];
      if (tally.degrees > 0) record.chi_square[kind] = tally.chi_square / tally.degrees;
      squared_norm += tally.chi_square;
    }
    record.residual_norm = std::sqrt(squared_norm);
  }

  Window& window_;
  const PriorOptions& options_;
  MarginalizationInfo info_;
  std::array<Tally, kFactorKindNames.size()> tallies_;
  int factor_count_ = 0;
};

bool Touches(const Measurement& measurement, const Frame& frame) {
  return measurement.factor.Touches(frame.pose.id()) ||
         measurement.factor.Touches(frame.motion.id());
}

// Takes out of the window's landmarks the observations that will enter the prior.
void TakeObservations(Window& window, const LandmarkFates& fates, Departure& departure) {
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

Departure MarginOld(Window& window, const PriorOptions& options, PriorRecord& record) {
  const Frame& oldest = window.frames.front();
  Departure departure{oldest, window.frames[1].imu, {}, {}, {}, window.prior, window.absorbed};
  const LandmarkFates fates = ChooseFates(window, options);
  TakeObservations(window, fates, departure);
  std::copy_if(window.constraints.begin(), window.constraints.end(),
               std::back_inserter(departure.constraints),
               [&](const Measurement& constraint) { return Touches(constraint, oldest); });

  Absorber absorber(window, options);
  absorber.Add(window.ImuMeasurement(1));
  for (const Measurement& constraint : departure.constraints) absorber.Add(constraint);
  absorber.AddLandmarks(departure.kept, departure.marginalized);
  std::vector<BlockId> leaving = {oldest.pose.id(), oldest.motion.id()};
  for (const LandmarkId id : fates.marginalized) leaving.push_back({kLandmarkBlock, id});
  record.branch = Branch::kMarginOld;
  record.stamp = oldest.stamp;
  absorber.Marginalize(leaving, record);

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
    Absorber(window, options).Marginalize(leaving, record);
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

void CheckCountedOnce(const Window& window) {
  const std::vector<MeasurementId>& absorbed = window.absorbed;
  const auto fail = [](const MeasurementId& id) {
    throw std::logic_error(std::string("a measurement counts twice: ") +
                           kFactorKindNames[static_cast<std::size_t>(id.kind)] + " " +
                           std::to_string(id.index) + " of frame " + std::to_string(id.frame));
  };
  const auto check = [&](const MeasurementId& id) {
    if (std::binary_search(absorbed.begin(), absorbed.end(), id)) fail(id);
  };
  const auto twice = std::adjacent_find(absorbed.begin(), absorbed.end());
  if (twice != absorbed.end()) fail(*twice);
  for (const Frame& frame : window.frames) {
    if (frame.imu) check({0, frame.id, FactorKind::kImu});
  }
  for (const Measurement& constraint : window.constraints) check(constraint.id);
  for (const auto& [id, landmark] : window.landmarks) {
    // Ids sort by track first, so one search tells if any of the track's are absorbed.
    if (!std::ranges::binary_search(absorbed, landmark.track, {}, &MeasurementId::index)) continue;
    for (const Observation& observation : landmark.observations) check(IdOf(landmark, observation));
  }
}

}  // namespace marvio
