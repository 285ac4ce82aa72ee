#include <gmock/gmock.h>

#include "marvio/estimator/diagnostics/observability.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/factors/geometry/rotation.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

TrialSetup CarTrial(int cameras, double duration) {
  TrialSetup setup(cameras, duration, MotionKind::kCar);
  setup.simulation.frame_rate = 10;
  setup.simulation.max_features = 80;
  return setup;
}

// Along the car's road, which is straight enough for a while, at 10 m/s from the first frame on.
TrialSetup SteadyDrive(double duration) {
  TrialSetup setup = CarTrial(1, duration);
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.x = 10 * time;
    pose.z = 1.6;
    return pose;
  };
  return setup;
}

struct GeoErrors {
  double rms = 0;        // m
  double in_sigmas = 0;  // RMS too
};

GeoErrors GeoErrorsOf(const Trial& trial, TimeSpan span,
                      const Eigen::Isometry3d& geo_from_truth = Eigen::Isometry3d::Identity()) {
  const std::vector<TrialFrame> frames = trial.Posed(span);
  GeoErrors sums;
  for (const TrialFrame& frame : frames) {
    const Estimate& geo = frame.result.geo.value();
    const double squared =
        (geo.state.position - geo_from_truth * frame.truth.position).squaredNorm();
    sums.rms += squared;
    sums.in_sigmas += squared / geo.covariance.topLeftCorner<3, 3>().trace();
  }
  return {Recorded("geo_rms", std::sqrt(sums.rms / frames.size())),
          Recorded("geo_sigmas", std::sqrt(sums.in_sigmas / frames.size()))};
}

// The estimated length of the way, over the true one.
double ScaleOver(const Trial& trial, TimeSpan span) {
  const std::vector<TrialFrame> frames = trial.Posed(span);
  return Recorded("scale",
                  (frames.back().state().position - frames.front().state().position).norm() /
                      (frames.back().truth.position - frames.front().truth.position).norm());
}

std::vector<std::string> WarningsOf(const Trial& trial) {
  std::vector<std::string> warnings;
  for (const TrialFrame& frame : trial.frames) warnings.append_range(frame.result.warnings);
  return warnings;
}

using Fixes = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(Fixes);

TEST_P(Fixes, GiveThePoseInAFarAndTurnedFrameThroughOutliersAndAnOutage) {
  TrialSetup setup = CarTrial(GetParam(), 45);
  setup.simulation.gnss = {.rate = 2, .outliers = 0.1, .outage = {20, 30}, .antenna = {3, -2, 1}};
  setup.options.gnss.antenna = {3, -2, 1};
  const Eigen::Isometry3d geo_from_truth = Eigen::Translation3d(4e5, 5e6, 300) * Exp({0, 0, 2.9});
  setup.filter = [&](SimulatedFrame& frame) {
    for (PositionFix& fix : frame.fixes) fix.position = geo_from_truth * fix.position;
    return true;
  };
  const Trial trial(setup);
  const GeoErrors errors = GeoErrorsOf(trial, {8, 45}, geo_from_truth);
  EXPECT_LT(errors.rms, 1.3);
  EXPECT_THAT(errors.in_sigmas, testing::AllOf(testing::Gt(0.25), testing::Lt(2.5)));
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_LT(trial.WorstErrorInSigmas(), 4);
  const AidingStatus& status = trial.frames.back().result.aiding;
  EXPECT_GT(status.fixes_used, 50);
  EXPECT_GT(status.fixes_rejected, 0);
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  EXPECT_NE(sliding.window().prior()->layout().Find(kGeoId), nullptr);
  EXPECT_LT(GaugeLeak(sliding.window(), sliding.DepthPrior()), 1e-12);
}

TEST(PositionFixes, LeaveTheOdometrySmooth) {
  TrialSetup setup = CarTrial(1, 40);
  setup.simulation.gnss = {.rate = 1, .noise = 0.05, .outage = {12, 32}};
  const std::vector<TrialFrame> frames = Trial(setup).Posed({15, 40});
  double largest = 0;
  double largest_geo = 0;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    const double way = (frames[i].truth.position - frames[i - 1].truth.position).norm();
    const auto step = [&](std::optional<Estimate> FrameResult::* estimate) {
      return std::abs(((frames[i].result.*estimate).value().state.position -
                       (frames[i - 1].result.*estimate).value().state.position)
                          .norm() -
                      way);
    };
    largest = std::max(largest, step(&FrameResult::estimate));
    largest_geo = std::max(largest_geo, step(&FrameResult::geo));
  }
  EXPECT_LT(Recorded("step", largest), 0.08);
  EXPECT_GT(Recorded("geo_step", largest_geo), largest);
}

