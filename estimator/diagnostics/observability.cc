#include "marvio/estimator/diagnostics/observability.h"

#include "marvio/estimator/solver/window_solver.h"
#include "marvio/marginalization/spectrum.h"

namespace marvio {
namespace {

// The weakest direction is called the scale if it is at least this parallel to stretching.
constexpr double kScaleCosine = 0.7;

// The part of `direction` that is orthogonal to the orthonormal `basis`, at unit length.
Eigen::VectorXd Orthonormalized(const Eigen::VectorXd& direction, const Eigen::MatrixXd& basis) {
  return (direction - basis * (basis.transpose() * direction)).normalized();
}

// Stretches all positions and velocities.
Eigen::VectorXd ScaleDirection(const Window& window, const Layout& layout) {
  Eigen::VectorXd direction = Eigen::VectorXd::Zero(layout.dimension());
  for (const Layout::Slot& slot : layout.slots()) {
    if (slot.id.kind != kPoseBlock && slot.id.kind != kMotionBlock) continue;
    direction.segment<3>(slot.offset) = PositionOf(window.BlockOf(slot.id).data());
  }
  return direction;
}

std::string KindWithMostOf(const Eigen::VectorXd& direction, const Layout& layout) {
  constexpr std::array kKinds = {"position", "orientation", "velocity", "gyro_bias", "accel_bias"};
  std::array<double, kKinds.size()> energy{};
  for (const Layout::Slot& slot : layout.slots()) {
    for (int i = 0; i < slot.size; ++i) {
      const int kind = (slot.id.kind == kMotionBlock ? kVelocity + i : i) / 3;
      energy[kind] += direction[slot.offset + i] * direction[slot.offset + i];
    }
  }
  return kKinds[std::max_element(energy.begin(), energy.end()) - energy.begin()];
}

// Landmarks are eliminated from the system, so their own weakness is read from their baselines.
bool DepthIsUnobserved(const Window& window) {
  int balance = 0;
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.Counts()) balance += landmark.has_depth ? -1 : 1;
  }
  return balance > 0;
}

// The calibration's units have no common measure with the motion's, and what the motion does not
// reveal of it would always be the weakest.
Information WithCalibrationHeld(const Information& information) {
  Information held(information.layout.Select([](BlockId id) { return id.kind <= kPoseBlock; }));
  held.Add(information);
  return held;
}

std::string WeakestKind(const Window& window, const Information& states, double lambda_max) {
  if (DepthIsUnobserved(window)) return "depth";
  const Information system = WithCalibrationHeld(states);
  const Eigen::MatrixXd gauge = GaugeDirections(window, system.layout);
  const Eigen::VectorXd weakest =
      WeakestDirection(system.hessian + lambda_max * gauge * gauge.transpose());
  const Eigen::VectorXd stretch = Orthonormalized(ScaleDirection(window, system.layout), gauge);
  if (std::abs(weakest.dot(stretch)) > kScaleCosine) return "scale";
  return KindWithMostOf(weakest, system.layout);
}

double LeakAlong(const Eigen::MatrixXd& gauge, const Eigen::MatrixXd& hessian, double lambda_max) {
  return Eigenvalues(gauge.transpose() * hessian * gauge).cwiseAbs().maxCoeff() / lambda_max;
}

// Unit columns, one for each coordinate of a landmark.
Eigen::MatrixXd LandmarkDirections(const Layout& layout) {
  const Layout landmarks = layout.Select([](BlockId id) { return id.kind == kLandmarkBlock; });
  Eigen::MatrixXd directions = Eigen::MatrixXd::Zero(layout.dimension(), landmarks.dimension());
  for (const Layout::Run& run : layout.SharedWith(landmarks)) {
    directions.block(run.here, run.there, run.size, run.size).setIdentity();
  }
  return directions;
}

// The null directions are counted in three spaces, each of which contains the one before: the
// landmarks alone, the gauge with the landmarks free to follow, and everything. Each count is then
// at least the one before, and the differences tell the causes apart.
SpectrumRecord PriorSpectrum(const Window& window) {
  const Information prior = WithoutAnchor(window.prior()->At(window.Lookup()));
  const Eigen::VectorXd eigenvalues = Eigenvalues(prior.hessian);
  SpectrumRecord record;
  record.lambda_max = eigenvalues.maxCoeff();
  const double zero = kRoundingShare * record.lambda_max;
  const int nullity = static_cast<int>((eigenvalues.array() < zero).count());
  record.rank = window.prior()->layout().dimension() - nullity;
  const Eigen::VectorXd of_motion = Eigenvalues(WithCalibrationHeld(prior).hessian);
  record.lambda_min = (of_motion.array() < zero).select(record.lambda_max, of_motion).minCoeff();
  record.condition = record.lambda_max / record.lambda_min;

  const Eigen::MatrixXd landmarks = LandmarkDirections(prior.layout);
  Eigen::MatrixXd with_gauge(landmarks.rows(), landmarks.cols() + kGaugeSize);
  with_gauge << landmarks, GaugeDirections(window, prior.layout);
  record.null_landmarks = NullityWithin(landmarks, prior.hessian, zero);
  record.null_gauge = NullityWithin(with_gauge, prior.hessian, zero) - record.null_landmarks;
  record.null_states = nullity - record.null_landmarks - record.null_gauge;
  return record;
}

}  // namespace

Eigen::MatrixXd GaugeDirections(const Window& window, const Layout& layout) {
  const Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  Eigen::MatrixXd directions = Eigen::MatrixXd::Zero(layout.dimension(), kGaugeSize);
  for (const Layout::Slot& slot : layout.slots()) {
    if (slot.id.kind != kPoseBlock && slot.id.kind != kMotionBlock) continue;
    // Both kinds of block begin with a world vector: the position or the velocity.
    const Block::Values first = window.BlockOf(slot.id).LinearizationPoint();
    directions.block<3, 1>(slot.offset, 3) = up.cross(PositionOf(first.data()));
    if (slot.id.kind == kMotionBlock) continue;
    directions.block<3, 3>(slot.offset + kPosition, 0).setIdentity();
    directions.block<3, 1>(slot.offset + kRotation, 3) = up;
  }
  for (int i = 0; i < kGaugeSize; ++i) {
    directions.col(i) = Orthonormalized(directions.col(i), directions.leftCols(i));
  }
  return directions;
}

Information WithoutAnchor(const Information& information) {
  return SchurComplement(information, information.layout.Select([](BlockId id) {
    return id != kOriginId && id != kGeoId;
  }));
}

double GaugeLeak(const Window& window, const InverseDepthPrior& depth_prior) {
  const Information system = WithoutAnchor(StateInformation(window, depth_prior));
  return LeakAlong(GaugeDirections(window, system.layout), system.hessian,
                   Eigenvalues(system.hessian).maxCoeff());
}

SpectrumRecord AnalyzeSpectrum(const Window& window, const InverseDepthPrior& depth_prior) {
  SpectrumRecord record = PriorSpectrum(window);
  const Information system = WithoutAnchor(StateInformation(window, depth_prior));
  const Eigen::MatrixXd gauge = GaugeDirections(window, system.layout);
  const double lambda_max = Eigenvalues(system.hessian).maxCoeff();
  record.gauge_leak = LeakAlong(gauge, system.hessian, lambda_max);
  record.weakest = WeakestKind(window, system, lambda_max);
  return record;
}

}  // namespace marvio
