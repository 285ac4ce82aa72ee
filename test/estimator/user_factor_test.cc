#include <ceres/numeric_diff_cost_function.h>
#include <gmock/gmock.h>

#include "marvio/estimator/diagnostics/observability.h"
#include "marvio/estimator/input/user_factor_checks.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/factors/geometry/state_blocks.h"
#include "marvio/marginalization/spectrum.h"
#include "marvio/tools/verify/simulated_leg.h"
#include "test/estimator/trial.h"

namespace marvio {
namespace {

constexpr double kWalkingSpeed = 0.4;

TrialSetup SteadyWalk(double duration) {
  TrialSetup setup(1, duration);
  setup.simulation.custom_motion = [](const Signal& time) {
    RigPose pose;
    pose.y = kWalkingSpeed * time - 2.5;
    return pose;
  };
  return setup;
}

// The number of directions in which the window holds no information. It is solved to the end first,
// since the least bend left in the path would count as acceleration.
int Nullity(const SlidingWindow& sliding) {
  Window window = sliding.window();
  EXPECT_TRUE(Solve(window, {20, 0, Gauge::kAnchored, sliding.DepthPrior(), true}).usable);
  const Information information = WithoutAnchor(StateInformation(window, {}));
  return information.layout.dimension() - ScaledSpectrum(information.hessian).rank();
}

void ExpectFreeGauge(const Window& window) {
  EXPECT_LT(AnalyzeSpectrum(window, {}).gauge_leak, 1e-12);
}

TEST(ContactFactor, RaisesTheRankAtConstantVelocityAndLeavesTheGaugeFree) {
  TrialSetup setup = SteadyWalk(4);
  setup.believed = setup.simulation.calibration;
  setup.simulation.MakeNoiseless();
  const Trial trial(setup);
  const SlidingWindow& sliding = trial.odometry->sliding_window();
  EXPECT_EQ(Nullity(sliding), kGaugeSize + 1) << "the scale is free too";

  SimulatedLeg leg;
  for (const TrialFrame& frame : trial.frames) {
    leg.Measure(frame.result, frame.truth, *trial.odometry);
  }
  EXPECT_EQ(Nullity(sliding), kGaugeSize);
  ExpectFreeGauge(sliding.window());
}

TEST(ContactFactor, GivesTheScaleAndIsMarginalizedLikeAnyOther) {
  TrialSetup setup = SteadyWalk(12);
  EXPECT_EQ(Trial(setup).frames.back().result.health, Health::kInitializing);

  SimulatedLeg leg;
  std::size_t added = 0;
  setup.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState& truth) {
    // Once the foot is no longer heard from, what it said lives on in the prior alone.
    if (SecondsOf(result.image_stamp) < 7) added += leg.Measure(result, truth, odometry) ? 1 : 0;
  };
  const Trial trial(setup);
  std::size_t absorbed = 0;
  for (const TrialFrame& frame : trial.frames) {
    for (const PriorRecord& record : frame.result.priors) {
      absorbed += record.chi_square[static_cast<std::size_t>(FactorKind::kUser)] ? 1 : 0;
    }
  }
  const Window& window = trial.odometry->sliding_window().window();
  EXPECT_GT(added, 10);
  EXPECT_EQ(absorbed, added);
  EXPECT_TRUE(window.constraints().empty());
  ExpectFreeGauge(window);
  EXPECT_EQ(trial.frames.back().result.health, Health::kTracking);
  EXPECT_NEAR(Recorded("speed", trial.frames.back().state().velocity.norm()), kWalkingSpeed, 0.02);
}

TEST(UserFactor, MustFitKeyframesOfTheWindow) {
  const Trial trial(TrialSetup(2, 6));
  Odometry& odometry = *trial.odometry;
  const Window& window = odometry.sliding_window().window();
  const Nanoseconds keyframe = window.frames()[1].image_stamp;
  const auto cost = std::make_shared<ceres::AutoDiffCostFunction<example::FootSlip, 3, 7, 7>>(
      new example::FootSlip{Eigen::Vector3d::Zero(), Eigen::Vector3d::Zero(), 1});
  const StateRef pose{window.frames()[0].image_stamp};

  EXPECT_EQ(odometry.AddFactor({cost, nullptr, {pose, {kSimulationStart}}}), InputStatus::kTooLate);
  EXPECT_EQ(odometry.AddFactor({cost, nullptr, {pose, {keyframe + 1}}}), InputStatus::kTooLate);
  const std::vector<UserFactor> malformed = {
      {nullptr, nullptr, {pose}},
      {cost, nullptr, {pose}},
      {cost, nullptr, {pose, pose}},
      {cost, nullptr, {pose, {keyframe, StatePart::kMotion}}}};
  for (const UserFactor& factor : malformed) {
    EXPECT_THROW(odometry.AddFactor(factor), std::invalid_argument);
  }
  EXPECT_TRUE(window.constraints().empty());
  EXPECT_EQ(odometry.AddFactor({cost, nullptr, {pose, {keyframe}}}), InputStatus::kAccepted);
  EXPECT_EQ(window.constraints().size(), 1);
}

// Three residuals on two poses and a motion, to be differentiated numerically.
struct Measured {
  using Function = std::function<Eigen::Vector3d(const NavState& a, const NavState& b)>;

