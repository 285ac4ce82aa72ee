#include "marvio/estimator/solver/reduced_system.h"

#include "marvio/marginalization/semidefinite_cholesky.h"

namespace marvio {
namespace {

Layout JointLayout(const Window& window) {
  std::vector<BlockId> ids = window.StateIds();
  std::erase_if(ids, [](BlockId id) { return id.kind == kMotionBlock; });
  for (const Layout::Slot& slot : window.prior()->layout().slots()) ids.push_back(slot.id);
  return {std::move(ids), window.Lookup()};
}

}  // namespace

ReducedSystem::ReducedSystem(const Window& window, const InverseDepthPrior& depth_prior)
    : ReducedSystem(window, depth_prior, JointLayout(window)) {}

ReducedSystem::ReducedSystem(const Window& window, const InverseDepthPrior& depth_prior,
                             Layout joint)
    : joint_(std::move(joint)), reprojections_(window, depth_prior, joint_) {
  cost_ = window.prior()->AddTo(joint_, window.Lookup());
  for (const auto& [id, landmark] : window.landmarks()) {
    if (landmark.Counts()) reprojections_.Add(landmark);
  }
  reprojections_.Finish();
  cost_ += reprojections_.cost();
  EliminateKeptLandmarks();
}

double ReducedSystem::CostAt(const Window& window, const InverseDepthPrior& depth_prior) {
  const CameraPoses poses(window);
  double cost = window.prior()->Cost(window.Lookup());
  for (const auto& [id, landmark] : window.landmarks()) {
    if (!landmark.Counts()) continue;
    for (const Observation& observation : landmark.observations) {
      cost += Weigh(window.vision_loss().get(),
                    poses.Error(landmark.Point(), observation).squaredNorm())
                  .cost;
    }
    cost += std::pow(depth_prior.ErrorOf(landmark, window), 2) / 2;
  }
  return cost;
}

Information ReducedSystem::With(const LinearizedFactors& factors, const Window& window) const {
  Information information(Layout(window.StateIds(), window.Lookup()));
  information.Add(states_);
  for (const LinearizedFactors::Entry& entry : factors.entries()) information.Add(entry.rows);
  return information;
}

void ReducedSystem::EliminateKeptLandmarks() {
  states_.layout = joint_.layout.Select([](BlockId id) { return id.kind != kLandmarkBlock; });
  const int size = states_.layout.dimension();
  const int kept = joint_.layout.dimension() - size;
  auto reduced = joint_.hessian.bottomRightCorner(size, size);
  if (kept > 0) {
    // A kept landmark whose later observations were rejected may be left with no depth.
    Eigen::Ref<Eigen::MatrixXd> own = joint_.hessian.topLeftCorner(kept, kept);
    SemidefiniteCholesky(own);
    auto coupling = joint_.hessian.bottomLeftCorner(size, kept);
    auto gradient = joint_.gradient.head(kept);
    own.triangularView<Eigen::Lower>().solveInPlace(gradient);
    if (size == 0) return;
    own.triangularView<Eigen::Lower>().transpose().solveInPlace<Eigen::OnTheRight>(coupling);
    reduced.selfadjointView<Eigen::Lower>().rankUpdate(coupling, -1);
    joint_.gradient.tail(size).noalias() -= coupling * gradient;
  }
  states_.hessian = reduced.selfadjointView<Eigen::Lower>();
  states_.gradient = joint_.gradient.tail(size);
}

void ReducedSystem::MoveLandmarks(const Eigen::VectorXd& state_step, double fraction,
                                  Window& window) const {
  const Layout::Slot* first_pose = states_.layout.Find(window.frames().front().pose.id());
  reprojections_.MoveLandmarks(
      state_step.tail(first_pose != nullptr ? state_step.size() - first_pose->offset : 0), fraction,
      window);
  const Eigen::Index kept = joint_.layout.dimension() - state_step.size();
  if (kept == 0) return;
  Eigen::VectorXd step =
      joint_.gradient.head(kept) +
      joint_.hessian.bottomLeftCorner(state_step.size(), kept).transpose() * state_step;
  joint_.hessian.topLeftCorner(kept, kept)
      .triangularView<Eigen::Lower>()
      .transpose()
      .solveInPlace(step);
  step *= -fraction;
  for (const Layout::Slot& slot : joint_.layout.slots()) {
    if (slot.offset < kept) window.BlockOf(slot.id).Move(&step[slot.offset]);
  }
}

void ReducedSystem::RefitLandmarks(Window& window, const InverseDepthPrior& depth_prior) {
  const auto is_landmark = [](BlockId id) { return id.kind == kLandmarkBlock; };
  ReducedSystem(window, depth_prior, window.prior()->layout().Select(is_landmark))
      .MoveLandmarks({}, 1, window);
}

}  // namespace marvio
