#include <gflags/gflags.h>
#include <glog/logging.h>

#include <algorithm>
#include <span>
#include <system_error>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/commands/command.h"
#include "marvio/tools/commands/command_line.h"

namespace marvio {

Command RunCommand();
Command CheckCommand();
Command ConfigCommand();
Command VerifyCommand();
Command ReportCommand();
Command SweepCommand();
Command SimulateCommand();

namespace {

std::vector<Command> AllCommands() {
  return {RunCommand(),   CheckCommand(),    ConfigCommand(), ReportCommand(),
          SweepCommand(), SimulateCommand(), VerifyCommand()};
}

std::string Overview() {
  std::string text = "Visual-inertial odometry.\n\nUsage: marvio COMMAND ...\n\n";
  for (const Command& command : AllCommands()) {
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  return text + "\nSee also marvio COMMAND --help and marvio --version.\n";
}

std::string Help(const Command& command) {
  std::string text =
      fmt::format("{}\n\nUsage: marvio {} {}\n\n", command.summary, command.name, command.usage);
  for (const Command::Flag& flag : AcceptedFlags(command)) {
    text += fmt::format("  {:<27}{}\n", fmt::format("--{} {}", flag.name, flag.value), flag.help);
  }
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

Command FindCommand(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : AllCommands()) {
    if (name == command.name) return command;
    names.emplace_back(command.name);
  }
  throw InputError("unknown command {}; the nearest is '{}'", Quoted(name), Nearest(name, names));
}

// Ceres logs from these files at every solve, which would bury the stages. The first match in
// --vmodule counts, so the user can still ask for them.
void MuteSolverDetails() {
  if (FLAGS_v <= 0) return;
  if (!FLAGS_vmodule.empty()) FLAGS_vmodule += ',';
  FLAGS_vmodule += "detect_structure=0,schur_eliminator=0";
}

int Execute(const std::vector<std::string>& words) {
  const auto is_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (words.empty()) {
    fmt::print(stderr, "{}", Overview());
    return kExitBadInput;
  }
  if (words[0] == "--version") {
    fmt::print("marvio {}\n", MARVIO_VERSION);
    return kExitDone;
  }
  if (is_help(words[0]) || words[0] == "help") {
    fmt::print("{}", Overview());
    return kExitDone;
  }
  const Command command = FindCommand(words[0]);
  if (std::any_of(words.begin(), words.end(), is_help)) {
    fmt::print("{}", Help(command));
    return kExitDone;
  }
  const gflags::FlagSaver restore_flags;
  const Arguments arguments = ParseCommandLine(command, std::span(words).subspan(1));
  MuteSolverDetails();
  return command.run(arguments);
}

}  // namespace

int Dispatch(const std::vector<std::string>& words) {
  try {
    const int status = Execute(words);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "stdout");
    return status;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "marvio: %s\n", error.what());
    const bool is_bad_input = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    return is_bad_input ? kExitBadInput : kExitFailure;
  }
}

}  // namespace marvio
