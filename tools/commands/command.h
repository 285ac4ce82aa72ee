#pragma once

#include <string>
#include <vector>

namespace marvio {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

struct Arguments {
  std::vector<std::string> operands;     // in order
  std::vector<std::string> assignments;  // the words of the form key.path=value, in order
};

// One of marvio's commands. To add one, define its function in a file of this folder and list it
// in dispatch.cc.
struct Command {
  struct Flag {
    const char* name;   // of a gflags flag: one in flags.h or in the command's file
    const char* value;  // what it takes, as "FILE"; empty for a switch
    const char* help;
  };

  const char* name;
  const char* summary;
  const char* usage;  // what follows "marvio NAME"
  const char* example;
  std::vector<Flag> flags;
  // Returns the exit status. A std::invalid_argument, such as InputError, ends the program with
  // its message and kExitBadInput; any other exception with kExitFailure.
  int (*run)(const Arguments& arguments);
};

// Runs a command line, given without the program's name, and returns the exit status.
int Dispatch(const std::vector<std::string>& words);

}  // namespace marvio
