#pragma once

// Ctrl-C, SIGTERM and SIGHUP ask a run to stop, so that its result is still reported and written.

#include <array>
#include <csignal>

namespace refrain::cli {

/// Changes what those signals do, until it is destroyed.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// From now on they only set `received`, unless one comes again after two seconds.
  void defer() const;
  /// From now on they end the program.
  void obey() const;

  static bool received();

 private:
  void set(void (*handler)(int)) const;

  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, signals.size()> before_{};
};

}  // namespace refrain::cli
