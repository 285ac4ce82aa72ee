#include "marvio/estimator/sliding/prior_builder.h"

#include <ceres/cost_function.h>

#include <utility>

#include "marvio/estimator/diagnostics/system_export.h"
#include "marvio/estimator/solver/reprojection_linearizer.h"
#include "marvio/estimator/window/window_factors.h"

namespace marvio {

PriorBuilder::PriorBuilder(const Window& window, const PriorOptions& options)
    : window_(window), options_(options), info_(window.Lookup(), options.form) {
  info_.Add(*window.prior());
}

void PriorBuilder::AddLandmarks(std::span<const Landmark> kept,
                                std::span<const Landmark> marginalized) {
  if (kept.empty() && marginalized.empty()) return;
  landmarks_.insert(landmarks_.end(), {kept, marginalized});
  if (options_.form == PriorForm::kSchur) {
    AddAsNormalEquations(kept, marginalized);
  } else {
    AddAsRows(kept, marginalized);
  }
  for (const Landmark& landmark : marginalized) {
    if (!landmark.in_prior) TallyOf(FactorKind::kVision).degrees -= kLandmarkSize;
  }
}

WindowPrior PriorBuilder::Marginalize(std::span<const BlockId> leaving, PriorRecord& record) {
  auto prior = std::make_shared<Prior>(info_.Marginalize(leaving));
  if (record.systems) {
    const BlockLookup lookup = window_.Lookup();
    record.systems = {ExportSystem(Unreduced(), lookup, leaving),
                      ExportSystem(prior->At(lookup), lookup)};
  }
  Report(leaving, record);
  std::vector<MeasurementId> absorbed = window_.absorbed();
  const auto added = absorbed.insert(absorbed.end(), absorbed_.begin(), absorbed_.end());
  std::sort(added, absorbed.end());
  std::ranges::inplace_merge(absorbed, added);
  return {std::move(prior), std::move(absorbed)};
}

void PriorBuilder::Count(const MeasurementId& id, int rows) {
  absorbed_.push_back(id);
  TallyOf(id.kind).degrees += rows;
}

void PriorBuilder::Add(const Measurement& measurement, MarginalizationInfo& info) {
  const std::optional<double> chi_square = info.Add(measurement.factor);
  if (!chi_square) return;
  TallyOf(measurement.id.kind).chi_square += *chi_square;
  Count(measurement.id, measurement.factor.cost->num_residuals());
}

void PriorBuilder::AddAsRows(std::span<const Landmark> kept,
                             std::span<const Landmark> marginalized) {
  const auto add = [&](const Landmark& landmark, MarginalizationInfo& info) {
    for (const Observation& observation : landmark.observations) {
      Add(Reprojection(window_, landmark, observation), info);
    }
  };
  for (const Landmark& landmark : kept) add(landmark, info_);
  for (const Landmark& landmark : marginalized) {
    MarginalizationInfo alone(window_.Lookup(), options_.form);
    add(landmark, landmark.in_prior ? info_ : alone);
    if (!landmark.in_prior) info_.AddWithout(alone, landmark.block.id());
  }
}

void PriorBuilder::AddAsNormalEquations(std::span<const Landmark> kept,
                                        std::span<const Landmark> marginalized) {
  std::vector<BlockId> ids = {window_.frames().front().pose.id()};
  for (int camera = 0; camera < window_.calibration().camera_count(); ++camera) {
    std::ranges::copy(CalibrationStates::CameraBlockIds(camera), std::back_inserter(ids));
  }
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
  ReprojectionLinearizer reprojections(window_, {}, system);
  for (const auto landmarks : {kept, marginalized}) {
    for (const Landmark& landmark : landmarks) {
      TallyOf(FactorKind::kVision).chi_square += reprojections.Add(landmark);
      for (const Observation& observation : landmark.observations) {
        Count(IdOf(observation), 2);
      }
    }
  }
  reprojections.Finish();
  system.hessian.triangularView<Eigen::StrictlyUpper>() = system.hessian.transpose();
  info_.Add(std::move(system));
}

// `info_` has eliminated most landmarks on their way in, so the factors are linearized once more.
Information PriorBuilder::Unreduced() const {
  MarginalizationInfo all(window_.Lookup(), options_.form);
  all.Add(*window_.prior());
  for (const Factor& factor : factors_) all.Add(factor);
  for (const std::span<const Landmark> landmarks : landmarks_) {
    for (const Landmark& landmark : landmarks) {
      for (const Observation& observation : landmark.observations) {
        all.Add(Reprojection(window_, landmark, observation).factor);
      }
    }
  }
  return all.Joint();
}

void PriorBuilder::Report(std::span<const BlockId> leaving, PriorRecord& record) const {
  for (const BlockId id : leaving) record.removed.push_back(Name(id));
  record.factor_count = static_cast<int>(absorbed_.size());
  double squared_norm = 0;
  for (std::size_t kind = 0; kind < tallies_.size(); ++kind) {
    const Tally& tally = tallies_[kind];
    if (tally.degrees > 0) record.chi_square[kind] = tally.chi_square / tally.degrees;
    squared_norm += tally.chi_square;
  }
  record.residual_norm = std::sqrt(squared_norm);
}

}  // namespace marvio