TEST(PositionFixes, GiveOneCameraItsScaleAtConstantSpeed) {
  for (const Formulation formulation : {Formulation::kCondensed, Formulation::kFull}) {
    TrialSetup setup = SteadyDrive(24);
    setup.options.solver.formulation = formulation;
    setup.simulation.gnss = {.rate = 2, .noise = 0.5};
    const Trial trial(setup);
    EXPECT_NEAR(ScaleOver(trial, {16, 24}), 1, 0.03);
    EXPECT_EQ(trial.frames.back().health(), Health::kTracking);
    EXPECT_LT(GeoErrorsOf(trial, {16, 24}).rms, 0.8);
  }
}

TEST(PositionFixes, SurviveARebuiltPriorAndAStepOfTheClock) {
  TrialSetup setup = CarTrial(2, 24);
  setup.simulation.gnss = {.rate = 5, .noise = 0.3};
  setup.simulation.wheels.rate = 50;
  setup.options.prior.delay = 10;
  setup.filter = [](SimulatedFrame& frame) {
    if (SecondsOf(frame.image_stamp) < 14) return true;
    frame.imu_clock_error = ToNanoseconds(1e6);
    frame.image_stamp += frame.imu_clock_error;
    for (ImuSample& each : frame.imu) each.stamp += frame.imu_clock_error;
    for (PositionFix& each : frame.fixes) each.stamp += frame.imu_clock_error;
    for (WheelSpeed& each : frame.speeds) each.stamp += frame.imu_clock_error;
    return true;
  };
  const Trial trial(setup);
  EXPECT_LT(trial.Ate(), 0.5);
  EXPECT_GT(trial.frames.back().result.aiding.fixes_used, 95);
  EXPECT_GT(trial.frames.back().result.aiding.wheels_used, 75);
}

Trial WithLateFixes(double seconds, int window_size) {
  TrialSetup setup = CarTrial(2, 20);
  setup.options.window.size = window_size;
  setup.simulation.gnss.rate = 2;
  std::deque<PositionFix> delayed;
  setup.filter = [&](SimulatedFrame& frame) {
    delayed.append_range(std::exchange(frame.fixes, {}));
    for (; !delayed.empty() && frame.image_stamp - delayed.front().stamp > ToNanoseconds(seconds);
         delayed.pop_front()) {
      frame.fixes.push_back(delayed.front());
    }
    return true;
  };
  return Trial(setup);
}

TEST(PositionFixes, MayComeLateByTheWindowsSpanLessTwoKeyframes) {
  for (const auto& [seconds, size] : {std::pair{1.1, WindowOptions().size}, {1.8, 12}}) {
    const Trial trial = WithLateFixes(seconds, size);
    EXPECT_LT(GeoErrorsOf(trial, {10, 20}).rms, 1.8) << seconds;
    EXPECT_GT(trial.frames.back().result.aiding.fixes_used, 25) << seconds;
  }
}

TEST(PositionFixes, AreRefusedBehindTheWindowOrIfMalformed) {
  const Trial trial(CarTrial(2, 20));
  EXPECT_EQ(trial.odometry->AddPositionFix({kSimulationStart}), InputStatus::kTooLate);
  EXPECT_THROW(trial.odometry->AddPositionFix({0, {NAN, 0, 0}}), std::invalid_argument);
  EXPECT_THROW(trial.odometry->AddPositionFix({.covariance = Eigen::Matrix3d::Zero()}),
               std::invalid_argument);
}

TEST(PositionFixes, AJumpIsRiddenThroughAndBelievedOnlyIfItLasts) {
  TrialSetup setup = CarTrial(2, 42);
  setup.simulation.gnss = {.rate = 2, .noise = 0.5};
  setup.options.gnss.max_rejection = 8;
  const Eigen::Isometry3d jump(Eigen::Translation3d(0, 0, 30));
  setup.filter = [&](SimulatedFrame& frame) {
    const double now = SecondsOf(frame.image_stamp);
    for (PositionFix& fix : frame.fixes) {
      if (TimeSpan{12, 17}.Contains(now) || now > 24) fix.position = jump * fix.position;
    }
    return true;
  };
  const Trial trial(setup);
  EXPECT_LT(GeoErrorsOf(trial, {10, 30}).rms, 1);
  EXPECT_LT(GeoErrorsOf(trial, {35, 42}, jump).rms, 1);
  EXPECT_THAT(WarningsOf(trial), testing::Contains(testing::HasSubstr("found anew")).Times(1));
  EXPECT_LT(trial.WorstErrorInSigmas(), 4);
}

TEST(PositionFixes, ScatteredOutliersThatClaimToBePreciseAreNeverBelieved) {
  TrialSetup setup = CarTrial(2, 40);
  setup.simulation.gnss = {.rate = 5, .noise = 0.5};
  setup.options.gnss.max_rejection = 2;
  int count = 0;
  setup.filter = [&](SimulatedFrame& frame) {
    for (PositionFix& fix : frame.fixes) {
      if (SecondsOf(frame.image_stamp) < 12 || ++count % 8 != 0) continue;
      fix.position.z() += 30;
      fix.covariance /= 100;
    }
    return true;
  };
  const Trial trial(setup);
  EXPECT_GT(trial.frames.back().result.aiding.fixes_rejected, 12);
  EXPECT_THAT(WarningsOf(trial), testing::Not(testing::Contains(testing::HasSubstr("found anew"))));
}

