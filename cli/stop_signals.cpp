#include "stop_signals.hpp"

#include <atomic>
#include <ctime>

namespace refrain::cli {
namespace {

/// The second of the first signal, or -1.
std::atomic<std::time_t> stop_wanted = -1;

/// A signal that comes a second or two after the first ends the program. One that comes at once may
/// be the same, sent to the process and to its group.
void want_stop(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (stop_wanted < 0) stop_wanted = now.tv_sec;
  if (now.tv_sec - stop_wanted < 2) return;
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

StopSignals::StopSignals() {
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], nullptr, &before_[k]);
}

StopSignals::~StopSignals() {
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &before_[k], nullptr);
}

void StopSignals::defer() const { set(want_stop); }
void StopSignals::obey() const { set(SIG_DFL); }
bool StopSignals::received() { return stop_wanted >= 0; }

void StopSignals::set(void (*handler)(int)) const {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (std::size_t k = 0; k < signals.size(); ++k) {
    const bool under_nohup = signals[k] == SIGHUP && before_[k].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signals[k], &action, nullptr);
  }
}

}  // namespace refrain::cli
