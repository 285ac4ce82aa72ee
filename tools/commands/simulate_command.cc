#include "marvio/config/input_error.h"
#include "marvio/config/option_table.h"
#include "marvio/tools/commands/flags.h"
#include "marvio/tools/output/shell_quote.h"
#include "marvio/tools/process/interruption.h"
#include "marvio/tools/simulator/sequence_writer.h"

namespace marvio {
namespace {

struct SimulateRequest {
  SimulationOptions simulation;
  int seed = 1;
  double duration = 20;
  int cameras = 2;
  CameraModel model = CameraModel::kPinhole;
  double time_offset = 0;
  double clock_drift = 0;
  double readout = 0;
  double gyro_scale = 1;
  double accel_scale = 1;
  double imu_misalignment = 0;
  bool moving_object = false;
  FrameFormat format = FrameFormat::kPng;

  template <class Visitor>
  void Describe(Visitor& visit) {
    visit.Number("seed", seed, 0, 1e9, "", "Decides the motion, the scene and all noise.");
    visit.Number("duration", duration, 0.1, 86400, "s", "Length (--duration).");
    visit.Choice("motion", simulation.motion, {kMotionNames.begin(), kMotionNames.end()},
                 "How the rig moves; the last three leave the room.");
    visit.Number("cameras", cameras, 1, 2, "", "Mono or stereo.");
    visit.Choice(
        "model", model,
        {"pinhole", "equidistant", "unified", "double_sphere", "extended_unified", "field_of_view"},
        "The lens; all but the first are fisheyes.");
    visit.Number("frame_rate", simulation.frame_rate, 1, 200, "Hz", "Of the cameras.");
    visit.Number("imu_rate", simulation.imu_rate, 50, 10000, "Hz", "Of the IMU.");
    visit.Number("time_offset", time_offset, -1, 1, "s", "True clock offset; in no file.");
    visit.Number("clock_drift", clock_drift, -0.005, 0.005, "s/s",
                 "Growth of that offset; in no file.");
    visit.Number("readout", readout, -0.09, 0.09, "s",
                 "Of a rolling shutter, from the top row to the bottom; in no file.");
    visit.Number("gyro_scale", gyro_scale, 0.5, 2, "",
                 "What the gyroscope reads of a true 1; in no file.");
    visit.Number("accel_scale", accel_scale, 0.5, 2, "", "The same for the accelerometer.");
    visit.Number("imu_misalignment", imu_misalignment, -0.1, 0.1, "rad",
                 "By which each axis of both leans towards the next; in no file.");
    visit.Number("image_noise", simulation.image_noise, 0, 50, "grey levels",
                 "Standard deviation.");
    visit.Number("pixel_noise", simulation.pixel_noise, 0, 10, "px",
                 "Of features, in format=tracks.");
    visit.Number("gnss_rate", simulation.gnss.rate, 0, 200, "Hz", "Of position fixes; 0 for none.");
    visit.Number("gnss_noise", simulation.gnss.noise, 1e-4, 100, "m", "Along each axis.");
    visit.Number("gnss_outliers", simulation.gnss.outliers, 0, 1, "",
                 "The share that is 20 m off.");
    visit.Number("wheel_rate", simulation.wheels.rate, 0, 1000, "Hz",
                 "Of wheel speeds, for a car or a ground robot; 0 for none.");
    visit.Number("wheel_scale", simulation.wheels.scale, 0.5, 2, "",
                 "The true distance over the wheels'; in no file.");
    visit.Number("scene_scale", simulation.scene_scale, 1, 1000, "", "Enlarges the room.");
    visit.Flag("moving_object", moving_object, "Sway a panel over a quarter of the image.");
    visit.Choice("format", format, {"png", "pgm", "tracks"},
                 "Images, of which pgm is quicker and larger, or tracks.csv.");
  }

  [[nodiscard]] SimulationOptions ToOptions() const {
    SimulationOptions options = simulation;
    options.seed = seed;
    options.duration = duration;
    options.calibration = SimulatedCalibration(cameras, model);
    options.calibration.time_offset = time_offset;
    options.calibration.clock_drift = clock_drift;
    options.calibration.readout = readout;
    Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();
    axes(0, 1) = axes(1, 2) = axes(2, 0) = imu_misalignment;
    options.calibration.imu_intrinsics.gyro = (gyro_scale * axes).inverse();
    options.calibration.imu_intrinsics.accel = (accel_scale * axes).inverse();
    if (moving_object) options.moving_object = {time_offset, time_offset + duration};
    return options;
  }
};

int Simulate(const Arguments& arguments) {
  if (arguments.operands.size() != 1 || arguments.operands[0].empty()) {
    throw InputError("name one DIR to write the sequence to");
  }
  const std::string& folder = arguments.operands[0];
  SimulateRequest request;
  const OptionTable options(request);
  for (const std::string& assignment : arguments.assignments) options.Assign(assignment);
  if (!FLAGS_duration.empty()) options.Set("duration", FLAGS_duration);

  const Interruption interruption;
  WriteSimulatedSequence(request.ToOptions(), request.format, folder);
  fmt::print("Simulated {} s. Try: marvio run {}\n", request.duration, ShellQuote(folder));
  return kExitDone;
}

std::string SimulateUsage() {
  SimulateRequest defaults;
  return "DIR [--duration S] [key=value ...]\n\n" + OptionTable(defaults).ToYaml(true);
}

}  // namespace

Command SimulateCommand() {
  static const std::string kUsage = SimulateUsage();
  return {"simulate",
          "Render a synthetic sequence in EuRoC's layout, with ground truth.",
          kUsage.c_str(),
          "marvio simulate fisheye seed=7 model=equidistant motion=from_rest",
          {{"duration", "S", "Seconds to simulate."}},
          Simulate};
}

}  // namespace marvio
