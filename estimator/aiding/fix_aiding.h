#pragma once

#include <deque>
#include <optional>

#include "marvio/estimator/aiding/fix_alignment.h"
#include "marvio/estimator/aiding_input.h"
#include "marvio/estimator/input_status.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/factors/aiding/position_factor.h"

namespace marvio {

// Brings position fixes into the window, in three stages.
//
//   1. Until the rig has moved far enough to show its heading, a linearization could be half a turn
//      off. So the fixes stay outside, and AlignToFixes() gives the pose in their frame.
//   2. Then that frame becomes a block of the window, and each fix that agrees a PositionFactor.
//   3. Once the block is in the prior, a new fix must pass the gate of one solve to enter the next.
class FixAiding {
 public:
  explicit FixAiding(const GnssOptions& options) : options_(options) {}

  InputStatus Add(const PositionFix& fix, const Window& window);

  void ForgetAfter(Nanoseconds time);

  // For a new window, in which nothing is known of the fixes' frame.
  void Restart();

  // After each solve that gives a pose, which is `odometry`. It renews the window's factors, and
  // returns that pose in the fixes' frame.
  std::optional<Estimate> Review(const Estimate& odometry, Phase phase, SlidingWindow& sliding,
                                 std::vector<std::string>& warnings);

  // How well the recent fixes give the scale by themselves.
  [[nodiscard]] double ScaleSigma() const;

  void Count(AidingStatus& status) const;

 private:
  enum class Verdict : std::uint8_t { kOpen, kUsed, kRejected };

  struct HeldFix : PositionFix {
    Eigen::Matrix3d information{};
    Verdict verdict = Verdict::kOpen;
    std::optional<Eigen::Vector3d> antenna{};  // where the odometry has it, in the output's world
    FrameId frame = 0;                         // the last before it
    AntennaReach reach{};                      // from there
  };

  void Locate(Phase phase, const Window& window);
  std::optional<FixAlignment> Align(Phase phase, const SlidingWindow& sliding);
  void Tie(const FixAlignment& alignment, Window& window);
  void Judge(const SlidingWindow& sliding);
  [[nodiscard]] bool IsLockedOut() const;
  void Attach(Window& window) const;
  [[nodiscard]] Measurement MeasurementOf(const HeldFix& fix) const;
  [[nodiscard]] Estimate InGeoFrame(const SlidingWindow& sliding) const;
  [[nodiscard]] Eigen::Matrix3d LastingError(const Eigen::Matrix3d& geo_from_output) const;
  [[nodiscard]] const HeldFix* NewestUsed() const;
  void ForgetBefore(Nanoseconds stamp);

  GnssOptions options_;
  std::deque<HeldFix> fixes_;
  // The block places this point of the fixes' frame. Their own origin may be far away.
  Eigen::Vector3d pivot_ = Eigen::Vector3d::Zero();
  Eigen::Vector3d last_fixed_ = Eigen::Vector3d::Zero();     // the antenna at the last fix used
  Eigen::Matrix3d lasting_error_ = Eigen::Matrix3d::Zero();  // a covariance
  std::optional<Nanoseconds> rejecting_since_;
  double rejecting_for_ = 0;      // seconds, without the outages
  double rejected_variance_ = 0;  // of the last of those fixes
  AidingStatus forgotten_;
};

}  // namespace marvio
