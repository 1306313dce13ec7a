#pragma once

// What `auto` means: which methods are tried, in what order, and whose x is kept.

#include <optional>
#include <vector>

#include "backends.hpp"

namespace refrain::cli {

/// The rows must be sorted.
Structure structure_of(const HostMatrix& a);

/// What multigrid's set-up and a solve with it cost, roughly, in iterations of Jacobi CG.
Index cost_of_multigrid(const System& system, bool on_host);

/// Watches an attempt that may give way. At each multiple of its patience it extends the residual's
/// fall so far to the tolerance, and gives up if that would take longer than the same again.
class Patience {
 public:
  Patience(Index iterations, double rtol) : iterations_(iterations), rtol_(rtol) {}

  /// It must see the start, and each multiple: it shortens `slice` to end at the next.
  bool lasts(const SolveProgress& now, Index& slice);
  bool lost() const { return lost_; }

 private:
  Index iterations_;
  double rtol_, first_ = 1;
  bool lost_ = false;
};

/// A system on some space, whose x each attempt takes as its guess.
class Attempter {
 public:
  virtual ~Attempter() = default;

  /// Takes up the columns of b and x in order, and gives each x back to the System.
  virtual void begin_column(Index column) = 0;
  virtual void end_column() = 0;
  /// Makes the solver. Throws if it or its preconditioner cannot be made.
  virtual Plan prepare(const Attempt& attempt) = 0;
  /// Solves with it. `done` iterations have come before.
  virtual SolveResult solve(const SolveOptions& options, Index done, Patience& patience) = 0;
  /// Sets a copy of x aside, and brings it back.
  virtual void keep_x() = 0;
  virtual void restore_x() = 0;
  /// Makes x the first guess again.
  virtual void reset_x() = 0;
};

/// Solves each column as if it were alone, until the run is interrupted. Those that are then left,
/// and those that overflow, keep their guesses.
std::vector<Outcome> solve_columns(Attempter& attempter, Index count, const Method& method,
                                   const System& system, bool on_host, Watcher& watcher);

}  // namespace refrain::cli
