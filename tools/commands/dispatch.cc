#include <gflags/gflags.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <span>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/commands/command.h"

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
  for (const Command::Flag& flag : command.flags) {
    text += fmt::format("  {:<27}{}\n", fmt::format("--{} {}", flag.name, flag.value), flag.help);
  }
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

template <class Entry>
const Entry& FindByName(const std::vector<Entry>& entries, const std::string& name,
                        const char* kind, const char* prefix) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (name == entry.name) return entry;
    names.emplace_back(entry.name);
  }
  throw InputError("unknown {} {}; the nearest is '{}{}'", kind, Quoted(prefix + name), prefix,
                   names.empty() ? "help" : Nearest(name, names));
}

bool IsAssignment(const std::string& word) {
  const auto stop = std::find_if(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '_' && c != '.';
  });
  std::error_code error;
  return stop != word.end() && *stop == '=' && !std::filesystem::exists(word, error);
}

// gflags holds and converts the values. Its own parser would take every command's flags, and exit
// with the wrong status on a mistake.
Arguments ParseArguments(const Command& command, std::span<const std::string> words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      arguments.operands.insert(arguments.operands.end(), word + 1, words.end());
      break;
    }
    if (!word->starts_with('-')) {
      (IsAssignment(*word) ? arguments.assignments : arguments.operands).push_back(*word);
      continue;
    }
    const std::size_t begin = word->starts_with("--") ? 2 : 1;
    const std::size_t equals = word->find('=');
    const auto& flag = FindByName(command.flags, word->substr(begin, equals - begin), "flag", "--");
    std::string value = "true";
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if (*flag.value != '\0') {
      if (++word == words.end() || word->starts_with("--")) {
        throw InputError("--{} needs a value: {}", flag.name, flag.value);
      }
      value = *word;
    }
    if (gflags::SetCommandLineOption(flag.name, value.c_str()).empty()) {
      throw InputError("{} is not a valid value of --{}", Quoted(value), flag.name);
    }
  }
  return arguments;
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
  const Command command = FindByName(AllCommands(), words[0], "command", "");
  if (std::any_of(words.begin(), words.end(), is_help)) {
    fmt::print("{}", Help(command));
    return kExitDone;
  }
  const gflags::FlagSaver restore_flags;
  return command.run(ParseArguments(command, std::span(words).subspan(1)));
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
