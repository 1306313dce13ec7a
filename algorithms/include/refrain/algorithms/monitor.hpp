#pragma once

#include <functional>

#include <refrain/core/portability.hpp>

namespace refrain {

/// Watches a run, and may cancel it. The run goes in slices of `every` iterations, with a wait
/// after each, and gives the same bits as without a monitor.
template <class Progress>
struct Monitor {
  /// `keep_going` may change it for the next slice.
  Index every = 100;
  /// Called on the caller's thread between slices. Returning false cancels the run.
  std::function<bool(const Progress&)> keep_going = nullptr;
};

}  // namespace refrain
