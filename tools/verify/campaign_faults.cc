#include "marvio/tools/verify/campaign_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "marvio/tools/simulator/faults.h"
#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

// Each member draws one kind of fault.
class FaultDraw {
 public:
  FaultDraw(FaultKind kind, SimulationOptions& simulation)
      : kind_(kind),
        simulation_(simulation),
        random_(simulation.seed, RandomStream::kFaults, static_cast<std::uint64_t>(kind)) {
    constexpr double kAftermath = 5;  // s that are left to show what a fault has done
    const double latest = std::max(kFirstFaultTime, simulation.duration - kAftermath);
    begin_ = random_.Uniform(kFirstFaultTime, latest);
  }

  DrawnFault Impact() {
    const double speed = random_.Uniform(0.7, 1.3);
    const TimeSpan span = Passing(0.01, 0.05);
    return Made(fmt::format("{:.2f} m/s", speed),
                Knock(span, speed * random_.Normal<3>().normalized()));
  }

  DrawnFault Vibration() {
    const double gyro = random_.Uniform(0.01, 0.08);
    const double accel = random_.Uniform(0.5, 3);
    return Made(fmt::format("{:.3f} rad/s, {:.1f} m/s^2", gyro, accel),
                Vibrate({begin_, kForever}, gyro, accel, simulation_.seed));
  }

  // A hand whips the rig round; on a vehicle, only its mount can be jolted so fast.
  DrawnFault GyroClipping() {
    const bool handheld = PlatformOf(simulation_.motion) == Platform::kHandheld;
    const double degrees = handheld && random_.Chance(0.5) ? 250 : 125;
    const double range = degrees * std::numbers::pi / 180;
    const double excess = random_.Uniform(1.2, 1.8);
    const TimeSpan span = handheld ? Passing(0.1, 0.25) : Passing(0.05, 0.1);
    // Against a turn that is under way, the swing might stay within the range.
    const Motion motion = simulation_.RigMotion();
    const double rate = std::copysign(excess * range / LargestShareOfVertical(),
                                      motion(Signal::Time(begin_)).yaw.rate);
    simulation_.custom_motion = WithSwing(motion, span, rate);
    return Made(fmt::format("{:.1f} times {} deg/s, {}", excess, degrees, Length(span)),
                ClipGyroscope(range));
  }

  DrawnFault AccelClipping() {
    const double range = 2 * simulation_.gravity;
    const double excess = random_.Uniform(1.3, 2);
    const TimeSpan span = Passing(0.04, 0.07);
    const double peak = excess * range / LargestShareOfVertical() - simulation_.gravity;
    simulation_.custom_motion = WithBump(simulation_.RigMotion(), span, peak);
    return Made(fmt::format("{:.1f} times 2 g, {}", excess, Length(span)),
                ClipAccelerometer(range));
  }

  DrawnFault ImuGap() {
    const TimeSpan span = Passing(0.05, 0.5);
    return Made(Length(span), DropImuSamples(span));
  }

  DrawnFault Blackout() {
    const TimeSpan span = Passing(0.3, 2);
    simulation_.shortages.push_back({span, 0});
    return Made(Length(span));
  }

  DrawnFault FewFeatures() {
    const TimeSpan span = Passing(2, 6);
    const int count = random_.Integer(10, 25);
    simulation_.shortages.push_back({span, count});
    return Made(fmt::format("{} for {}", count, Length(span)));
  }

  DrawnFault ObjectInView() {
    simulation_.moving_object = Passing(2, 8);
    return Made(Length(*simulation_.moving_object));
  }

  DrawnFault BadTracks() {
    const TimeSpan span = Lasting();
    const double share = random_.Uniform(0.05, 0.25);
    return Made(fmt::format("{:.0f}%", 100 * share), CorruptTracks(span, share, simulation_));
  }

  DrawnFault VehicleInView() {
    const TimeSpan span = Lasting();
    const double share = random_.Uniform(0.05, 0.25);
    return Made(fmt::format("{:.0f}%", 100 * share), AddFixedTracks(span, share, simulation_));
  }

  DrawnFault FrozenFrames() {
    const TimeSpan span = Passing(0.2, 1.5);
    return Made(Length(span), FreezeFrames(span));
  }

  DrawnFault ImuPackets() {
    const TimeSpan span = Lasting();
    const int size = random_.Integer(5, 10);
    return Made(fmt::format("{} samples", size), StampImuOnArrival(span.begin, size));
  }

  DrawnFault StampJitter() {
    const TimeSpan span = Lasting();
    const double seconds = random_.Uniform(0.001, 0.005);
    return Made(fmt::format("{:.1f} ms", 1e3 * seconds),
                JitterImageStamps(span, seconds, simulation_.seed));
  }

  DrawnFault ClockStep() {
    double step = random_.Chance(0.5) ? random_.Uniform(0.01, 0.05) : random_.Uniform(1, 30);
    if (random_.Chance(0.5)) step = -step;
    const bool imu = random_.Chance(0.5);
    return Made(fmt::format("{} {:+.3f} s", imu ? "IMU" : "camera", step),
                imu ? StepImuClock(begin_, step) : StepCameraClock(begin_, step));
  }

 private:
  static constexpr double kForever = std::numeric_limits<double>::infinity();

  static std::string Length(TimeSpan span) {
    return fmt::format("{:.2f} s", span.end - span.begin);
  }

  TimeSpan Passing(double shortest, double longest) {
    return {begin_, begin_ + random_.Uniform(shortest, longest)};
  }

  // To the end, and half of the time from the start.
  TimeSpan Lasting() {
    if (random_.Chance(0.5)) return {begin_, kForever};
    begin_ = 0;
    return {-kForever, kForever};  // the clock offset may put the first exposure before 0
  }

  // Axes clip one by one, so how far a jolt exceeds the range depends on how the IMU is mounted.
  [[nodiscard]] double LargestShareOfVertical() const {
    const NavState state =
        SimulatedImu(simulation_).StateAt(kSimulationStart + ToNanoseconds(begin_));
    return (state.world_from_imu.conjugate() * Eigen::Vector3d::UnitZ()).cwiseAbs().maxCoeff();
  }

  [[nodiscard]] DrawnFault Made(std::string size, FrameFilter filter = {}) const {
    return {kind_, begin_, std::move(size), std::move(filter)};
  }

  FaultKind kind_;
  SimulationOptions& simulation_;
  Random random_;
  double begin_;
};

// In the order of FaultKind.
constexpr std::array kFaultDraws = {
    &FaultDraw::Impact,        &FaultDraw::Vibration,    &FaultDraw::GyroClipping,
    &FaultDraw::AccelClipping, &FaultDraw::ImuGap,       &FaultDraw::Blackout,
    &FaultDraw::FewFeatures,   &FaultDraw::ObjectInView, &FaultDraw::BadTracks,
    &FaultDraw::VehicleInView, &FaultDraw::FrozenFrames, &FaultDraw::ImuPackets,
    &FaultDraw::StampJitter,   &FaultDraw::ClockStep};
static_assert(kFaultDraws.size() == kFaultNames.size());

}  // namespace

DrawnFault DrawFault(FaultKind kind, SimulationOptions& simulation) {
  FaultDraw draw(kind, simulation);
  return (draw.*kFaultDraws[static_cast<int>(kind)])();
}

}  // namespace marvio
