#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

enum class Branch : std::uint8_t { kMarginOld, kMarginSecondNew };

enum class FactorKind : std::uint8_t { kImu, kVision, kRest, kUser };
inline constexpr std::array kFactorKindNames = {"imu", "vision", "rest", "user"};

struct SpectrumRecord {
  double lambda_min = 0;  // of the prior, carried without the anchor
  double lambda_max = 0;
  int rank = 0;
  double condition = 0;  // lambda_max over the smallest eigenvalue that counts for the rank
  double gauge_leak = 0;
  std::string weakest;  // the kind of state that the weakest observable direction lies in
};

// The cost dx' H dx / 2 + g' dx over named blocks.
struct ExportedSystem {
  std::vector<std::string> columns;  // the block that each column belongs to
  int rows = 0;
  std::vector<double> hessian;  // rows x rows, symmetric
  std::vector<double> gradient;
};

// Where the information of one leaving frame went: a row of priors.csv.
struct PriorRecord {
  std::int64_t number = 0;
  Nanoseconds stamp = 0;  // of the leaving frame
  Branch branch = Branch::kMarginOld;
  std::vector<std::string> removed;  // ids of the blocks marginalized
  int factor_count = 0;
  int dimension = 0;         // of the new prior
  std::uint64_t digest = 0;  // of its linearization point
  double residual_norm = 0;  // of the whitened factors that entered it
  // Chi-square for each degree of freedom, by FactorKind; empty where none entered.
  std::array<std::optional<double>, kFactorKindNames.size()> chi_square;
  int solver_iterations = 0;
  std::optional<SpectrumRecord> spectrum;  // with diagnostics.spectrum
  // Before and after, for the one named by diagnostics.export_marginalization.
  std::optional<std::array<ExportedSystem, 2>> systems;
};

}  // namespace marvio
