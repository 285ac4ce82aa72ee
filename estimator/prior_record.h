#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "marvio/factors/imu_types.h"

namespace marvio {

enum class Branch : std::uint8_t { kMarginOld, kMarginSecondNew };

enum class FactorKind : std::uint8_t { kImu, kVision, kRest, kUser, kGnss, kWheels };
inline constexpr std::array kFactorKindNames = {"imu", "vision", "rest", "user", "gnss", "wheels"};

// In which directions the new prior holds information. An eigenvalue of its H, with the origin
// integrated out, counts as zero under 1e-12 of the largest.
struct SpectrumRecord {
  double lambda_min = 0;  // the smallest eigenvalue that does not count as zero
  double lambda_max = 0;
  int rank = 0;          // PriorRecord::dimension less the three null counts below
  double condition = 0;  // lambda_max / lambda_min
  // These two are of the prior together with all factors of the window.
  double gauge_leak = 0;  // information on global position and yaw, over the largest eigenvalue
  std::string weakest;    // the kind of state that the weakest observable direction lies in
  // The directions on which the prior says nothing, by their cause.
  int null_gauge = 0;      // global position and yaw: 4, unless the prior has invented information
  int null_landmarks = 0;  // a kept landmark alone, such as the depth of one that it saw only once
  int null_states = 0;     // the rest, such as a pose that it saw through too few landmarks
};

// One parameter block of an exported system.
struct ExportedBlock {
  std::string name;
  int column = 0;  // its first, counted from 0
  int size = 0;    // the number of its columns
  bool leaves = false;
  std::vector<double> linearization_point;  // where the Jacobians were taken
  std::vector<double> value;                // where the residuals were taken, and dx is zero
};

// The cost dx' H dx / 2 + g' dx over named blocks.
struct ExportedSystem {
  std::vector<std::string> columns;  // the block that each column belongs to
  int rows = 0;
  std::vector<double> hessian;  // rows x rows, symmetric
  std::vector<double> gradient;
  std::vector<ExportedBlock> blocks;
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
  // For the one named by diagnostics.export_marginalization: all that entered it, with nothing
  // eliminated yet, and then the new prior.
  std::optional<std::array<ExportedSystem, 2>> systems;
  // With those, after MARGIN_OLD: the new prior and all factors of the window, with the landmarks
  // integrated out. This is the system whose gauge leak is reported.
  std::optional<ExportedSystem> window_system;
};

}  // namespace marvio
