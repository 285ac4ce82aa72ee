#include "marvio/tools/recordings/video/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace marvio {

ChildProcess::Stream ChildProcess::Own(int descriptor, const char* mode) {
  Stream stream(descriptor < 0 ? nullptr : fdopen(descriptor, mode), std::fclose);
  if (!stream) throw std::system_error(errno, std::generic_category());
  return stream;
}

ChildProcess::Stream ChildProcess::OpenPipe(Stream& reading_end) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  reading_end = Own(ends[0], "rb");
  return Own(ends[1], "wb");
}

ChildProcess::ChildProcess(const std::vector<std::string>& command)
    : errors_(Own(memfd_create("errors", MFD_CLOEXEC), "rb")) {
  const Stream output = OpenPipe(output_);
  const Stream side_output = OpenPipe(side_output_);
  // With room for a few images the program works ahead. A refusal costs only speed.
  fcntl(fileno(output.get()), F_SETPIPE_SZ, 1 << 20);

  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, fileno(errors_.get()), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(side_output.get()), 3);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // In a group of its own it does not get the terminal's Ctrl-C, which would look like damage.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&pid_, argv[0], &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

ChildProcess::~ChildProcess() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string ChildProcess::Errors() const {
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(pread(fileno(errors_.get()), text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace marvio
