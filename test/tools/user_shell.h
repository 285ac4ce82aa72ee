#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "marvio/config/text.h"
#include "marvio/tools/output/shell_quote.h"
#include "test/scratch_folder.h"

namespace marvio {

// A shell in an empty folder, with the built marvio on its PATH.
class UserShell : public testing::Test {
 protected:
  // Returns the exit status, and keeps what was printed for output() and errors().
  int Shell(const std::string& command) {
    const std::string script = "cd " + ShellQuote(Path("").string()) +
                               " && PATH=" + ShellQuote(MARVIO_COMMAND_DIR) + ":$PATH && (" +
                               command + ") >.output 2>.errors </dev/null";
    const int status = std::system(script.c_str());
    return WEXITSTATUS(status);
  }

  bool HasProgram(const std::string& name) { return Shell("command -v " + name) == 0; }

  // A short mono sequence in motion, which is quick to write.
  int SimulateShort(const std::string& name, const std::string& options = "") {
    return Shell("marvio simulate " + ShellQuote(name) + " cameras=1 format=pgm duration=3 " +
                 options);
  }

  [[nodiscard]] std::filesystem::path Path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::string Read(const std::string& name) const {
    return ReadTextFile(Path(name), 64);
  }
  [[nodiscard]] std::string output() const { return Read(".output"); }
  [[nodiscard]] std::string errors() const { return Read(".errors"); }

 private:
  ScratchFolder folder_;
};

}  // namespace marvio