  bool operator()(const double* a, const double* b, const double* motion, double* residuals) const {
    Eigen::Map<Eigen::Vector3d>{residuals} =
        100 * function(UnpackState(a, motion), UnpackState(b, motion));
    return true;
  }

  Function function;
};

template <ceres::NumericDiffMethodType Method = ceres::CENTRAL>
UserFactor Measuring(Measured::Function function, Nanoseconds a = 0, Nanoseconds b = 1) {
  return {std::make_shared<ceres::NumericDiffCostFunction<Measured, Method, 3, 7, 7, 9>>(
              new Measured{std::move(function)}),
          nullptr,
          {{a}, {b}, {b, StatePart::kMotion}}};
}

using Eigen::Vector3d;

const std::map<std::string, Measured::Function> kRelative = {
    {"translation", [](auto& a, auto& b) -> Vector3d { return RelativePose(a, b).translation(); }},
    {"rotation",
     [](auto& a, auto& b) -> Vector3d {
       return (a.world_from_imu.conjugate() * b.world_from_imu).vec();
     }},
    {"body velocity",
     [](auto&, auto& b) -> Vector3d { return b.world_from_imu.conjugate() * b.velocity; }},
    {"roll and pitch",
     [](auto& a, auto&) -> Vector3d { return a.world_from_imu.conjugate() * Vector3d::UnitZ(); }},
    {"climb",
     [](auto& a, auto& b) { return Vector3d(b.position.z() - a.position.z(), b.velocity.z(), 0); }},
    {"bias", [](auto&, auto& b) { return b.gyro_bias; }}};

const std::map<std::string, Measured::Function> kAbsolute = {
    {"position", [](auto& a, auto&) { return a.position; }},
    {"height", [](auto& a, auto&) { return Vector3d(0, 0, a.position.z()); }},
    {"heading",
     [](auto& a, auto&) -> Vector3d { return a.world_from_imu * Vector3d(1, 0.5, 0.2); }},
    {"world velocity", [](auto&, auto& b) { return b.velocity; }},
    {"world displacement", [](auto& a, auto& b) -> Vector3d { return b.position - a.position; }},
    {"faint position", [](auto& a, auto& b) {
       return Vector3d(RelativePose(a, b).translation().x(), 1e-4 * a.position.x(), 0);
     }}};

// At rest in the origin, and then anywhere within kilometres at up to a car's speed.
std::vector<Block> BlocksOfDraw(std::uint64_t draw) {
  Random random(draw, RandomStream::kFootSlip);
  std::array<NavState, 2> states;
  if (draw > 0) {
    const double size = std::pow(10, static_cast<int>(draw % 4) - 2);
    const Vector3d place = 200 * size * random.Normal<3>();
    for (NavState& state : states) {
      state.position = place + size * random.Normal<3>();
      state.world_from_imu = Eigen::Quaterniond(random.Normal<4>().normalized());
      state.velocity = 2 * size * random.Normal<3>();
    }
  }
  return {Frame(0, states[0]).pose, Frame(1, states[1]).pose, Frame(1, states[1]).motion};
}

TEST(FactorGauge, TellsRelativeMeasurementsFromAbsoluteOnesInAnyState) {
  for (std::uint64_t draw = 0; draw < 200; ++draw) {
    const std::vector<Block> blocks = BlocksOfDraw(draw);
    for (const auto& [name, function] : kRelative) {
      EXPECT_NO_THROW(CheckFactorGauge(Measuring(function), blocks)) << name << draw;
      EXPECT_NO_THROW(CheckFactorGauge(Measuring<ceres::FORWARD>(function), blocks))
          << name << draw;
    }
    for (const auto& [name, function] : kAbsolute) {
      EXPECT_THROW(CheckFactorGauge(Measuring(function), blocks), std::invalid_argument)
          << name << draw;
    }
  }
}

TEST(UserFactor, IsRefusedIfItObservesTheGauge) {
  const Trial trial(TrialSetup(2, 4));
  const Window& window = trial.odometry->sliding_window().window();
  const auto add = [&](const Measured::Function& function) {
    return trial.odometry->AddFactor(
        Measuring(function, window.frames()[0].image_stamp, window.frames()[1].image_stamp));
  };
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT([&] { add(kAbsolute.at("position")); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("global position")));
  EXPECT_THAT([&] { add(kAbsolute.at("heading")); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("global yaw")));
  EXPECT_TRUE(window.constraints().empty());
  EXPECT_EQ(add(kRelative.at("body velocity")), InputStatus::kAccepted);
}

struct CallingLoss final : ceres::LossFunction {
  explicit CallingLoss(std::function<void()> function) : call(std::move(function)) {}

