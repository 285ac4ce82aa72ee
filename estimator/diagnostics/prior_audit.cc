#include "marvio/estimator/diagnostics/prior_audit.h"

#include <fmt/core.h>

#include <stdexcept>

#include "marvio/estimator/diagnostics/observability.h"
#include "marvio/estimator/diagnostics/system_export.h"
#include "marvio/estimator/solver/window_solver.h"
#include "marvio/marginalization/spectrum.h"

namespace marvio {
namespace {

constexpr Nanoseconds kQuietTime = ToNanoseconds(10);  // between warnings of one kind
constexpr double kStrayPosition = 0.5;                 // m
constexpr double kStrayRotation = 0.1;                 // rad
constexpr double kStrayVelocity = 0.5;                 // m/s
constexpr int kEigenvalueCheckPeriod = 32;  // a negative eigenvalue stays, so sampling finds it
constexpr int kHardeningRises = 30;
constexpr double kHardeningFactor = 10;
constexpr double kHighChiSquare = 3;
constexpr int kHighChiSquareRun = 10;

std::optional<std::string> FindStray(const Window& window) {
  for (const Frame& frame : window.frames()) {
    const NavState now = frame.State();
    const NavState first = frame.FirstEstimate();
    const double position = (now.position - first.position).norm();
    const double rotation = now.world_from_imu.angularDistance(first.world_from_imu);
    const double velocity = (now.velocity - first.velocity).norm();
    if (position > kStrayPosition || rotation > kStrayRotation || velocity > kStrayVelocity) {
      return fmt::format(
          "frame {} is {:.2f} m, {:.3f} rad and {:.2f} m/s from its linearization point", frame.id,
          position, rotation, velocity);
    }
  }
  return std::nullopt;
}

}  // namespace

PriorRecord PriorAudit::Begin(int solver_iterations) {
  PriorRecord record;
  record.number = next_number_++;
  record.solver_iterations = solver_iterations;
  if (record.number == options_.export_marginalization) record.systems.emplace();
  return record;
}

void PriorAudit::End(const Window& window, const InverseDepthPrior& depth_prior,
                     PriorRecord& record, std::vector<std::string>& warnings) {
  record.dimension = window.prior()->layout().dimension();
  record.digest = window.prior()->Digest();
  if (record.systems && record.systems->front().rows == 0) {
    record.systems.reset();
    warnings.push_back(fmt::format(
        "marginalization {} left the prior as it was, so there is nothing to export; choose a "
        "margin_old row of priors.csv",
        record.number));
  }
  if (record.branch == Branch::kMarginSecondNew) return;

  CheckCountedOnce(window);
  if (options_.spectrum) record.spectrum = AnalyzeSpectrum(window, depth_prior);
  if (record.systems) {
    record.window_system = ExportSystem(StateInformation(window, depth_prior), window.Lookup());
  }
  if (margin_old_count_++ % kEigenvalueCheckPeriod == 0 &&
      HasNegativeEigenvalue(window.prior()->hessian())) {
    Warn(kNegative, record, "the prior has a negative eigenvalue", warnings);
  }
  if (KeepsHardening(window)) Warn(kHardening, record, "the prior keeps hardening", warnings);
  if (const auto text = FindHighChiSquare(record)) Warn(kChiSquare, record, *text, warnings);
  if (const auto text = FindStray(window)) Warn(kStray, record, *text, warnings);
}

void PriorAudit::Warn(Concern concern, const PriorRecord& record, const std::string& text,
                      std::vector<std::string>& warnings) {
  std::optional<Nanoseconds>& last = last_warning_[concern];
  if (last && record.stamp - *last < kQuietTime) return;
  last = record.stamp;
  warnings.push_back(fmt::format("marginalization {}: {}", record.number, text));
}

// Poses and motions are renewed all the time, so their information must level off. That of kept
// landmarks and of the calibration may rightly grow for ever.
bool PriorAudit::KeepsHardening(const Window& window) {
  double stiffness = 0;
  for (const Layout::Slot& slot : window.prior()->layout().slots()) {
    if (slot.id.kind != kPoseBlock && slot.id.kind != kMotionBlock) continue;
    stiffness += window.prior()->hessian().diagonal().segment(slot.offset, slot.size).sum();
  }
  rises_ = stiffness > stiffness_ && margin_old_count_ > kHardeningRises ? rises_ + 1 : 0;
  if (rises_ == 0) stiffness_before_rise_ = stiffness;
  stiffness_ = stiffness;
  return rises_ >= kHardeningRises && stiffness > kHardeningFactor * stiffness_before_rise_;
}

std::optional<std::string> PriorAudit::FindHighChiSquare(const PriorRecord& record) {
  std::optional<std::string> text;
  for (std::size_t kind = 0; kind < high_chi_squares_.size(); ++kind) {
    const std::optional<double>& chi_square = record.chi_square[kind];
    if (!chi_square) continue;
    high_chi_squares_[kind] = *chi_square > kHighChiSquare ? high_chi_squares_[kind] + 1 : 0;
    if (high_chi_squares_[kind] < kHighChiSquareRun) continue;
    text = fmt::format(
        "chi-square of the {} factors stays near {:.1f} for each degree of freedom; their noise is "
        "set too low, or the calibration is wrong",
        kFactorKindNames[kind], *chi_square);
  }
  return text;
}

void CheckCountedOnce(const Window& window) {
  const std::vector<MeasurementId>& absorbed = window.absorbed();
  const auto fail = [](const MeasurementId& id) {
    throw std::logic_error(fmt::format("a measurement counts twice: {} {} of frame {}",
                                       kFactorKindNames[static_cast<std::size_t>(id.kind)],
                                       id.index, id.frame));
  };
  const auto check = [&](const MeasurementId& id) {
    if (std::binary_search(absorbed.begin(), absorbed.end(), id)) fail(id);
  };
  const auto twice = std::adjacent_find(absorbed.begin(), absorbed.end());
  if (twice != absorbed.end()) fail(*twice);
  for (const Frame& frame : window.frames()) {
    if (frame.imu) check({0, frame.id, FactorKind::kImu});
  }
  for (const Measurement& constraint : window.constraints()) check(constraint.id);
  for (const auto& [id, landmark] : window.landmarks()) {
    // Ids sort by track first, so one search tells if any of the track's are absorbed.
    if (!std::ranges::binary_search(absorbed, landmark.track, {}, &MeasurementId::index)) continue;
    for (const Observation& observation : landmark.observations) check(IdOf(observation));
  }
}

}  // namespace marvio
