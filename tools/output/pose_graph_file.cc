#include "marvio/tools/output/pose_graph_file.h"

#include <utility>

namespace marvio {
namespace {

constexpr double kGraphAnchor = 1e8;  // information, 1/m^2 and 1/rad^2

}  // namespace

PoseGraphFile::PoseGraphFile(std::filesystem::path path) : file_(std::move(path), ' ') {
  // A prior names a sensor's place on the vertex. Ours is the vertex itself.
  file_.Text("PARAMS_SE3OFFSET 0 0 0 0 0 0 0 1").EndLine();
}

void PoseGraphFile::Add(const RecoveredFactors& factors) {
  const NavState& from = factors.from;
  Eigen::Matrix<double, 6, 6> prior = Eigen::Matrix<double, 6, 6>::Zero();
  prior.bottomRightCorner<3, 3>() = factors.tilt_information;
  if (std::exchange(last_vertex_, factors.to_frame) != factors.from_frame) {
    WriteVertex(factors.from_frame, from);
    const Eigen::Vector3d up = from.world_from_imu.conjugate() * Eigen::Vector3d::UnitZ();
    prior.topLeftCorner<3, 3>().diagonal().setConstant(kGraphAnchor);
    prior.bottomRightCorner<3, 3>() += kGraphAnchor * up * up.transpose();
  }
  if (!prior.isZero()) {
    file_.Text("EDGE_SE3_PRIOR").Integer(factors.from_frame).Integer(0);
    file_.Pose(from.position, from.world_from_imu);
    WriteInformation(prior);
    file_.EndLine();
  }

  WriteVertex(factors.to_frame, factors.to);
  const Eigen::Isometry3d relative = RelativePose(from, factors.to);
  file_.Text("# divergence").Number(factors.divergence, 3).EndLine();
  file_.Text("EDGE_SE3:QUAT").Integer(factors.from_frame).Integer(factors.to_frame);
  file_.Pose(relative.translation(), Eigen::Quaterniond(relative.linear()));
  WriteInformation(factors.relative_information);
  file_.EndLine();
}

void PoseGraphFile::WriteVertex(std::int64_t id, const NavState& state) {
  file_.Text("# time").Seconds(state.stamp).EndLine();
  file_.Text("VERTEX_SE3:QUAT").Integer(id).Pose(state.position, state.world_from_imu).EndLine();
}

// The upper triangle, row by row. g2o's rotation error is a quaternion's vector part, which is half
// the rotation vector. All digits are written, so that rounding puts nothing on yaw.
void PoseGraphFile::WriteInformation(const Eigen::Matrix<double, 6, 6>& information) {
  constexpr std::array kScale = {1, 1, 1, 2, 2, 2};
  for (int row = 0; row < 6; ++row) {
    for (int column = row; column < 6; ++column) {
      file_.Number(kScale[row] * kScale[column] * information(row, column), 17);
    }
  }
}

}  // namespace marvio
