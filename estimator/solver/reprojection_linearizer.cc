#include "marvio/estimator/solver/reprojection_linearizer.h"

#include <Eigen/LU>

#include "marvio/marginalization/semidefinite_cholesky.h"

namespace marvio {
namespace {

// The cost of an observation that the landmark has moved behind, so that doing so never pays.
constexpr double kUnseenCost = 1e3;

}  // namespace

ReprojectionLinearizer::ReprojectionLinearizer(const Window& window, const InverseDepthPrior& pull,
                                               Information& system)
    : window_(window),
      pull_(pull),
      system_(system),
      current_(window),
      first_(window, CameraPoses::At::kLinearizationPoints),
      first_column_(system.layout.Find(window.frames.front().pose.id())->offset),
      columns_(system.layout.dimension() - first_column_),
      couplings_(columns_, kLandmarkSize * window.landmarks.size()) {
  const auto column_of = [&](const Block& block) {
    const Layout::Slot* slot = system.layout.Find(block.id());
    return slot != nullptr ? slot->offset - first_column_ : -1;
  };
  time_offset_column_ = column_of(window.time_offset);
  views_.reserve(current_.all().size());
  for (const Frame& frame : window.frames) {
    for (const Block& extrinsics : window.extrinsics) {
      views_.push_back(
          {column_of(frame.pose), column_of(extrinsics), frame.pose.has_first_estimate()});
    }
  }
  eliminated_.reserve(window.landmarks.size());
}

double ReprojectionLinearizer::Add(const Landmark& landmark) {
  LandmarkTerms terms;
  if (const Layout::Slot* slot = system_.layout.Find(landmark.block.id())) {
    Coupling coupling = system_.hessian.bottomRows(columns_).middleCols<3>(slot->offset);
    const double chi_square = Linearize(landmark, terms, coupling);
    system_.hessian.block<3, 3>(slot->offset, slot->offset) += terms.hessian;
    system_.gradient.segment<3>(slot->offset) += terms.gradient;
    return chi_square;
  }

  Coupling coupling = couplings_.middleCols<3>(kLandmarkSize * std::ssize(eliminated_));
  coupling.setZero();
  const double chi_square = Linearize(landmark, terms, coupling);
  AddInverseDepthPrior(landmark, terms, coupling);
  SemidefiniteCholesky(terms.hessian);
  const Eigen::Matrix3d inverse_root =
      terms.hessian.triangularView<Eigen::Lower>().toDenseMatrix().inverse();
  for (int i = kLandmarkSize - 1; i >= 0; --i) {
    coupling.col(i) *= inverse_root(i, i);
    for (int j = 0; j < i; ++j) coupling.col(i) += inverse_root(i, j) * coupling.col(j);
  }
  eliminated_.push_back({landmark.block.id().index, inverse_root, inverse_root * terms.gradient});
  return chi_square;
}

double ReprojectionLinearizer::Linearize(const Landmark& landmark, LandmarkTerms& terms,
                                         Coupling& coupling) {
  const Block::Values first_estimate = landmark.block.LinearizationPoint();
  double chi_square = 0;
  for (const Observation& observation : landmark.observations) {
    const int view = current_.IndexOf(observation);
    Eigen::Vector2d error;
    ProjectionJacobian<2> jacobian;
    bool seen = Reproject(first_.all()[view], landmark.chart, first_estimate.data(),
                          observation.bearing, error, &jacobian);
    if (seen && (views_[view].pinned || landmark.block.has_first_estimate())) {
      seen = Reproject(current_.all()[view], landmark.chart, landmark.block.data(),
                       observation.bearing, error, nullptr);
    }
    if (!seen) {
      cost_ += kUnseenCost;
      continue;
    }
    const RobustWeight robust = Weigh(window_.vision_loss.get(), error.squaredNorm());
    cost_ += robust.cost;
    chi_square += error.squaredNorm();
    Accumulate(view, jacobian, error, robust.weight * robust.weight, terms, coupling);
  }
  return chi_square;
}

void ReprojectionLinearizer::AddInverseDepthPrior(const Landmark& landmark, LandmarkTerms& terms,
                                                  Coupling& coupling) {
  const double weight = pull_.WeightOf(landmark);
  if (weight == 0) return;
  const int view = current_.IndexOf(landmark.observations.front());
  ProjectionJacobian<1> jacobian;
  InverseDistance(first_.all()[view], landmark.chart, landmark.block.LinearizationPoint().data(),
                  &jacobian);
  const double error =
      InverseDistance(current_.all()[view], landmark.chart, landmark.block.data(), nullptr) -
      pull_.mean;
  cost_ += weight * weight * error * error / 2;
  Accumulate(view, jacobian, Eigen::Matrix<double, 1, 1>(error), weight * weight, terms, coupling);
}

template <int Rows>
void ReprojectionLinearizer::Accumulate(int view, const ProjectionJacobian<Rows>& jacobian,
                                        const Eigen::Matrix<double, Rows, 1>& error,
                                        double squared_weight, LandmarkTerms& terms,
                                        Coupling& coupling) {
  const CameraPose& camera = first_.all()[view];
  ViewTerms& own = views_[view];
  const Eigen::Matrix<double, 6, Rows> by_camera_pose =
      squared_weight * jacobian.by_camera_pose.transpose();
  const Eigen::Matrix<double, 3, Rows> by_landmark =
      squared_weight * jacobian.by_landmark.transpose();
  own.hessian.noalias() += by_camera_pose * jacobian.by_camera_pose;
  own.gradient.noalias() += by_camera_pose * error;
  terms.hessian.noalias() += by_landmark * jacobian.by_landmark;
  terms.gradient.noalias() += by_landmark * error;

  const auto couple = [&](int column, const auto& view_by_block) {
    if (column < 0) return;
    constexpr int kSize = std::decay_t<decltype(view_by_block)>::ColsAtCompileTime;
    const Eigen::Matrix<double, kSize, Rows> by_block = view_by_block.transpose() * by_camera_pose;
    coupling.middleRows<kSize>(column).noalias() += by_block * jacobian.by_landmark;
  };
  couple(own.pose_column, camera.by_pose);
  couple(own.extrinsics_column, camera.by_extrinsics);
  couple(time_offset_column_, camera.by_time_offset);
}

void ReprojectionLinearizer::AddViewTerms(const CameraPose& view, const ViewTerms& terms) {
  Eigen::Matrix<double, 6, 13> chain;
  chain << view.by_pose, view.by_extrinsics, view.by_time_offset;
  const Eigen::Matrix<double, 13, 13> hessian =
      chain.transpose().lazyProduct(terms.hessian).eval().lazyProduct(chain);
  const Eigen::Matrix<double, 13, 1> gradient = chain.transpose() * terms.gradient;
  const std::array<Layout::Run, 3> runs = {
      {{terms.pose_column, 0, 6}, {terms.extrinsics_column, 6, 6}, {time_offset_column_, 12, 1}}};
  for (const Layout::Run& column : runs) {
    if (column.here < 0) continue;
    system_.gradient.segment(first_column_ + column.here, column.size) +=
        gradient.segment(column.there, column.size);
    for (const Layout::Run& row : runs) {
      if (row.here < column.here) continue;
      system_.hessian.block(first_column_ + row.here, first_column_ + column.here, row.size,
                            column.size) +=
          hessian.block(row.there, column.there, row.size, column.size);
    }
  }
}

double ReprojectionLinearizer::Finish() {
  for (std::size_t i = 0; i < views_.size(); ++i) AddViewTerms(first_.all()[i], views_[i]);
  for (Eigen::Index column = 0; const Eliminated& landmark : eliminated_) {
    system_.gradient.tail(columns_).noalias() -=
        couplings_.middleCols<3>(column).lazyProduct(landmark.gradient);
    cost_ -= landmark.gradient.squaredNorm() / 2;
    column += kLandmarkSize;
  }
  if (eliminated_.empty()) return cost_;
  system_.hessian.bottomRightCorner(columns_, columns_)
      .selfadjointView<Eigen::Lower>()
      .rankUpdate(couplings_.leftCols(kLandmarkSize * std::ssize(eliminated_)), -1);
  return cost_;
}

void ReprojectionLinearizer::MoveLandmarks(const Eigen::VectorXd& step, double fraction,
                                           Window& window) const {
  for (Eigen::Index column = 0; const Eliminated& landmark : eliminated_) {
    const Eigen::Vector3d pulled =
        couplings_.middleCols<3>(column).transpose().lazyProduct(step.tail(columns_));
    const Eigen::Vector3d move =
        -fraction * landmark.inverse_root.transpose() * (landmark.gradient + pulled);
    window.landmarks.at(landmark.id).block.Move(move.data());
    column += kLandmarkSize;
  }
}

}  // namespace marvio
