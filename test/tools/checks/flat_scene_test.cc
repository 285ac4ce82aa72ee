// Over flat ground a camera's travel looks much like a turn, which no check may take for a fault.

#include <gmock/gmock.h>

#include <numbers>

#include "marvio/factors/geometry/rotation.h"
#include "marvio/tools/checks/diagnosis.h"
#include "marvio/tools/simulator/random.h"
#include "marvio/tools/simulator/simulation_options.h"

namespace marvio {
namespace {

using Eigen::Vector3d;

constexpr double kTick = 0.005;  // s, of the IMU; a frame comes at every tenth
constexpr int kFeatures = 100;

// A multirotor that flies level over a plane, sways, and leans into its acceleration.
class Survey {
 public:
  explicit Survey(int seed) : random_(seed, RandomStream::kMotion) {
    height_ = 10 * std::pow(20, random_.Uniform(0, 1));
    speed_ = height_ * random_.Uniform(0, 0.3);
    sway_ = 0.01 * std::pow(30, random_.Uniform(0, 1));
    for (Vector3d& wave : waves_) wave = random_.Normal<3>();
    const double tilt = seed % 2 == 0 ? 0 : random_.Uniform(0, 0.8);
    camera_.imu_from_camera = Eigen::Isometry3d(Exp({0, std::numbers::pi - tilt, 0}));
    bias_ = (seed % 3 == 0 ? 0.05 : 0.005) * random_.Normal<3>();
  }

  void Fly(double seconds, double gyro_scale = 1) {
    for (int tick = 0; tick * kTick < seconds; ++tick) {
      const double t = tick * kTick;
      const Vector3d rate = Log(Attitude(t - kTick).conjugate() * Attitude(t + kTick)) / 2 / kTick;
      const Vector3d accel = Attitude(t).conjugate() * (Acceleration(t) + Vector3d(0, 0, 9.81));
      imu_.push_back({ToNanoseconds(t), gyro_scale * rate + bias_ + 0.002 * random_.Normal<3>(),
                      accel + 0.03 * random_.Normal<3>()});
      if (tick % 10 == 5) frames_.emplace_back(ToNanoseconds(t), Observe(t));
    }
  }

  // The first that is found as the frames come.
  [[nodiscard]] std::string Fault() const {
    const ImuRecord imu(imu_, 0);
    TurnLog log(imu, camera_);
    int due = kFewestTurns;
    for (const auto& [stamp, observations] : frames_) {
      log.AddObservations(stamp, observations);
      if (log.attempts() < due) continue;
      due += due / 2;
      const auto fault = FirstFault(Diagnose(ExamineCamera(log, imu, camera_, 0), kLagLimit));
      if (fault) return *fault;
    }
    return "none";
  }

  void SwingAndCreep() {
    yaw_swing_ = 0.5;
    speed_ /= 10;
  }

 private:
  [[nodiscard]] Vector3d Position(double t) const {
    Vector3d position(speed_ * t, 0, height_);
    for (double rate = 0.7; const Vector3d& wave : waves_) {
      position += sway_ * wave * std::sin(rate * t + 10 * wave.x());
      rate += 0.6;
    }
    return position;
  }

  [[nodiscard]] Vector3d Acceleration(double t) const {
    return (Position(t + kTick) - 2 * Position(t) + Position(t - kTick)) / (kTick * kTick);
  }

  [[nodiscard]] Eigen::Quaterniond Attitude(double t) const {
    return Exp(Vector3d::UnitZ().cross(Acceleration(t)) / 9.81) *
           Exp({0, 0, yaw_swing_ * std::sin(1.3 * t)});
  }

  std::vector<FeatureObservation> Observe(double t) {
    const Eigen::Quaterniond turn(Attitude(t) * camera_.imu_from_camera.linear());
    const Eigen::AlignedBox2d image(Eigen::Vector2d::Zero(), Eigen::Vector2d(751, 479));
    std::vector<FeatureObservation> observations;
    const auto see = [&](TrackId id) {
      const auto pixel = lens_->Project(turn.conjugate() * (points_[id] - Position(t)), nullptr);
      if (!pixel || !image.contains(*pixel)) return;
      observations.push_back({id, 0, *pixel + 0.15 * random_.Normal<2>()});
    };
    if (!frames_.empty()) {
      for (const FeatureObservation& last : frames_.back().second) see(last.track);
    }
    while (observations.size() < kFeatures) {
      const Vector3d ray =
          turn * lens_->Unproject({random_.Uniform(9, 740), random_.Uniform(9, 470)}).value();
      if (ray.z() > -0.1) continue;
      points_.emplace_back(Position(t) - Position(t).z() / ray.z() * ray);
      see(std::ssize(points_) - 1);
    }
    return observations;
  }

  Random random_;
  RigCamera camera_ = SimulatedCalibration().cameras[0];
  std::unique_ptr<Camera> lens_ = MakeCamera(camera_.intrinsics);
  double height_;
  double speed_;
  double sway_;
  double yaw_swing_ = 0;  // rad
  std::array<Vector3d, 4> waves_;
  Vector3d bias_;
  std::vector<Vector3d> points_;
  std::vector<ImuSample> imu_;
  std::vector<std::pair<Nanoseconds, std::vector<FeatureObservation>>> frames_;
};

TEST(FlatScene, ShowsNoFaultInASoundRig) {
  for (int seed = 0; seed < 16; ++seed) {
    Survey survey(seed);
    survey.Fly(13);
    EXPECT_EQ(survey.Fault(), "none") << seed;
  }
}

TEST(FlatScene, StillShowsAGyroscopeWithTheWrongRange) {
  for (int seed = 0; seed < 4; ++seed) {
    Survey survey(seed);
    survey.SwingAndCreep();
    survey.Fly(13, 2);
    EXPECT_THAT(survey.Fault(), testing::HasSubstr("gyroscope")) << seed;
  }
}

}  // namespace
}  // namespace marvio
