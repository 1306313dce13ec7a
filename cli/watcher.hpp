#pragma once

#include <string>
#include <utility>
#include <vector>

#include <refrain/core/program/monitor.hpp>

#include "clock.hpp"
#include "stop_signals.hpp"

namespace refrain::cli {

/// The monitor of a run. It shows a progress line if standard error is a terminal, and from
/// `attach` on, Ctrl-C, SIGTERM and SIGHUP cancel the run instead of ending the program.
class Watcher {
 public:
  /// `quantity` names the value shown. `work` is roughly the operations of an iteration. With
  /// `keeps_all` it looks after each iteration, and keeps the values.
  Watcher(std::string quantity, double work, bool keeps_all);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { clear_line(); }

  /// Sets up `monitor` to call `value_of(progress)` and then this watcher, for a run that comes
  /// after `done` iterations of others.
  template <class Progress, class ValueOf>
  void attach(Monitor<Progress>& monitor, ValueOf value_of, Index done = 0) {
    signals_.defer();
    monitor.every = slice_;
    monitor.keep_going = [this, &monitor, value_of, done](const Progress& progress) {
      const bool go_on = look(done + progress.iterations, value_of(progress));
      monitor.every = slice_;
      return go_on;
    };
  }

  /// The runs from now on are for this one of `count` columns.
  void begin_column(Index column, Index count);
  void clear_line();
  /// If kept, entry k is the value after k iterations.
  std::vector<double> take_values() { return std::exchange(values_, {}); }

 private:
  bool look(Index iterations, double value);

  std::string quantity_, column_;
  bool keeps_all_, on_terminal_;
  Index slice_, last_iterations_ = 0;
  Clock::time_point start_ = Clock::now(), last_look_ = start_, last_line_ = start_;
  std::size_t line_length_ = 0;
  std::vector<double> values_;
  StopSignals signals_;
};

}  // namespace refrain::cli