  void Evaluate(double squared_norm, double* rho) const override {
    call();
    ceres::TrivialLoss().Evaluate(squared_norm, rho);
  }

  std::function<void()> call;
};

// Returns how often the factor's cost function or loss was called; call number `fatal` throws.
int RunWithThrowingFactor(bool in_loss, int fatal) {
  int calls = 0;
  const auto call = [&] {
    if (++calls == fatal) throw std::runtime_error("no joint angles");
  };
  TrialSetup setup(2, 3);
  setup.options.window.size = 4;
  std::vector<Nanoseconds> keyframes;
  setup.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState& /*truth*/) {
    if (!result.keyframe || !result.estimate) return;
    keyframes.push_back(result.image_stamp);
    if (keyframes.size() != 2) return;
    const auto bias = [&](const NavState& /*a*/, const NavState& b) -> Vector3d {
      if (!in_loss) call();
      return 0.01 * b.gyro_bias;
    };
    UserFactor factor = Measuring(bias, keyframes[0], keyframes[1]);
    if (in_loss) factor.loss = std::make_shared<CallingLoss>(call);
    EXPECT_EQ(odometry.AddFactor(factor), InputStatus::kAccepted);
  };
  const Trial trial(setup);
  EXPECT_EQ(trial.frames.size(), 60);
  EXPECT_TRUE(trial.HasPoseForEveryFrame());
  EXPECT_EQ(trial.Restarts(), 0);
  EXPECT_LT(trial.Ate(), 0.02);
  std::string warnings;
  for (const TrialFrame& frame : trial.frames) {
    for (const std::string& warning : frame.result.warnings) warnings += warning;
  }
  EXPECT_EQ(warnings.find("no joint angles") != std::string::npos, fatal > 0);
  return calls;
}

TEST(UserFactor, ThatThrowsIsLeftOutWithAWarning) {
  for (const bool in_loss : {false, true}) {
    const int calls = RunWithThrowingFactor(in_loss, 0);
    // From the first check, through the solves, to its marginalization.
    for (const int fatal : {1, calls / 3, calls / 2, calls - 1, calls}) {
      EXPECT_EQ(RunWithThrowingFactor(in_loss, fatal), fatal);
    }
  }
}

}  // namespace
}  // namespace marvio
