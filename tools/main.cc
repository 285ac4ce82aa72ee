#include <glog/logging.h>

#include <csignal>
#include <opencv2/core/utility.hpp>

#include "marvio/tools/commands/command.h"
#include "marvio/tools/process/memory.h"

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  cv::setNumThreads(0);
  // A file over the size limit then fails to be written, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  marvio::KeepFreedMemory();
  return marvio::Dispatch({argv + 1, argv + argc});
}
