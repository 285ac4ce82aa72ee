#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "marvio/estimator/calibration/alignment/alignment_search.h"
#include "marvio/tools/checks/camera_findings.h"

// Turns what the checks measured into verdicts and words.

namespace marvio {

// A lens is at fault if LensFit::error is beyond this limit by so many of its sigmas.
inline constexpr double kLensLimit = 0.05;
inline constexpr double kLensSigmas = 3;

inline bool ExceedsLimit(const LensFit& lens, double sigmas) {
  return lens.fits && lens.error - sigmas * lens.error_sigma > kLensLimit;
}

enum class Outcome : std::uint8_t {
  kConfirmed,    // right beyond doubt
  kUnconfirmed,  // the data does not show it, or shows an error that is too small to refuse
  kMended,       // wrong or not given, but a run finds it
  kFault,        // wrong beyond doubt
};

struct Diagnosis {
  std::string subject;
  Outcome outcome = Outcome::kUnconfirmed;
  std::string reason{};  // for a fault, the whole message, with its likely cause
};

// One fault spoils the checks of other things, so the likeliest cause comes first. Clocks more than
// `lag_limit` seconds apart are a fault, unless a run finds their offset as one of its `unknowns`.
std::vector<Diagnosis> Diagnose(const CameraFindings& findings, double lag_limit,
                                Unknowns unknowns = {});

// Says what an offset of `lag` seconds is, and how to mend it.
std::string DescribeLag(double lag);

std::optional<std::string> FirstFault(std::span<const Diagnosis> diagnoses);

}  // namespace marvio
