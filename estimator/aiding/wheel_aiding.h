#pragma once

#include <deque>
#include <map>
#include <optional>

#include "marvio/estimator/aiding_input.h"
#include "marvio/estimator/input_status.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/factors/aiding/wheel_factor.h"

namespace marvio {

// Brings wheel speeds into the window, as one WheelFactor from each keyframe to the next.
//
// The first motion shows which way is forward on the IMU. The wheels' calibration then becomes a
// block of the window. An interval must pass the gate of one solve to enter the next, which keeps
// slip out.
class WheelAiding {
 public:
  explicit WheelAiding(const WheelOptions& options) : options_(options) {}

  InputStatus Add(const WheelSpeed& speed, const Window& window);

  void ForgetAfter(Nanoseconds time);

  // After each solve. It renews the window's factors.
  void Review(SlidingWindow& sliding, std::vector<std::string>& warnings);

  // How well the wheels give the scale by themselves.
  [[nodiscard]] double ScaleSigma() const { return has_speeds_ ? options_.scale_sigma : HUGE_VAL; }

  void Count(AidingStatus& status) const;

 private:
  // From the frame before `end` to that one, as in WheelTravel.
  struct Rolling {
    const Frame* start;
    const Frame* end;
    Eigen::Matrix3d turned;                 // at a speed of 1 m/s
    std::optional<Eigen::Matrix3d> rolled;  // empty if the speeds do not cover it
  };

  [[nodiscard]] std::vector<Rolling> Rollings(const Window& window) const;
  [[nodiscard]] std::optional<double> SpeedAt(Nanoseconds time, Nanoseconds now) const;
  void Begin(std::span<const Rolling> rollings, Window& window);
  [[nodiscard]] WheelTravel TravelOf(const Rolling& rolling, const double* wheels) const;
  void FollowScale(const SlidingWindow& sliding);
  [[nodiscard]] Measurement Belief(const Window& window) const;
  void Attach(const Rolling& rolling, SlidingWindow& sliding);
  void Tally(const Rolling& rolling, bool agrees, const double* wheels);

  WheelOptions options_;
  std::deque<WheelSpeed> speeds_;
  Eigen::Matrix3d axes_ = Eigen::Matrix3d::Identity();                         // see ForwardOf()
  Eigen::Vector<double, kWheelsSize> believed_ = decltype(believed_)::Zero();  // before any motion
  // By the interval's stamps, and whether it has speeds.
  std::map<std::tuple<Nanoseconds, Nanoseconds, bool>, bool> verdicts_;
  bool has_speeds_ = false;  // among the window's factors
  AidingStatus status_;
  // Of the intervals rejected since the last that agreed in motion.
  double rejected_seconds_ = 0;
  double rejected_rolled_ = 0;
  double rejected_moved_ = 0;
  bool has_warned_ = false;
};

}  // namespace marvio
