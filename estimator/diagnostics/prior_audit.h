#pragma once

#include <string>
#include <vector>

#include "marvio/estimator/options.h"
#include "marvio/estimator/window/inverse_depth_prior.h"

namespace marvio {

// Keeps the record of marginalizations, and warns when the prior looks unsound.
class PriorAudit {
 public:
  explicit PriorAudit(const DiagnosticsOptions& options) : options_(options) {}

  // A numbered record for the next marginalization to fill in.
  PriorRecord Begin(int solver_iterations);

  // Completes the record from the window as that marginalization left it.
  void End(const Window& window, const InverseDepthPrior& depth_prior, PriorRecord& record,
           std::vector<std::string>& warnings);

 private:
  enum Concern : std::uint8_t { kStray, kNegative, kHardening, kChiSquare, kConcerns };

  void Warn(Concern concern, const PriorRecord& record, const std::string& text,
            std::vector<std::string>& warnings);
  [[nodiscard]] bool KeepsHardening(const Window& window);
  [[nodiscard]] std::optional<std::string> FindHighChiSquare(const PriorRecord& record);

  DiagnosticsOptions options_;
  std::int64_t next_number_ = 0;
  std::int64_t margin_old_count_ = 0;
  std::array<std::optional<Nanoseconds>, kConcerns> last_warning_;
  std::array<int, kFactorKindNames.size()> high_chi_squares_{};  // in a row
  double stiffness_ = 0;
  double stiffness_before_rise_ = 0;
  int rises_ = 0;
};

// Throws std::logic_error if a measurement is both in the prior and in the window.
void CheckCountedOnce(const Window& window);

}  // namespace marvio
