#include "marvio/estimator/options.h"

#include <fmt/core.h>

#include <initializer_list>
#include <stdexcept>
#include <string>

namespace marvio {
namespace {

struct RangeCheck {
  std::string prefix;

  template <class T>
  void Number(const char* name, T value, double min, double max, const char* /*unit*/,
              const char* /*help*/) const {
    if (value >= min && value <= max) return;
    throw std::invalid_argument(
        fmt::format("{}{} is {}, outside {} to {}", prefix, name, value, min, max));
  }

  void Flag(const char* /*name*/, bool /*value*/, const char* /*help*/) const {}

  template <class Enum>
  void Choice(const char* name, Enum value, std::initializer_list<const char*> names,
              const char* help) const {
    Number(name, static_cast<int>(value), 0, static_cast<double>(names.size()) - 1, "", help);
  }

  template <class Options>
  void Group(const char* name, Options& options) const {
    RangeCheck check{prefix + name + "."};
    options.Describe(check);
  }
};

}  // namespace

void CheckOptions(const OdometryOptions& options) {
  RangeCheck check;
  OdometryOptions(options).Describe(check);
  if (options.window.adaptive && options.window.min_size > options.window.max_size) {
    throw std::invalid_argument("window.min_size is above window.max_size");
  }
}

}  // namespace marvio
