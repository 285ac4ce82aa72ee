// What a driver's thread pays to add an IMU sample to a LiveOdometry, while a recording plays in
// real time. MARVIO_SEQUENCE names that recording. The argument is the seconds for which the
// consumer stalls, once. The counters are:
//   real_time          1 if the IMU's thread got real-time priority
//   add_*              microseconds of wall time in AddImu()
//   state_p99          microseconds from there to that sample's on_state, outside the stall
//   imu_lost, frames_dropped, restarts

#include <benchmark/benchmark.h>
#include <pthread.h>

#include <thread>

#include "marvio/estimator/live_odometry.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/process/memory.h"
#include "marvio/tools/run/run_input.h"

namespace marvio {
namespace {

using Clock = std::chrono::steady_clock;

double MicrosecondsSince(Clock::time_point begin) {
  return std::chrono::duration<double, std::micro>(Clock::now() - begin).count();
}

// As a driver of an IMU should have it. At the usual priority, any thread that wakes may take the
// core in the middle of a call. False if this is not allowed.
bool SetRealTimePriority(bool is_on) {
  const sched_param priority{is_on ? 1 : 0};
  return pthread_setschedparam(pthread_self(), is_on ? SCHED_FIFO : SCHED_OTHER, &priority) == 0;
}

void PlayCamera(const RunInput& input, const auto& time_of, LiveOdometry& odometry) {
  const std::unique_ptr<FrameStream> stream = OpenFrames(input, 1);
  for (const FrameEntry& frame : input.sequence.frames) {
    const FrameImages images = std::get<FrameImages>(stream->Next());
    std::vector<cv::Mat> pixels(images.size());
    std::ranges::transform(images, pixels.begin(), &GrayImage::pixels);
    std::this_thread::sleep_until(time_of(frame.stamp));
    odometry.AddImages(frame.stamp, pixels);
  }
}

void PlayLive(benchmark::State& state, const RunInput& input) {
  const std::vector<ImuSample>& imu = input.sequence.imu;
  const Clock::time_point start = Clock::now() + std::chrono::milliseconds(100);
  const auto time_of = [&](Nanoseconds stamp) {
    return start + std::chrono::nanoseconds(stamp - imu.front().stamp);
  };
  std::vector<double> delays;
  int results = 0;
  int restarts = 0;
  LiveCallbacks callbacks;
  callbacks.on_state = [&](const LiveState& now) {
    delays.push_back(MicrosecondsSince(time_of(now.body.stamp)));
  };
  callbacks.on_result = [&](const FrameResult& result, const std::optional<LiveState>&) {
    restarts += result.restarted;
    if (++results == 200) std::this_thread::sleep_for(std::chrono::seconds(state.range(0)));
  };
  LiveOdometry odometry(input.calibration, input.config.odometry, callbacks);
  std::jthread camera([&] { PlayCamera(input, time_of, odometry); });
  std::vector<double> adding;
  adding.reserve(imu.size());
  const bool is_real_time = SetRealTimePriority(true);
  for (const ImuSample& recorded : imu) {
    std::this_thread::sleep_until(time_of(recorded.stamp));
    ImuSample sample = recorded;  // a driver has just made it, so it is in the cache
    benchmark::DoNotOptimize(sample);
    const Clock::time_point begin = Clock::now();
    odometry.AddImu(sample);
    adding.push_back(MicrosecondsSince(begin));
  }
  SetRealTimePriority(false);
  camera.join();
  odometry.Flush();
  const LiveStatus status = odometry.Status();
  state.counters = {{"real_time", is_real_time},
                    {"add_median", Median(adding)},
                    {"add_p999", Quantile(adding, 0.999)},
                    {"add_max", std::ranges::max(adding)},
                    {"state_p99", Quantile(delays, 0.99)},
                    {"imu_lost", std::ssize(imu) - status.imu_samples},
                    {"frames_dropped", status.frames_dropped},
                    {"restarts", restarts}};
}

void Live(benchmark::State& state) {
  const char* path = std::getenv("MARVIO_SEQUENCE");
  if (path == nullptr) return state.SkipWithError("set MARVIO_SEQUENCE to a recording with images");
  KeepFreedMemory();
  const RunInput input = LoadRunInput({path, "", {}, {}});
  for ([[maybe_unused]] const auto iteration : state) PlayLive(state, input);
}

BENCHMARK(Live)->Arg(0)->Arg(5)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace marvio
