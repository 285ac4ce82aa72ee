#include "marvio/tools/checks/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

namespace marvio {
namespace {

constexpr double kOneDegree = std::numbers::pi / 180;
constexpr double kSoundLag = 0.025;  // s
constexpr double kSoundLensError = 0.02;
constexpr std::string_view kAxisNames = "xyz";

// What every check of the images against the gyroscope needs.
std::string WhyTurnsShowNothing(const GyroAgreement& gyro) {
  if (gyro.turns < kFewestTurns) return "too few features could be followed";
  if (!gyro.Fits() && gyro.motion > 0.1) return "the images follow the gyroscope only roughly";
  return "the rig turns too little; turn it to and fro about two axes";
}

// Faults that leave nothing else to be measured.
std::optional<std::string> GyroReadingFault(const CameraFindings& findings) {
  if (findings.gyro.gyro_is_far_faster) {
    return "the gyroscope turns many times faster than the images: its rates seem to be in "
           "degrees a second; their unit must be rad/s";
  }
  if (findings.gyro.mirror_fits) {
    return "the gyroscope matches the images only in a mirror: one axis has the wrong sign, or two "
           "are swapped";
  }
  if (findings.lens.fits && findings.lens.gyro_scale) {
    return fmt::format(
        "the gyroscope reads {:.2f} times the rate that the images show; check its range setting "
        "and its conversion to rad/s",
        *findings.lens.gyro_scale);
  }
  return std::nullopt;
}

std::string DescribeLensError(const LensFit& lens) {
  if (lens.other_error < 0.25 * lens.error) {
    const bool is_long = lens.focal_error > 0;
    return fmt::format(
        "its focal length seems {:.0f}% too {}, or else the gyroscope's rates too {}",
        100 * std::abs(lens.focal_error), is_long ? "long" : "short", is_long ? "high" : "low");
  }
  return fmt::format(
      "it misplaces features by {:.0f}% of their distance from the centre, so its distortion, "
      "centre or model seems wrong",
      100 * lens.error);
}

Diagnosis DiagnoseLens(const CameraFindings& findings) {
  const LensFit& lens = findings.lens;
  const std::string subject = fmt::format("cam{}'s lens", findings.camera);
  if (ExceedsLimit(lens, kLensSigmas)) {
    return {subject, Outcome::kFault,
            fmt::format("{} does not fit the tracks: {}; calibrate the camera again", subject,
                        DescribeLensError(lens))};
  }
  if (lens.fits && lens.error + 1.5 * lens.error_sigma < kSoundLensError) {
    return {subject, Outcome::kConfirmed};
  }
  if (lens.fits && lens.error > 3 * lens.error_sigma) {
    return {subject, Outcome::kUnconfirmed, DescribeLensError(lens)};
  }
  if (!lens.fits && std::isfinite(lens.error_sigma) && findings.gyro.motion > 0.05) {
    return {subject, Outcome::kUnconfirmed,
            "no lens near it fits both the tracks and the gyroscope; check its model, and that "
            "little in the scene moves"};
  }
  return {subject, Outcome::kUnconfirmed, WhyTurnsShowNothing(findings.gyro)};
}

Diagnosis DiagnoseClock(const CameraFindings& findings, double lag_limit, bool is_searched) {
  const GyroAgreement& gyro = findings.gyro;
  const std::string subject = fmt::format("cam{}'s clock", findings.camera);
  if (gyro.Fits() && std::abs(gyro.lag) + 3 * gyro.lag_sigma < kSoundLag) {
    return {subject, Outcome::kConfirmed};
  }
  if (!gyro.LagExceeds(0)) return {subject, Outcome::kUnconfirmed, WhyTurnsShowNothing(gyro)};
  if (is_searched && std::abs(gyro.lag) < kSearchedLag) {
    return {subject, Outcome::kMended,
            fmt::format("the gyroscope matches the images {:+.3f} s later", gyro.lag)};
  }
  return {subject, gyro.LagExceeds(lag_limit) ? Outcome::kFault : Outcome::kUnconfirmed,
          DescribeLag(gyro.lag)};
}

Diagnosis DiagnoseRotation(const CameraFindings& findings, bool is_unknown) {
  const GyroAgreement& gyro = findings.gyro;
  const std::string subject = fmt::format("cam{}'s extrinsic rotation", findings.camera);
  if (gyro.RotationIsRight()) return {subject, Outcome::kConfirmed};
  if (gyro.RotationIsWrong() && is_unknown) {
    if (gyro.weakest_sigma > kFoundRotationSigma) {
      return {subject, Outcome::kUnconfirmed,
              "it is not given, and to find it the rig must turn to and fro about two axes"};
    }
    return {subject, Outcome::kMended,
            fmt::format("it is not given, and lies {:.0f} degrees from the identity",
                        gyro.angle / kOneDegree)};
  }
  if (gyro.RotationIsWrong()) {
    const bool inverse_fits =
        gyro.inverse_angle < std::min(kAngleLimit + 3 * gyro.weakest_sigma, gyro.angle / 2);
    return {
        subject, Outcome::kFault,
        fmt::format("the gyroscope and the images show that {} is {:.0f} degrees out; {}", subject,
                    gyro.angle / kOneDegree,
                    inverse_fits
                        ? "its inverse fits, so the file gives the transform the wrong way round"
                        : "check the IMU's axes and that the calibration is this rig's")};
  }
  if (gyro.IsUnexplained() && gyro.turns >= 4 * kFewestTurns && gyro.residual > 0.6 * gyro.motion) {
    return {subject, Outcome::kFault,
            "no extrinsic rotation or clock offset makes the gyroscope match the images; check the "
            "gyroscope's unit and the signs of its axes, the lens, and that all are from one rig "
            "and recording"};
  }
  if (gyro.Fits() && gyro.angle > std::max(3 * gyro.angle_sigma, kAngleLimit / 2)) {
    return {subject, Outcome::kUnconfirmed,
            fmt::format("it seems {:.0f} degrees out", gyro.angle / kOneDegree)};
  }
  return {subject, Outcome::kUnconfirmed, WhyTurnsShowNothing(gyro)};
}

Diagnosis DiagnoseAccel(const AccelAxes& accel) {
  const std::string subject = "the accelerometer's axes";
  if (accel.is_wrong) return {subject, Outcome::kFault, DescribeWrongAxes(accel)};
  if (accel.confirmed.all()) return {subject, Outcome::kConfirmed};
  if (!accel.confirmed.any()) {
    return {subject, Outcome::kUnconfirmed,
            "too little changing acceleration is seen in the images; move the rig to and fro for "
            "ten seconds"};
  }
  std::vector<char> open;
  for (int axis = 0; axis < 3; ++axis) {
    if (!accel.confirmed[axis]) open.push_back(kAxisNames[axis]);
  }
  return {subject, Outcome::kUnconfirmed,
          fmt::format("the motion leaves {} in doubt; tilt the rig and move it to and fro",
                      fmt::join(open, " and "))};
}

void Qualify(const CameraFindings& findings, Diagnosis& fault) {
  if (findings.fits_as_calibrated) {
    fault.outcome = Outcome::kUnconfirmed;
    fault.reason =
        "the calibration fits the tracks, but so do others; turn the rig to and fro about two "
        "axes, before a scene that is not flat";
  } else if (findings.mostly_fixed) {
    fault.reason =
        "most features are fixed in the image, as a projector's dots, dirt or a part of the "
        "vehicle "
        "are; if there is no such thing, " +
        fault.reason;
  }
}

std::vector<Diagnosis> DiagnoseTurns(const CameraFindings& findings, double lag_limit,
                                     Unknowns unknowns) {
  if (const auto fault = GyroReadingFault(findings)) {
    return {{"the gyroscope", Outcome::kFault, *fault}};
  }
  return {DiagnoseLens(findings), DiagnoseClock(findings, lag_limit, unknowns.clock),
          DiagnoseRotation(findings, unknowns.rotation)};
}

}  // namespace

std::vector<Diagnosis> Diagnose(const CameraFindings& findings, double lag_limit,
                                Unknowns unknowns) {
  std::vector<Diagnosis> diagnoses = DiagnoseTurns(findings, lag_limit, unknowns);
  for (Diagnosis& each : diagnoses) {
    if (each.outcome == Outcome::kFault) Qualify(findings, each);
  }
  if (findings.accel && !GyroReadingFault(findings)) {
    diagnoses.push_back(DiagnoseAccel(*findings.accel));
  }
  return diagnoses;
}

std::string DescribeLag(double lag) {
  return fmt::format(
      "the gyroscope matches the images only {:+.3f} s later: their stamps are on "
      "different clocks; add that to the images' stamps, or to timeshift_cam_imu",
      lag);
}

std::optional<std::string> FirstFault(std::span<const Diagnosis> diagnoses) {
  const auto fault = std::ranges::find(diagnoses, Outcome::kFault, &Diagnosis::outcome);
  if (fault == diagnoses.end()) return std::nullopt;
  return fault->reason;
}

}  // namespace marvio
