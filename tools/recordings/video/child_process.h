#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace marvio {

// A program whose output is read while it runs. No shell is involved, so each word stays as it is.
class ChildProcess {
 public:
  // The first word is looked up in the PATH. Throws std::system_error if it cannot be started.
  explicit ChildProcess(const std::vector<std::string>& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Kills the program if it still runs.
  ~ChildProcess();

  // What the program writes to its descriptors 1 and 3.
  [[nodiscard]] std::FILE* output() const { return output_.get(); }
  [[nodiscard]] std::FILE* side_output() const { return side_output_.get(); }

  // The start of what it has written to its descriptor 2 so far.
  [[nodiscard]] std::string Errors() const;

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  static Stream Own(int descriptor, const char* mode);
  // Returns the end that is written to.
  static Stream OpenPipe(Stream& reading_end);

  Stream output_{nullptr, std::fclose};
  Stream side_output_{nullptr, std::fclose};
  Stream errors_;  // a file in memory, since a pipe that nobody reads would stall the program
  pid_t pid_ = 0;
};

}  // namespace marvio
