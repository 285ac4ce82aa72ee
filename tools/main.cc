#include <glog/logging.h>
#include <malloc.h>

#include <csignal>
#include <opencv2/core/utility.hpp>

#include "marvio/tools/commands/command.h"

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  cv::setNumThreads(0);
  // A file over the size limit then fails to be written, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Reuse freed images and matrices. Fresh ones from the kernel cost a fault for every page.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
  return marvio::Dispatch({argv + 1, argv + argc});
}
