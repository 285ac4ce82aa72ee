#include "marvio/tools/commands/command_line.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

// gflags would take any command's flags, end the program with status 1 on a mistake, and pass over
// a mistake in a flag file without a word. So it is given only words that have been screened.

namespace marvio {
namespace {

// glog defines these.
constexpr std::array<Command::Flag, 3> kLoggingFlags = {
    {{"v", "N", "Log in detail; 1 shows the stages."},
     {"vmodule", "NAME=N[,...]", "The same, for the source files of these names."},
     {"minloglevel", "N", "Log nothing below 1: warnings, or 2: errors."}}};
constexpr Command::Flag kFlagFile = {"flagfile", "FILE", "Read flags from it, one on each line."};
constexpr int kMaxFlagFileDepth = 8;

bool IsAssignment(const std::string& word) {
  const auto stop = std::find_if(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '_' && c != '.';
  });
  std::error_code error;
  return stop != word.end() && *stop == '=' && !std::filesystem::exists(word, error);
}

// A line of a flag file as words: none, "--name", "--name=value", or "--name" and "value".
std::vector<std::string> WordsOfFlagLine(std::string line) {
  constexpr const char* kBlanks = " \t\r";
  line.erase(line.find_last_not_of(kBlanks) + 1);
  line.erase(0, line.find_first_not_of(kBlanks));
  if (line.empty() || line.starts_with('#')) return {};
  const std::size_t end = line.find_first_of("= \t");
  if (end == std::string::npos || line[end] == '=') return {line};
  return {line.substr(0, end), line.substr(line.find_first_not_of(kBlanks, end))};
}

// Collects a command line in which gflags will find no fault, with each flag file's content in
// the place of its --flagfile.
class FlagScreen {
 public:
  explicit FlagScreen(const Command& command)
      : flags_(AcceptedFlags(command)), own_flag_count_(command.flags.size()) {}

  std::vector<std::string> Screen(std::span<const std::string> words) && {
    while (!words.empty()) {
      if (words[0].starts_with('-')) {
        words = TakeFlag(words, 0);
      } else {
        screened_.push_back(words[0]);
        words = words.subspan(1);
      }
    }
    return std::move(screened_);
  }

 private:
  [[nodiscard]] const Command::Flag& Find(const std::string& name) const {
    std::vector<std::string> names;
    for (const Command::Flag& flag : flags_) {
      if (name == flag.name) return flag;
      // A mistake most likely means a flag of the command's own, unless it begins like another.
      if (names.size() < own_flag_count_ ||
          name.starts_with(std::string_view(flag.name).substr(0, 3))) {
        names.emplace_back(flag.name);
      }
    }
    throw InputError("unknown flag {}; the nearest is '--{}'", Quoted("--" + name),
                     names.empty() ? "help" : Nearest(name, names));
  }

  // Takes the flag that `words` begin with, and returns the words after its value.
  std::span<const std::string> TakeFlag(std::span<const std::string> words, int depth) {
    const std::string& word = words[0];
    words = words.subspan(1);
    const std::size_t begin = word.starts_with("--") ? 2 : 1;
    const std::size_t equals = word.find('=');
    const Command::Flag& flag = Find(word.substr(begin, equals - begin));
    std::string value = "true";
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (*flag.value != '\0') {
      if (words.empty() || words[0].starts_with("--")) {
        throw InputError("--{} needs a value: {}", flag.name, flag.value);
      }
      value = words[0];
      words = words.subspan(1);
    }
    if (std::string_view(flag.name) == kFlagFile.name) {
      TakeFile(value, depth + 1);
    } else {
      TakeValue(flag, value);
    }
    return words;
  }

  void TakeValue(const Command::Flag& flag, const std::string& value) {
    const gflags::FlagSaver undo_the_trial;
    if (gflags::SetCommandLineOption(flag.name, value.c_str()).empty()) {
      throw InputError("{} is not a valid value of --{}", Quoted(value), flag.name);
    }
    screened_.push_back(fmt::format("--{}={}", flag.name, value));
  }

  void TakeFile(const std::string& file, int depth) {
    if (depth > kMaxFlagFileDepth) {
      throw InputError("flag files nest more than {} deep; does one name itself?",
                       kMaxFlagFileDepth);
    }
    std::string text = ReadTextFile(file, 1);
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);  // a byte order mark
    if (text.find('\0') != std::string::npos) throw InputError("{}: save this as UTF-8 text", file);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    int number = 0;
    for (const std::string& line : Split(text, '\n')) {
      ++number;
      const std::vector<std::string> words = WordsOfFlagLine(line);
      if (words.empty()) continue;
      try {
        if (!words[0].starts_with('-') || !TakeFlag(words, depth).empty()) {
          throw InputError("expected one --flag or --flag=value, not {}", Quoted(Join(words, " ")));
        }
      } catch (const InputError& error) {
        throw InputError("{}:{}: {}", file, number, error.what());
      }
    }
  }

  std::vector<Command::Flag> flags_;
  std::size_t own_flag_count_;  // these come first
  std::vector<std::string> screened_;
};

// Sets the flags, and returns the other words in their order.
std::vector<std::string> ParseWithGflags(std::vector<std::string> words) {
  words.insert(words.begin(), "marvio");
  std::vector<char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  int argc = static_cast<int>(pointers.size());
  char** argv = pointers.data();
  gflags::ParseCommandLineNonHelpFlags(&argc, &argv, /*remove_flags=*/true);
  return {argv + 1, argv + argc};
}

}  // namespace

std::vector<Command::Flag> AcceptedFlags(const Command& command) {
  std::vector<Command::Flag> flags = command.flags;
  flags.push_back(kFlagFile);
  flags.insert(flags.end(), kLoggingFlags.begin(), kLoggingFlags.end());
  return flags;
}

Arguments ParseCommandLine(const Command& command, std::span<const std::string> words) {
  const auto dashes = std::ranges::find(words, "--");
  Arguments arguments;
  for (std::string& word : ParseWithGflags(FlagScreen(command).Screen({words.begin(), dashes}))) {
    (IsAssignment(word) ? arguments.assignments : arguments.operands).push_back(std::move(word));
  }
  if (dashes != words.end()) {
    arguments.operands.insert(arguments.operands.end(), dashes + 1, words.end());
  }
  return arguments;
}

std::vector<std::string> GivenLoggingFlags() {
  std::vector<std::string> words;
  for (const Command::Flag& flag : kLoggingFlags) {
    const gflags::CommandLineFlagInfo info = gflags::GetCommandLineFlagInfoOrDie(flag.name);
    if (!info.is_default) words.push_back(fmt::format("--{}={}", flag.name, info.current_value));
  }
  return words;
}

}  // namespace marvio