TEST(PositionFixes, AnErrorThatLastsStaysInTheCovariance) {
  TrialSetup setup = CarTrial(2, 30);
  setup.simulation.gnss = {.rate = 5, .noise = 0.1};
  setup.filter = [](SimulatedFrame& frame) {
    for (PositionFix& fix : frame.fixes) {
      fix.position += Eigen::Vector3d(2, -2, 2);
      fix.covariance = 4 * Eigen::Matrix3d::Identity();
    }
    return true;
  };
  EXPECT_NEAR(GeoErrorsOf(Trial(setup), {15, 30}).in_sigmas, 1, 0.3);
}

TEST(PositionFixes, AtRestGiveThePositionAndNoHeading) {
  TrialSetup setup(2, 8);
  setup.simulation.custom_motion = [](const Signal&) { return RigPose(); };
  setup.simulation.gnss.rate = 5;
  const Trial trial(setup);
  EXPECT_LT(GeoErrorsOf(trial, {5, 8}).rms, 1.2);
  EXPECT_GT(trial.frames.back().result.geo->covariance(kRotation + 2, kRotation + 2), 1);
}

TEST(Wheels, GiveOneCameraItsScaleAtConstantSpeedThroughSlip) {
  for (const Formulation formulation : {Formulation::kCondensed, Formulation::kFull}) {
    TrialSetup setup = SteadyDrive(20);
    setup.options.solver.formulation = formulation;
    setup.simulation.wheels = {.rate = 50, .slip = {12, 15}};
    const Trial trial(setup);
    EXPECT_NEAR(ScaleOver(trial, {8, 20}), 1, 0.01);
    EXPECT_EQ(trial.frames.back().health(), Health::kTracking);
    EXPECT_NEAR(trial.frames.back().result.aiding.wheels_rejected, 13, 5);
    EXPECT_LT(trial.WorstErrorInSigmas(), 4);
    const SlidingWindow& sliding = trial.odometry->sliding_window();
    EXPECT_LT(GaugeLeak(sliding.window(), sliding.DepthPrior()), 1e-12);
  }
}

TEST(Wheels, KeepTheirScaleWhileNothingElseMeasuresIt) {
  TrialSetup setup = SteadyDrive(70);
  setup.simulation.wheels.rate = 50;
  EXPECT_NEAR(ScaleOver(Trial(setup), {50, 70}), 1, 0.005);
}

TEST(Wheels, HaveTheirScaleFoundAlsoInReverse) {
  TrialSetup setup(2, 25, MotionKind::kGroundRobot);
  setup.simulation.wheels = {.rate = 50, .scale = 1.03, .noise = 0.003};
  setup.options.wheels.speed_noise = 0.003;
  setup.filter = [](SimulatedFrame& frame) {
    for (WheelSpeed& each : frame.speeds) each.speed *= -1;
    return true;
  };
  const AidingStatus status = Trial(setup).frames.back().result.aiding;
  EXPECT_LT(status.wheel_scale_sigma, 0.008);
  EXPECT_NEAR(status.wheel_scale, 1.03, 3.5 * status.wheel_scale_sigma);
}

TEST(Wheels, InAnotherUnitAreLeftOutAndNamed) {
  TrialSetup setup = CarTrial(2, 20);
  setup.simulation.wheels = {.rate = 50, .scale = 1 / 3.6};
  const Trial trial(setup);
  EXPECT_NEAR(ScaleOver(trial, {8, 20}), 1, 0.03);
  EXPECT_THAT(WarningsOf(trial), testing::Contains(testing::HasSubstr("check their unit")));
}

TEST(Wheels, NoSideslipHoldsTheWayWithoutImagesOrSpeeds) {
  const auto sigma_across = [](bool no_sideslip) {
    TrialSetup setup(2, 16.5, MotionKind::kGroundRobot);
    setup.simulation.shortages = {{{12, 17}, 0}};
    setup.options.wheels.no_sideslip = no_sideslip;
    const Trial trial(setup);
    const TrialFrame& last = trial.frames.back();
    const Eigen::Vector3d ahead =
        YawBetween(last.truth.world_from_imu, last.state().world_from_imu) * last.truth.velocity;
    const Eigen::Vector3d left = Eigen::Vector3d::UnitZ().cross(ahead).normalized();
    return std::sqrt(left.dot(last.CovarianceAt(kVelocity) * left));
  };
  EXPECT_LT(sigma_across(true), 0.6 * sigma_across(false));
}

}  // namespace
}  // namespace marvio
