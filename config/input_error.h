#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace marvio {

// A fault in what the user gave. Its message is one line that names the place and the cause.
class InputError : public std::invalid_argument {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::invalid_argument(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace marvio
