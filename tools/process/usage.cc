#include "marvio/tools/process/usage.h"

#include <ctime>
#include <fstream>
#include <string>

namespace marvio {
namespace {

double SecondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

double ProcessCpuSeconds() { return SecondsOn(CLOCK_PROCESS_CPUTIME_ID); }

double ThreadCpuSeconds() { return SecondsOn(CLOCK_THREAD_CPUTIME_ID); }

// Not getrusage(), whose peak survives exec() and so may be that of whatever launched the program.
double PeakMemoryMegabytes() {
  const std::string key = "VmHWM:";  // in KiB
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stod(line.substr(key.size())) / 1024;
  }
  return 0;
}

}  // namespace marvio
