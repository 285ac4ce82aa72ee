#pragma once

#include <array>
#include <csignal>

namespace marvio {

// While one exists, Ctrl-C and the like ask the program to stop, and do not end it.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  [[nodiscard]] static bool Requested();

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};

  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace marvio
