#include "marvio/config/option_table.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {

template <class T>
void OptionTable::AddNumber(const char* name, T& value, double min, double max,
                            std::string_view unit, const char* help) {
  const auto set = [&value, min, max](std::string_view text) {
    const auto number = ParseNumber<double>(text);
    if (!number || !(*number >= min && *number <= max)) return false;
    if (std::is_integral_v<T> && *number != std::round(*number)) return false;
    value = static_cast<T>(*number);
    return true;
  };
  options_.push_back(
      {prefix_ + name,
       fmt::format("a {}number from {} to {}{}{}", std::is_integral_v<T> ? "whole " : "", min, max,
                   unit.empty() ? "" : " ", unit),
       help, [&value] { return fmt::format("{}", value); }, set});
}

void OptionTable::Number(const char* name, int& value, double min, double max, const char* unit,
                         const char* help) {
  AddNumber(name, value, min, max, unit, help);
}

void OptionTable::Number(const char* name, double& value, double min, double max, const char* unit,
                         const char* help) {
  AddNumber(name, value, min, max, unit, help);
}

void OptionTable::Flag(const char* name, bool& value, const char* help) {
  const auto set = [&value](std::string_view text) {
    const std::string word = Lowercase(text);
    const bool yes = word == "true" || word == "yes" || word == "on" || word == "1";
    const bool no = word == "false" || word == "no" || word == "off" || word == "0";
    if (yes || no) value = yes;
    return yes || no;
  };
  options_.push_back(
      {prefix_ + name, "true or false", help, [&value] { return fmt::format("{}", value); }, set});
}

void OptionTable::Text(const char* name, std::string& value, const char* accepts,
                       const char* help) {
  const auto set = [&value](std::string_view text) {
    value = text;
    return true;
  };
  options_.push_back({prefix_ + name, accepts, help, [&value] { return YamlString(value); }, set});
}

void OptionTable::AddChoice(const char* name, const std::vector<std::string>& names,
                            const char* help, const std::function<std::size_t()>& get,
                            const std::function<void(std::size_t)>& set) {
  const auto set_by_name = [names, set](std::string_view text) {
    const auto chosen = std::find(names.begin(), names.end(), Lowercase(text));
    if (chosen != names.end()) set(chosen - names.begin());
    return chosen != names.end();
  };
  options_.push_back({prefix_ + name, "one of " + Join(names, ", "), help,
                      [names, get] { return names.at(get()); }, set_by_name});
}

const OptionTable::Option* OptionTable::Find(std::string_view key) const {
  const auto option = std::find_if(options_.begin(), options_.end(),
                                   [&](const Option& each) { return each.key == key; });
  return option == options_.end() ? nullptr : &*option;
}

bool OptionTable::IsGroup(const std::string& key) const {
  return std::any_of(options_.begin(), options_.end(),
                     [&](const Option& option) { return option.key.starts_with(key + "."); });
}

std::string OptionTable::NearestKey(std::string_view key) const {
  // A right name in the wrong group is nearer than any misspelling.
  const std::string suffix = fmt::format(".{}", key.substr(key.rfind('.') + 1));
  std::vector<std::string> all;
  std::vector<std::string> same_name;
  for (const Option& option : options_) {
    all.push_back(option.key);
    if (("." + option.key).ends_with(suffix)) same_name.push_back(option.key);
  }
  return Nearest(key, same_name.empty() ? all : same_name);
}

void OptionTable::Set(std::string_view key, std::string_view value) const {
  const Option* option = Find(key);
  if (option == nullptr) {
    throw InputError("unknown option {}; the nearest is '{}'", Quoted(key), NearestKey(key));
  }
  if (!option->set(value)) {
    throw InputError("{} must be {}, not {}", key, option->accepts, Quoted(value));
  }
}

void OptionTable::Assign(std::string_view assignment) const {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("expected key.path=value, not {}", Quoted(assignment));
  }
  Set(assignment.substr(0, equals), assignment.substr(equals + 1));
}

void OptionTable::Apply(const YamlNode& map) const {
  if (map.kind != YamlNode::Kind::kMap && map.kind != YamlNode::Kind::kEmpty) {
    map.Fail("expected lines of 'key: value', with a space after the colon");
  }
  std::vector<std::string> seen;
  for (const YamlNode& entry : map.children) Apply(entry, entry.key, seen);
}

void OptionTable::Apply(const YamlNode& entry, const std::string& key,
                        std::vector<std::string>& seen) const {
  if (entry.kind == YamlNode::Kind::kMap && !entry.children.empty() && Find(key) == nullptr) {
    for (const YamlNode& child : entry.children) Apply(child, key + "." + child.key, seen);
    return;
  }
  if (IsGroup(key)) {
    if (entry.kind == YamlNode::Kind::kScalar || !entry.children.empty()) {
      entry.Fail("expected indented lines of 'key: value', with a space after the colon");
    }
    return;
  }
  if (std::find(seen.begin(), seen.end(), key) != seen.end()) entry.Fail("given twice");
  seen.push_back(key);
  const std::string value = Find(key) != nullptr ? entry.Text() : "";
  try {
    Set(key, value);
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", entry.file->string(), entry.line, error.what());
  }
}

std::string OptionTable::ToYaml(bool with_help) const {
  std::string yaml;
  std::vector<std::string> open_groups;
  for (const Option& option : options_) {
    std::vector<std::string> groups = Split(option.key, '.');
    const std::string name = groups.back();
    groups.pop_back();
    std::size_t depth =
        std::mismatch(groups.begin(), groups.end(), open_groups.begin(), open_groups.end()).first -
        groups.begin();
    if (with_help && depth == 0 && !yaml.empty()) yaml += '\n';
    for (; depth < groups.size(); ++depth) {
      yaml += fmt::format("{:{}}{}:\n", "", 2 * depth, groups[depth]);
    }
    const std::string indent(2 * depth, ' ');
    if (with_help) yaml += fmt::format("{}# {}\n", indent, option.help);
    yaml += fmt::format("{}{}: {}", indent, name, option.get());
    yaml += with_help ? fmt::format("  # {}\n", option.accepts) : "\n";
    open_groups = groups;
  }
  return yaml;
}

}  // namespace marvio
