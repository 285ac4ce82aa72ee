#include "marvio/tools/process/interruption.h"

#include <atomic>

namespace marvio {
namespace {

std::atomic<bool> stop_requested = false;

}  // namespace

Interruption::Interruption() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    const bool under_nohup = kSignals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(kSignals[i], &action, nullptr);
  }
}

Interruption::~Interruption() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  stop_requested = false;
}

bool Interruption::Requested() { return stop_requested; }

}  // namespace marvio
