#include "marvio/estimator/solver/reprojection_linearizer.h"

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

void AppendRun(const Layout::Run& run, std::vector<Layout::Run>& runs) {
  const bool continues = !runs.empty() && runs.back().here + runs.back().size == run.here &&
                         runs.back().there + runs.back().size == run.there;
  if (!continues) return runs.push_back(run);
  runs.back().size += run.size;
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
      eliminator_(columns_, window.landmarks().size()) {
  const int cameras = window.calibration().camera_count();
  for (int camera = 0; camera < cameras; ++camera) {
    for (int local = 0; const BlockId id : CalibrationStates::CameraBlockIds(camera)) {
      if (const Layout::Slot* slot = system.layout.Find(id)) {
        AppendRun({slot->offset - first_column_, local, slot->size}, calibration_runs_[camera]);
      }
      local += window.BlockOf(id).tangent_size();
    }
  }
  images_.reserve(current_.all().size());
  for (const Frame& frame : window.frames()) {
    const Layout::Slot* slot = system.layout.Find(frame.pose.id());
    for (int camera = 0; camera < cameras; ++camera) {
      const auto& jacobian = first_.all()[images_.size()].jacobian;
      ImageTerms& image = images_.emplace_back();
      if (columns_ > 0) image.chain.topRows<6 + kMountTangentSize>() = jacobian.transpose();
      image.pose_column = slot != nullptr ? slot->offset - first_column_ : -1;
      image.camera = camera;
      image.has_first_estimate = frame.pose.has_first_estimate();
    }
  }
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

  Coupling coupling = eliminator_.coupling();
  const double chi_square = Linearize(landmark, terms, coupling);
  AddInverseDepthPrior(landmark, terms, coupling);
  eliminator_.Eliminate(landmark.block.id().index, terms.hessian, terms.gradient);
  return chi_square;
}

[[gnu::flatten]] double ReprojectionLinearizer::Linearize(const Landmark& landmark,
                                                          LandmarkTerms& terms,
                                                          Coupling& coupling) {
  const Block::Values first_estimate = landmark.block.LinearizationPoint();
  std::array<std::optional<CameraCoupling>, kMaxCameras> cameras;
  const double furthest =
      kFurthestFirstEstimate * window_.calibration().lens(0).FocalLength() / window_.noise().pixel;
  double chi_square = 0;
  for (const Observation& observation : landmark.observations) {
    const int index = current_.IndexOf(observation);
    ImageTerms& image = images_[index];
    ProjectionJacobian jacobian;
    const LandmarkPoint point = landmark.PointFrom(current_.all()[index].position);
    const Eigen::Vector2d first_error =
        first_.Error({point.chart, first_estimate.data(), point.shutter_inverse_distance},
                     observation, &jacobian);
    const bool has_moved = image.has_first_estimate || landmark.block.has_first_estimate();
    const Eigen::Vector2d error = has_moved ? current_.Error(point, observation) : first_error;
    const RobustWeight robust = Weigh(window_.vision_loss().get(), error.squaredNorm());
    cost_ += robust.cost;
    chi_square += error.squaredNorm();
    if ((first_error - error).squaredNorm() > furthest * furthest) continue;

    const double weight = robust.weight * robust.weight;
    terms.hessian.noalias() += weight * jacobian.by_landmark.transpose() * jacobian.by_landmark;
    terms.gradient.noalias() += weight * jacobian.by_landmark.transpose() * error;
    if (columns_ == 0) continue;
    std::optional<CameraCoupling>& camera = cameras[image.camera];
    Couple(jacobian, error, weight, image, camera ? *camera : camera.emplace(), coupling);
  }
  for (int camera = 0; camera < kMaxCameras; ++camera) {
    if (cameras[camera]) AddToCalibration(camera, *cameras[camera], coupling);
  }
  return chi_square;
}

// Adds what one observation says of its frame's pose and its camera, and how that ties them to the
// landmark.
void ReprojectionLinearizer::Couple(const ProjectionJacobian& jacobian,
                                    const Eigen::Vector2d& error, double weight, ImageTerms& image,
                                    CameraCoupling& camera, Coupling& coupling) {
  Eigen::Matrix<double, kRowSize, 2> rows;
  rows << jacobian.by_camera_pose.transpose(), jacobian.by_imaging.transpose(), error.transpose();
  const Eigen::Matrix<double, kRowSize, 2> weighted = weight * rows;
  image.is_seen = true;
  image.products += weighted.lazyProduct(rows.transpose());
  camera.local += weighted.lazyProduct(jacobian.by_landmark);
  const Eigen::Matrix<double, kRowSize, 2> by_blocks =
      weight * image.chain.lazyProduct(jacobian.by_camera_pose.transpose());
  const CameraCoupling::Rows chained = by_blocks.lazyProduct(jacobian.by_landmark);
  camera.chained += chained;
  coupling.middleRows<6>(image.pose_column) += chained.topRows<6>();
}

void ReprojectionLinearizer::AddToCalibration(int camera, const CameraCoupling& sums,
                                              Coupling& coupling) const {
  Eigen::Matrix<double, kCalibrationSize, kLandmarkSize> rows;
  rows << sums.chained.middleRows<kMountTangentSize>(6), sums.local.middleRows<kImagingSize>(6);
  for (const Layout::Run& run : calibration_runs_[camera]) {
    coupling.middleRows(run.here, run.size) += rows.middleRows(run.there, run.size);
  }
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
  cost_ += error * error / 2;
  terms.hessian += hessian.bottomRightCorner<3, 3>();
  terms.gradient += error * jacobian.tail<3>();
  if (columns_ == 0) return;
  const int column = images_[current_.IndexOf(first)].pose_column;
  system_.hessian.block<3, 3>(first_column_ + column, first_column_ + column) +=
      hessian.topLeftCorner<3, 3>();
  system_.gradient.segment<3>(first_column_ + column) += error * jacobian.head<3>();
  coupling.middleRows<3>(column) += hessian.topRightCorner<3, 3>();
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
  eliminator_.Reduce(system_.hessian.block(first_column_, first_column_, columns_, columns_),
                     system_.gradient.segment(first_column_, columns_));
}

}  // namespace marvio
