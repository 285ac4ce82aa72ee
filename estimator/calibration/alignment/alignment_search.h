#pragma once

#include <optional>
#include <span>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/estimator/calibration/alignment/gyro_agreement.h"
#include "marvio/estimator/input/imu_buffer.h"
#include "marvio/estimator/options.h"

namespace marvio {

// Seconds. A search covers a little more than the second that is promised.
inline constexpr double kSearchedLag = 1.1;
// Radians. A rotation that is known this well about every axis is one that the window can refine.
inline constexpr double kFoundRotationSigma = 0.07;

// What is to be found from nothing, since the window can only refine it.
struct Unknowns {
  bool clock = false;
  bool rotation = false;  // the first camera's pose is the identity, which stands for "unknown"

  [[nodiscard]] bool any() const { return clock || rotation; }
};

Unknowns UnknownsOf(const Calibration& calibration, const OnlineCalibrationOptions& options);

// Turns the cameras about the IMU as one body, so that the first has this rotation.
void TurnCameras(const Eigen::Matrix3d& imu_from_first, Calibration& calibration);

// A time offset or a rotation that is far from the calibration's.
struct Alignment {
  double lag = 0;  // s, beyond the calibration's time offset
  double lag_sigma = 0;
  std::optional<Eigen::Matrix3d> imu_from_camera{};  // of the first camera
  double rotation_sigma = 0;                         // about the axis that is known least
};

// Compares the first camera's turns with the gyroscope's as the frames come, until it has confirmed
// a calibration or found a better one. It reads no IMU sample beyond the newest frame's, so its
// findings do not depend on how the streams interleave.
class AlignmentSearch {
 public:
  AlignmentSearch(const Calibration& calibration, Unknowns unknowns);

  // `time` is the frame's on the IMU's clock, and `imu` reaches from NeedsImuFrom() to there.
  std::optional<Alignment> Add(Nanoseconds image_stamp,
                               std::span<const FeatureObservation> features, bool at_rest,
                               const ImuBuffer& imu, Nanoseconds time);

  // From now on, findings are relative to this calibration.
  void Assume(const Calibration& calibration);

  // For a break in either stream, across which nothing can be compared.
  void ForgetTurns();

  [[nodiscard]] static Nanoseconds NeedsImuFrom(Nanoseconds time);

  [[nodiscard]] bool confirmed() const { return confirmed_; }
  // Whether the turns so far speak against the calibration.
  [[nodiscard]] bool suspected() const { return suspected_; }
  // Whether at least the newest do, which can also happen by chance.
  [[nodiscard]] bool doubted() const { return doubted_; }
  // Whether the rotation is a placeholder for which nothing speaks yet.
  [[nodiscard]] bool is_guessing() const { return is_guessing_; }

 private:
  // One lag, with the rotation that fits best at it.
  struct Candidate {
    GyroAgreement fit;
    double evidence = 0;  // twice the log of its likelihood over that of no relation at all
  };

  void AddStillTurn(Nanoseconds begin, Nanoseconds end);
  std::optional<Alignment> Judge(const ImuRecord& imu);
  [[nodiscard]] bool PlainlyMisfits(const ImuRecord& imu, std::size_t newest) const;
  [[nodiscard]] std::span<const ImageTurn> Covered(const ImuRecord& imu, double lag) const;
  [[nodiscard]] Candidate Weigh(const GyroAgreement& fit) const;
  [[nodiscard]] Candidate At(const ImuRecord& imu, double lag) const;
  [[nodiscard]] Candidate Near(const ImuRecord& imu, double lag) const;
  [[nodiscard]] std::vector<Candidate> BestCandidates(const ImuRecord& imu) const;
  [[nodiscard]] bool LagDiffers(const GyroAgreement& fit) const;
  [[nodiscard]] bool RotationDiffers(const GyroAgreement& fit) const;
  [[nodiscard]] bool Confirms(const GyroAgreement& fit) const;

  Unknowns unknowns_;
  bool is_guessing_;
  double time_offset_ = 0;
  Eigen::Matrix3d imu_from_camera_;
  double found_rotation_sigma_ = 0;
  TurnMeter meter_;
  std::optional<Nanoseconds> begin_;  // of the stretch
  bool still_ = true;                 // since then
  std::vector<ImageTurn> turns_;
  std::size_t unjudged_ = 0;
  bool has_had_many_tracks_ = false;
  bool confirmed_ = false;
  bool suspected_ = false;
  bool doubted_ = false;
};

}  // namespace marvio
