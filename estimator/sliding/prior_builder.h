#pragma once

#include <array>
#include <span>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/window.h"
#include "marvio/marginalization/marginalization_info.h"

namespace marvio {

// Makes a window's next prior from its last and the measurements added here, and keeps the books
// on them. The caller then puts that prior in their place.
class PriorBuilder {
 public:
  PriorBuilder(const Window& window, const PriorOptions& options);

  void Add(const Measurement& measurement) {
    Add(measurement, info_);
    factors_.push_back(measurement.factor);
  }

  // All observations of these landmarks. Those in `kept` stay, and the others are integrated out.
  // Both spans must stay valid until Marginalize().
  void AddLandmarks(std::span<const Landmark> kept, std::span<const Landmark> marginalized);

  // Integrates out `leaving`, and fills in what `record` says of the factors and blocks.
  WindowPrior Marginalize(std::span<const BlockId> leaving, PriorRecord& record);

 private:
  struct Tally {
    double chi_square = 0;
    int degrees = 0;
  };

  Tally& TallyOf(FactorKind kind) { return tallies_[static_cast<std::size_t>(kind)]; }
  void Count(const MeasurementId& id, int rows);
  void Add(const Measurement& measurement, MarginalizationInfo& info);
  void AddAsRows(std::span<const Landmark> kept, std::span<const Landmark> marginalized);
  void AddAsNormalEquations(std::span<const Landmark> kept, std::span<const Landmark> marginalized);
  [[nodiscard]] Information Unreduced() const;
  void Report(std::span<const BlockId> leaving, PriorRecord& record) const;

  const Window& window_;
  const PriorOptions& options_;
  MarginalizationInfo info_;
  std::array<Tally, kFactorKindNames.size()> tallies_;
  std::vector<MeasurementId> absorbed_;
  // All that was added, in case it is to be exported.
  std::vector<Factor> factors_;
  std::vector<std::span<const Landmark>> landmarks_;
};

}  // namespace marvio
