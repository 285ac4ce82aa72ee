#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "marvio/config/yaml/yaml_node.h"

namespace marvio {

// The members of an options struct by dotted key, as text. This is the visitor that Describe()
// takes (see estimator/options.h). The struct must outlive the table.
class OptionTable {
 public:
  template <class Options>
  explicit OptionTable(Options& options) {
    options.Describe(*this);
  }

  // These throw InputError for an unknown key, and for a value of the wrong type or range.
  void Set(std::string_view key, std::string_view value) const;
  void Assign(std::string_view assignment) const;  // "key.path=value"
  void Apply(const YamlNode& map) const;

  // Every option, as YAML that reads back to the same bits.
  [[nodiscard]] std::string ToYaml(bool with_help) const;

  void Number(const char* name, int& value, double min, double max, const char* unit,
              const char* help);
  void Number(const char* name, double& value, double min, double max, const char* unit,
              const char* help);
  void Flag(const char* name, bool& value, const char* help);
  void Text(const char* name, std::string& value, const char* accepts, const char* help);

  template <class Enum>
  void Choice(const char* name, Enum& value, const std::vector<std::string>& names,
              const char* help) {
    AddChoice(
        name, names, help, [&value] { return static_cast<std::size_t>(value); },
        [&value](std::size_t index) { value = static_cast<Enum>(index); });
  }

  template <class Options>
  void Group(const char* name, Options& options) {
    const std::size_t length = prefix_.size();
    prefix_.append(name).push_back('.');
    options.Describe(*this);
    prefix_.resize(length);
  }

 private:
  struct Option {
    std::string key;
    std::string accepts;  // "a number from 1 to 30 m/s^2"
    std::string help;
    std::function<std::string()> get;
    std::function<bool(std::string_view)> set;  // false for a value that it does not accept
  };

  template <class T>
  void AddNumber(const char* name, T& value, double min, double max, std::string_view unit,
                 const char* help);
  void AddChoice(const char* name, const std::vector<std::string>& names, const char* help,
                 const std::function<std::size_t()>& get,
                 const std::function<void(std::size_t)>& set);
  void Apply(const YamlNode& entry, const std::string& key, std::vector<std::string>& seen) const;
  [[nodiscard]] const Option* Find(std::string_view key) const;
  [[nodiscard]] bool IsGroup(const std::string& key) const;
  [[nodiscard]] std::string NearestKey(std::string_view key) const;

  std::string prefix_;
  std::vector<Option> options_;
};

}  // namespace marvio
