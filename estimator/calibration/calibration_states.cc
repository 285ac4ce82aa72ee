#include "marvio/estimator/calibration/calibration_states.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <stdexcept>
#include <utility>

#include "marvio/estimator/calibration/calibration_model.h"
#include "marvio/marginalization/prior_cost.h"

namespace marvio {
namespace {

static_assert(kIntrinsicsSize == kLensSize);

// In the order of their blocks.
constexpr std::array kCalibrationModels = {&kExtrinsicsModel,  &kTimeOffsetModel, &kClockDriftModel,
                                           &kJitterShareModel, &kReadoutModel,    &kIntrinsicsModel,
                                           &kImuScaleModel};

constexpr double kWideSigmas = 30;       // times the stated ones
constexpr double kDoubtAtRestart = 0.3;  // of the stated sigmas

}  // namespace

struct CalibrationStates::Given {
  Calibration calibration;
  std::vector<std::unique_ptr<Camera>> lenses;
  std::vector<Block> blocks;
  // Of the estimated blocks.
  Layout layout;
  std::vector<std::string> names;
  Eigen::MatrixXd errors;
};

CalibrationStates::CalibrationStates(const Calibration& given,
                                     const OnlineCalibrationOptions& options) {
  auto fixed = std::make_shared<Given>();
  fixed->calibration = given;
  for (const RigCamera& camera : given.cameras) {
    fixed->lenses.push_back(MakeCamera(camera.intrinsics));
  }
  std::vector<BlockId> ids;
  for (const CalibrationModel* model : kCalibrationModels) {
    const CalibrationPart part = model->describe(given, options);
    for (const Block& block : part.blocks) {
      blocks_.emplace_back(block).set_constant(!part.estimated);
      ids.push_back(block.id());
    }
    if (!part.estimated) continue;
    fixed->names.insert(fixed->names.end(), part.names.begin(), part.names.end());
    const auto size = std::ssize(fixed->names);
    fixed->errors.conservativeResizeLike(Eigen::MatrixXd::Zero(size, size));
    fixed->errors.bottomRightCorner(part.errors.rows(), part.errors.cols()) = part.errors;
  }
  fixed->blocks = blocks_;
  fixed->layout = Layout(ids, Lookup());
  reported_ = given_ = std::move(fixed);
  SetBelief(given_->errors);
}

void CalibrationStates::SetBelief(const Eigen::MatrixXd& errors) {
  if (errors.size() == 0) return;
  belief_ = std::make_shared<Prior>(
      SquareRoot{layout(), errors.inverse(), Eigen::VectorXd::Zero(errors.rows())}, Lookup());
  gross_errors_ = GrossErrors(errors.rows());
  MakeTightFactor();
}

void CalibrationStates::MakeTightFactor() {
  SquareRoot rows = belief_->Root();
  rows.jacobian = gross_errors_.held().asDiagonal() * rows.jacobian;
  rows.residual = rows.jacobian * belief_->Displacement(Lookup());
  tight_factor_ = AsFactor(Prior(std::move(rows), Lookup()));
}

const Block& CalibrationStates::BlockOf(BlockId id) const {
  const auto block = std::ranges::find(blocks_, id, &Block::id);
  if (block == blocks_.end()) throw std::logic_error("there is no block " + Name(id));
  return *block;
}

BlockLookup CalibrationStates::Lookup() const {
  return [this](BlockId id) -> const Block& { return BlockOf(id); };
}

const Layout& CalibrationStates::layout() const { return given_->layout; }

int CalibrationStates::camera_count() const { return static_cast<int>(given_->lenses.size()); }

const Camera& CalibrationStates::lens(int camera) const { return *given_->lenses[camera]; }

std::array<BlockId, kCameraBlockCount> CalibrationStates::CameraBlockIds(int camera) {
  return {{{kExtrinsicsBlock, camera},
           {kTimeOffsetBlock, 0},
           {kClockDriftBlock, 0},
           {kJitterShareBlock, 0},
           {kReadoutBlock, 0},
           {kIntrinsicsBlock, camera}}};
}

CameraParameters CalibrationStates::ParametersOf(int camera) const {
  CameraParameters parameters;
  std::ranges::transform(CameraBlockIds(camera), parameters.begin(),
                         [this](BlockId id) { return BlockOf(id).data(); });
  return parameters;
}

ImuScale CalibrationStates::imu_scale() const {
  return {Eigen::Matrix3d(BlockOf({kGyroScaleBlock, 0}).data()),
          Eigen::Matrix3d(BlockOf({kAccelScaleBlock, 0}).data())};
}

double CalibrationStates::TimeOffsetAt(double age, double jitter) const {
  return *BlockOf({kTimeOffsetBlock, 0}).data() + age * *BlockOf({kClockDriftBlock, 0}).data() -
         jitter * *BlockOf({kJitterShareBlock, 0}).data();
}

Calibration CalibrationStates::Current() const {
  Calibration calibration = given_->calibration;
  for (const CalibrationModel* model : kCalibrationModels) model->apply(Lookup(), calibration);
  return calibration;
}

std::vector<CalibrationParameter> CalibrationStates::Parameters(
    const Eigen::MatrixXd& covariance) const {
  std::vector<CalibrationParameter> parameters;
  parameters.reserve(given_->names.size());
  for (const Layout::Slot& slot : layout().slots()) {
    const Block& given = *std::ranges::find(reported_->blocks, slot.id, &Block::id);
    Block::Values change;
    given.DifferenceTo(BlockOf(slot.id).data(), change.data());
    for (int i = 0; i < slot.size; ++i) {
      const int column = slot.offset + i;
      const bool is_turn = given.manifold() != nullptr && i >= kRotation;
      const double start = is_turn ? 0 : given.data()[i];
      parameters.push_back({given_->names[column], start + change[i],
                            std::sqrt(covariance(column, column)), start,
                            reported_->errors.row(column).norm()});
    }
  }
  return parameters;
}

SquareRoot CalibrationStates::WideRows() const {
  if (!belief_) return {};
  SquareRoot rows = belief_->Root();
  rows.jacobian /= kWideSigmas;
  rows.residual = rows.jacobian * belief_->Displacement(Lookup());
  return rows;
}

void CalibrationStates::AddErrors(const Eigen::VectorXd& sigmas) {
  const Eigen::VectorXd errors = given_->errors * sigmas;
  for (Block& block : blocks_) {
    if (const Layout::Slot* slot = layout().Find(block.id())) block.Move(&errors[slot->offset]);
  }
}

void CalibrationStates::ReleaseGrossErrors(const Eigen::MatrixXd& covariance, double persistence) {
  if (!belief_) return;
  const Eigen::MatrixXd whitener = belief_->Root().jacobian;
  if (gross_errors_.Update(whitener * belief_->Displacement(Lookup()),
                           (whitener * covariance).cwiseProduct(whitener).rowwise().sum(),
                           persistence)) {
    MakeTightFactor();
  }
}

void CalibrationStates::LoosenTimeOffset(double sigma) {
  belief_ = std::make_shared<Prior>(
      belief_->Diffused({kTimeOffsetBlock, 0}, Eigen::VectorXd::Constant(1, sigma)));
  MakeTightFactor();
}

void CalibrationStates::Remember(const Eigen::MatrixXd& covariance) {
  const Eigen::MatrixXd doubt = kDoubtAtRestart * given_->errors;
  SetBelief((covariance + doubt * doubt.transpose()).llt().matrixL());
}

}  // namespace marvio
