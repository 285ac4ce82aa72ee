// How the cost of a frame grows with each thing that an application can turn up.
//
// Each case runs one simulated sequence through Odometry. Only the calls into it are timed, in the
// thread's CPU time, and the Time column is their sum. The counters are in milliseconds:
//   frame, p99  mean and 99th percentile of the frames after the first pose
//   start       all frames up to the first pose together
//   start_max   the slowest of those

#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>

#include "marvio/estimator/odometry.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/process/usage.h"
#include "marvio/tools/simulator/simulation.h"

namespace marvio {
namespace {

// The first argument of every case is the number of cameras, and the second is what it varies.
struct Workload {
  explicit Workload(const benchmark::State& state) : value(static_cast<int>(state.range(1))) {
    simulation.calibration = SimulatedCalibration(static_cast<int>(state.range(0)));
    simulation.duration = 20;
    simulation.pixel_noise = options.vision.pixel_noise;
  }

  void UseImages() {
    simulation.render = true;
    simulation.duration = 8;
  }

  int value;
  SimulationOptions simulation;
  OdometryOptions options;
};

struct FrameCosts {
  std::vector<double> starting;  // ms
  std::vector<double> running;
};

FrameCosts MeasureFrames(const Workload& workload) {
  Simulation simulation(workload.simulation);
  Odometry odometry(workload.simulation.calibration, workload.options);
  FrameCosts costs;
  bool started = false;
  while (std::optional<SimulatedFrame> frame = simulation.NextFrame()) {
    const double begin = ThreadCpuSeconds();
    if (workload.simulation.render) {
      odometry.AddImages(frame->image_stamp, std::move(frame->images));
    } else {
      odometry.AddFeatures(frame->image_stamp, std::move(frame->observations));
    }
    for (const ImuSample& sample : frame->imu) odometry.AddImu(sample);
    const std::vector<FrameResult> results = odometry.TakeResults();
    (started ? costs.running : costs.starting).push_back(1e3 * (ThreadCpuSeconds() - begin));
    started = started || (!results.empty() && results.back().estimate);
  }
  return costs;
}

double TotalOf(const std::vector<double>& costs) {
  return std::accumulate(costs.begin(), costs.end(), 0.0);
}

void RunWorkload(benchmark::State& state, const Workload& workload) {
  for ([[maybe_unused]] const auto iteration : state) {
    auto [starting, running] = MeasureFrames(workload);
    if (running.empty()) {
      state.SkipWithError("the odometry never gave a pose");
      break;
    }
    state.SetIterationTime((TotalOf(starting) + TotalOf(running)) / 1e3);
    state.counters["frame"] = TotalOf(running) / static_cast<double>(running.size());
    state.counters["p99"] = Quantile(running, 0.99);
    state.counters["start"] = TotalOf(starting);
    state.counters["start_max"] = *std::max_element(starting.begin(), starting.end());
  }
}

// From feature observations, so these time the back end alone.

void BackEndFeatures(Workload& workload) { workload.simulation.max_features = workload.value; }
void BackEndWindow(Workload& workload) { workload.options.window.size = workload.value; }
void BackEndImuRate(Workload& workload) { workload.simulation.imu_rate = workload.value; }
void BackEndSeconds(Workload& workload) { workload.simulation.duration = workload.value; }
void BackEndSpectrum(Workload& workload) {
  workload.options.diagnostics.spectrum = workload.value != 0;
}

// A start at constant velocity keeps the window growing until the scale shows.
void BackEndStart(Workload& workload) {
  workload.simulation.motion = static_cast<MotionKind>(workload.value);
  workload.simulation.duration = 10;
}

// From rendered images.

void ImageFeatures(Workload& workload) {
  workload.UseImages();
  workload.options.tracker.max_features = workload.value;
}

void ImageFisheye(Workload& workload) {
  workload.UseImages();
  workload.simulation.calibration =
      SimulatedCalibration(static_cast<int>(workload.simulation.calibration.cameras.size()),
                           static_cast<CameraModel>(workload.value));
}

// The same horizontal field of view, at 16:9.
void ImageWidth(Workload& workload) {
  workload.UseImages();
  for (RigCamera& camera : workload.simulation.calibration.cameras) {
    CameraIntrinsics& lens = camera.intrinsics;
    lens.fx = lens.fy = lens.fx * workload.value / lens.width;
    lens.width = workload.value;
    lens.height = workload.value * 9 / 16;
    lens.cx = (lens.width - 1) / 2.0;
    lens.cy = (lens.height - 1) / 2.0;
  }
}

void RunCase(benchmark::State& state, void (*vary)(Workload&)) {
  Workload workload(state);
  vary(workload);
  RunWorkload(state, workload);
}

#define MARVIO_BENCHMARK(vary, name, ...)    \
  BENCHMARK_CAPTURE(RunCase, vary, vary)     \
      ->Name(#vary)                          \
      ->ArgNames({"cameras", name})          \
      ->ArgsProduct({{1, 2}, {__VA_ARGS__}}) \
      ->Iterations(1)                        \
      ->UseManualTime()                      \
      ->Unit(benchmark::kMillisecond)

MARVIO_BENCHMARK(BackEndFeatures, "features", 100, 150, 300, 1000);
MARVIO_BENCHMARK(BackEndWindow, "keyframes", 5, 10, 20, 30);
MARVIO_BENCHMARK(BackEndImuRate, "hz", 1000);
MARVIO_BENCHMARK(BackEndSeconds, "seconds", 200);
MARVIO_BENCHMARK(BackEndSpectrum, "on", 1);
MARVIO_BENCHMARK(BackEndStart, "motion", static_cast<int>(MotionKind::kFlight),
                 static_cast<int>(MotionKind::kFromRest),
                 static_cast<int>(MotionKind::kConstantVelocity));
MARVIO_BENCHMARK(ImageFeatures, "features", 100, 150, 1000);
MARVIO_BENCHMARK(ImageFisheye, "model", static_cast<int>(CameraModel::kEquidistant));
MARVIO_BENCHMARK(ImageWidth, "pixels", 1920);

}  // namespace
}  // namespace marvio
