#include "marvio/tools/process/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <opencv2/core/utility.hpp>
#include <vector>

namespace marvio {

int CoreCount() { return cv::getNumberOfCPUs(); }

// Not OpenCV's thread pool, whose locks ThreadSanitizer cannot see.
void ParallelFor(int count, const std::function<void(int)>& work, int threads) {
  std::atomic<int> next = 0;
  const auto take_turns = [&] {
    for (int i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> workers(std::min(threads > 0 ? threads : CoreCount(), count));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, take_turns);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace marvio
