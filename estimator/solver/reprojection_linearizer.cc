#include "marvio/estimator/solver/reprojection_linearizer.h"

#include <Eigen/LU>

#include "marvio/marginalization/semidefinite_cholesky.h"

namespace marvio {
namespace {

// A first estimate can put a near landmark beside the camera, where a lens's Jacobian is thousands
// of times too large. An observation that it misplaces by more than this gives no information.
constexpr double kFurthestFirstEstimate = 0.3;  // focal lengths

// The number of columns that belong to blocks of earlier kinds.
int ColumnsBefore(BlockKind kind, const Layout& layout) {
  const auto slot = std::ranges::find_if(
      layout.slots(), [kind](const Layout::Slot& other) { return other.id.kind >= kind; });
  return slot != layout.slots().end() ? slot->offset : layout.dimension();
}

}  // namespace

ReprojectionLinearizer::ReprojectionLinearizer(const Window& window,
                                               const InverseDepthPrior& depth_prior,
                                               Information& system)
    : window_(window),
      depth_prior_(depth_prior),
      system_(system),
      current_(window),
      first_(window, CameraPoses::At::kLinearizationPoints),
      first_column_(ColumnsBefore(kPoseBlock, system.layout)),
      columns_(ColumnsBefore(kGyroScaleBlock, system.layout) - first_column_),
      calibration_runs_(window.calibration().camera_count()),
      couplings_(columns_, kLandmarkSize * window.landmarks().size()) {
  const int cameras = window.calibration().camera_count();
  for (int camera = 0; camera < cameras; ++camera) {
    for (int local = 0; const BlockId id : CalibrationStates::CameraBlockIds(camera)) {
      if (const Layout::Slot* slot = system.layout.Find(id)) {
        calibration_runs_[camera].push_back({slot->offset - first_column_, local, slot->size});
      }
      local += window.BlockOf(id).tangent_size();
    }
  }
  images_.reserve(current_.all().size());
  for (const Frame& frame : window.frames()) {
    const Layout::Slot* slot = system.layout.Find(frame.pose.id());
    for (int camera = 0; camera < cameras; ++camera) {
      images_.push_back({slot != nullptr ? slot->offset - first_column_ : -1, camera});
    }
  }
  eliminated_.reserve(window.landmarks().size());
}

double ReprojectionLinearizer::Add(const Landmark& landmark) {
  LandmarkTerms terms;
  if (const Layout::Slot* slot = system_.layout.Find(landmark.block.id())) {
    Coupling coupling =
        system_.hessian.middleRows(first_column_, columns_).middleCols<3>(slot->offset);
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
  std::array<Eigen::Matrix<double, kCalibrationSize, kLandmarkSize>, kMaxCameras> of_camera;
  for (auto& block : of_camera) block.setZero();
  const double furthest =
      kFurthestFirstEstimate * window_.calibration().lens(0).FocalLength() / window_.noise().pixel;
  double chi_square = 0;
  for (const Observation& observation : landmark.observations) {
    const int index = current_.IndexOf(observation);
    ProjectionJacobian jacobian;
    const LandmarkPoint point = landmark.PointFrom(current_.all()[index].position);
    const Eigen::Vector2d first_error =
        first_.Error({point.chart, first_estimate.data(), point.shutter_inverse_distance},
                     observation, &jacobian);
    const Eigen::Vector2d error = current_.Error(point, observation);
    const RobustWeight robust = Weigh(window_.vision_loss().get(), error.squaredNorm());
    cost_ += robust.cost;
    chi_square += error.squaredNorm();
    if ((first_error - error).norm() > furthest) continue;

    Eigen::Matrix<double, kRowSize, 2> rows;
    rows << jacobian.by_camera_pose.transpose(), jacobian.by_imaging.transpose(), error.transpose();
    rows *= robust.weight;
    const Eigen::Matrix<double, 2, kLandmarkSize> by_landmark =
        robust.weight * jacobian.by_landmark;
    ImageTerms& image = images_[index];
    image.is_seen = true;
    image.products.noalias() += rows.lazyProduct(rows.transpose());
    terms.hessian.noalias() += by_landmark.transpose() * by_landmark;

    const Eigen::Matrix<double, kRowSize, kLandmarkSize> local = rows.lazyProduct(by_landmark);
    const auto chained = first_.all()[index]
                             .jacobian.transpose()
                             .lazyProduct(rows.topRows<6>())
                             .eval()
                             .lazyProduct(by_landmark)
                             .eval();
    terms.gradient += local.bottomRows<1>().transpose();
    coupling.middleRows<6>(image.pose_column) += chained.topRows<6>();
    of_camera[image.camera].topRows<kMountTangentSize>() += chained.bottomRows<kMountTangentSize>();
    of_camera[image.camera].bottomRows<kImagingSize>() += local.middleRows<kImagingSize>(6);
  }
  for (std::size_t camera = 0; camera < calibration_runs_.size(); ++camera) {
    for (const Layout::Run& run : calibration_runs_[camera]) {
      coupling.middleRows(run.here, run.size) += of_camera[camera].middleRows(run.there, run.size);
    }
  }
  return chi_square;
}

void ReprojectionLinearizer::AddInverseDepthPrior(const Landmark& landmark, LandmarkTerms& terms,
                                                  Coupling& coupling) {
  const double weight = depth_prior_.WeightOf(landmark);
  if (weight == 0) return;
  const Observation& first = landmark.observations.front();
  const Block& pose = window_.FrameOf(first.frame).pose;
  Eigen::RowVector<double, 6> jacobian;
  landmark.chart.InverseDistance(landmark.block.LinearizationPoint().data(),
                                 PositionOf(pose.LinearizationPoint().data()), &jacobian);
  jacobian *= weight;
  const double error = depth_prior_.ErrorOf(landmark, window_);
  const Eigen::Matrix<double, 6, 6> hessian = jacobian.transpose() * jacobian;
  const int column = images_[current_.IndexOf(first)].pose_column;
  cost_ += error * error / 2;
  system_.hessian.block<3, 3>(first_column_ + column, first_column_ + column) +=
      hessian.topLeftCorner<3, 3>();
  system_.gradient.segment<3>(first_column_ + column) += error * jacobian.head<3>();
  coupling.middleRows<3>(column) += hessian.topRightCorner<3, 3>();
  terms.hessian += hessian.bottomRightCorner<3, 3>();
  terms.gradient += error * jacobian.tail<3>();
}

// Turns the products by the camera's pose into those by the frame's pose and the calibration.
void ReprojectionLinearizer::AddImageTerms(const CameraPose& pose, const ImageTerms& terms) {
  constexpr int kSize = 6 + kCalibrationSize;
  Eigen::Matrix<double, kRowSize, kSize + 1> half;
  half << terms.products.leftCols<6>().lazyProduct(pose.jacobian),
      terms.products.rightCols<kImagingSize + 1>();
  Eigen::Matrix<double, kSize, kSize + 1> products;
  products << pose.jacobian.transpose().lazyProduct(half.topRows<6>()),
      half.middleRows<kImagingSize>(6);
  const auto add = [&](const Layout::Run& row, const Layout::Run& column) {
    system_.hessian.block(first_column_ + row.here, first_column_ + column.here, row.size,
                          column.size) +=
        products.block(row.there, column.there, row.size, column.size);
  };
  std::array<Layout::Run, 1 + kCameraBlockCount> runs{{{terms.pose_column, 0, 6}}};
  std::size_t count = 1;
  for (const Layout::Run& run : calibration_runs_[terms.camera]) {
    runs[count++] = {run.here, 6 + run.there, run.size};
  }
  for (std::size_t j = 0; j < count; ++j) {
    system_.gradient.segment(first_column_ + runs[j].here, runs[j].size) +=
        products.col(kSize).segment(runs[j].there, runs[j].size);
    for (std::size_t i = j; i < count; ++i) add(runs[i], runs[j]);
  }
}

void ReprojectionLinearizer::Finish() {
  for (std::size_t i = 0; i < images_.size(); ++i) {
    if (images_[i].is_seen) AddImageTerms(first_.all()[i], images_[i]);
  }
  for (Eigen::Index column = 0; const Eliminated& landmark : eliminated_) {
    system_.gradient.segment(first_column_, columns_).noalias() -=
        couplings_.middleCols<3>(column).lazyProduct(landmark.gradient);
    column += kLandmarkSize;
  }
  if (eliminated_.empty()) return;
  system_.hessian.block(first_column_, first_column_, columns_, columns_)
      .selfadjointView<Eigen::Lower>()
      .rankUpdate(couplings_.leftCols(kLandmarkSize * std::ssize(eliminated_)), -1);
}

void ReprojectionLinearizer::MoveLandmarks(const Eigen::Ref<const Eigen::VectorXd>& step,
                                           double fraction, Window& window) const {
  for (Eigen::Index column = 0; const Eliminated& landmark : eliminated_) {
    const Eigen::Vector3d coupled =
        couplings_.middleCols<3>(column).transpose().lazyProduct(step.head(columns_));
    const Eigen::Vector3d move =
        -fraction * landmark.inverse_root.transpose() * (landmark.gradient + coupled);
    window.BlockOf({kLandmarkBlock, landmark.id}).Move(move.data());
    column += kLandmarkSize;
  }
}

}  // namespace marvio
