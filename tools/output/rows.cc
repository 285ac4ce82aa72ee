#include "marvio/tools/output/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "marvio/config/text.h"
#include "marvio/tools/output/calibration_log.h"

namespace marvio {
namespace {

constexpr std::array kTangentNames = {"px", "py",  "pz",  "rx",  "ry",  "rz",  "vx", "vy",
                                      "vz", "bgx", "bgy", "bgz", "bax", "bay", "baz"};
constexpr std::array kSpectrumColumns = {"lambda_min", "lambda_max",     "rank",
                                         "condition",  "gauge_leak",     "weakest",
                                         "null_gauge", "null_landmarks", "null_states"};

// The chi-squares of later kinds of factor end a row of priors.csv, so no column changes its place.
constexpr int kLeadingKinds = static_cast<int>(FactorKind::kGnss);

// A diagnostic that is not finite is no reason to end a run.
void AddDiagnostic(std::optional<double> number, LineFile& file) {
  if (number && std::isfinite(*number)) {
    file.Number(*number);
  } else {
    file.Text("");
  }
}

}  // namespace

void WriteTumPose(const NavState& state, LineFile& file) {
  file.Seconds(state.stamp).Pose(state.position, state.world_from_imu).EndLine();
}

void WriteStateHeader(LineFile& file) {
  file.Text(
          "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],"
          "q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z [],"
          "v_RS_R_x [m s^-1],v_RS_R_y [m s^-1],v_RS_R_z [m s^-1],"
          "b_w_RS_S_x [rad s^-1],b_w_RS_S_y [rad s^-1],b_w_RS_S_z [rad s^-1],"
          "b_a_RS_S_x [m s^-2],b_a_RS_S_y [m s^-2],b_a_RS_S_z [m s^-2]")
      .EndLine();
}

void WriteState(const NavState& state, LineFile& file) {
  file.Integer(state.stamp).Fixed(state.position);
  file.Fixed(state.world_from_imu.w()).Fixed(state.world_from_imu.vec());
  file.Fixed(state.velocity).Fixed(state.gyro_bias).Fixed(state.accel_bias).EndLine();
}

void WriteCovarianceHeader(LineFile& file) {
  file.Text("stamp");
  for (int row = 0; row < kStateSize; ++row) {
    for (int col = row; col < kStateSize; ++col) {
      file.Text(fmt::format("{}_{}", kTangentNames[row], kTangentNames[col]));
    }
  }
  file.EndLine();
}

void WriteCovariance(const Estimate& estimate, LineFile& file) {
  file.Integer(estimate.state.stamp);
  for (int row = 0; row < kStateSize; ++row) {
    for (int col = row; col < kStateSize; ++col) file.Number(estimate.covariance(row, col), 12);
  }
  file.EndLine();
}

void WriteFrameHeader(int camera_count, const CalibrationColumns& calibration, LineFile& file) {
  file.Text("image_stamp,stamp,health,keyframe,at_rest,restarted,features,landmarks,window_size");
  for (int i = 0; i < kVelocity; ++i) file.Text(fmt::format("sigma_{}", kTangentNames[i]));
  file.Text("time_offset");
  for (int camera = 0; camera < camera_count; ++camera) {
    for (const char* part : {"x", "y", "z", "qx", "qy", "qz", "qw"}) {
      file.Text(fmt::format("cam{}_{}", camera, part));
    }
  }
  file.Text("tracking_ms,solving_ms,marginalizing_ms,frame_ms,restart_reason");
  for (const char* name : kNoiseNames) file.Text(name);
  calibration.AddHeadings(file);
  file.EndLine();
}

void WriteFrame(const ReplayedFrame& frame, CalibrationColumns& calibration, LineFile& file) {
  const FrameResult& result = frame.result;
  file.Integer(result.image_stamp);
  file.Text(result.estimate ? std::to_string(result.estimate->state.stamp) : "");
  file.Text(kHealthNames[static_cast<int>(result.health)]);
  file.Integer(result.keyframe).Integer(result.at_rest).Integer(result.restarted);
  TrackId last_track = -1;
  file.Integer(std::count_if(result.observations.begin(), result.observations.end(),
                             [&](const FeatureObservation& observation) {
                               return std::exchange(last_track, observation.track) !=
                                      observation.track;
                             }));
  file.Integer(result.landmarks).Integer(result.window_size);
  for (int i = 0; i < kVelocity; ++i) {
    AddDiagnostic(result.estimate ? std::sqrt(result.estimate->covariance(i, i)) : NAN, file);
  }
  file.Fixed(result.time_offset);
  for (const Eigen::Isometry3d& pose : result.imu_from_camera) {
    file.Pose(pose.translation(), Eigen::Quaterniond(pose.linear()));
  }
  for (const double seconds :
       {result.times.tracking, result.times.solving, result.times.marginalizing, frame.seconds}) {
    file.Number(1e3 * seconds, 4);
  }
  file.Text(result.restart_reason ? kRestartReasonNames[static_cast<int>(*result.restart_reason)]
                                  : "");
  for (const double noise : NoiseInUse(result)) file.Number(noise, 4);
  calibration.AddFields(result.calibration, file);
  file.EndLine();
}

void WritePriorHeader(bool with_spectrum, LineFile& file) {
  file.Text("number,stamp,branch,removed,factors,dimension,digest,residual_norm");
  const auto add_chi_squares = [&](auto kinds) {
    for (const char* kind : kFactorKindNames | kinds) file.Text(fmt::format("chi2_{}", kind));
  };
  add_chi_squares(std::views::take(kLeadingKinds));
  file.Text("iterations");
  if (with_spectrum) {
    for (const char* column : kSpectrumColumns) file.Text(column);
  }
  add_chi_squares(std::views::drop(kLeadingKinds));
  file.EndLine();
}

void WritePrior(const PriorRecord& prior, bool with_spectrum, LineFile& file) {
  file.Integer(prior.number).Integer(prior.stamp);
  file.Text(prior.branch == Branch::kMarginOld ? "margin_old" : "margin_second_new");
  file.Text(Join(prior.removed, " ")).Integer(prior.factor_count).Integer(prior.dimension);
  file.Text(fmt::format("{:#018x}", prior.digest));
  AddDiagnostic(prior.residual_norm, file);
  const auto add_chi_squares = [&](auto kinds) {
    for (const std::optional<double>& each : prior.chi_square | kinds) AddDiagnostic(each, file);
  };
  add_chi_squares(std::views::take(kLeadingKinds));
  file.Integer(prior.solver_iterations);
  if (const auto& spectrum = prior.spectrum; with_spectrum && spectrum) {
    AddDiagnostic(spectrum->lambda_min, file);
    AddDiagnostic(spectrum->lambda_max, file);
    file.Integer(spectrum->rank);
    AddDiagnostic(spectrum->condition, file);
    AddDiagnostic(spectrum->gauge_leak, file);
    file.Text(spectrum->weakest);
    file.Integer(spectrum->null_gauge).Integer(spectrum->null_landmarks);
    file.Integer(spectrum->null_states);
  } else if (with_spectrum) {
    for (std::size_t column = 0; column < kSpectrumColumns.size(); ++column) file.Text("");
  }
  add_chi_squares(std::views::drop(kLeadingKinds));
  file.EndLine();
}

}  // namespace marvio
