#pragma once

// What `auto` means: which methods are tried, in what order, and whose x is kept.

#include <optional>
#include <vector>

#include "backends.hpp"

namespace refrain::cli {

/// The rows must be sorted.
Structure structure_of(const HostMatrix& a);

/// The attempts that the flags allow, the most promising first.
std::vector<Attempt> attempts_for(const Method& method, const Structure& structure);

/// A system on some space, whose x each attempt takes as its guess.
class Attempter {
 public:
  virtual ~Attempter() = default;

  /// Makes the solver. Throws if it or its preconditioner cannot be made.
  virtual Plan prepare(const Attempt& attempt) = 0;
  /// Solves with it, and frees it. `done` iterations have come before.
  virtual SolveResult solve(const SolveOptions& options, Index done) = 0;
  /// Sets a copy of x aside, and brings it back.
  virtual void keep_x() = 0;
  virtual void restore_x() = 0;
  /// Makes x the first guess again.
  virtual void reset_x() = 0;
};

/// Makes attempts until one converges. It leaves the times for the caller to fill in.
Outcome make_attempts(Attempter& attempter, const Method& method, const Structure& structure);

}  // namespace refrain::cli
