#pragma once

#include "program_shapes.hpp"

namespace test {

template <class Space>
concept HasGraphs = requires(const Space space) { space.graph_cache(); };

inline bool has_branches(const rf::Recording& recording) {
  return rf::to_dot(recording).find("concurrently") != std::string::npos;
}

/// y = y + a x
template <class Space>
struct Axpy {
  int a;
  Vector<Space, int> x, y;
  REFRAIN_FUNCTION void operator()(Index i) const { y(i) += a * x(i); }
};

template <class Space, class T = int>
struct AddUp {
  Vector<Space, T> x;
  REFRAIN_FUNCTION void operator()(Index i, T& sum) const { sum += x(i); }
};

struct Below {
  int limit;
  REFRAIN_FUNCTION bool operator()(int count) const { return count < limit; }
};

struct Increment {
  REFRAIN_FUNCTION void operator()(int& count) const { ++count; }
};

/// Two vectors, x all ones and y all zeros, and a kernel on them.
template <class Space>
struct Pair {
  explicit Pair(const Space& where, Index size = 3)
      : space(where), x(where, "x", size), y(where, "y", size) {
    rf::deep_copy(space, x, 1);
  }

  /// Queues y = y + a x.
  void add(int a) const { rf::parallel_for(space, "axpy", y.size(), Axpy<Space>{a, x, y}); }
  /// Waits, and gives the last entry of y.
  int value() const { return download(space, y).back(); }

  Space space;
  Vector<Space, int> x, y;
};

}  // namespace test

// Refrain's own tests add a space to these.
#ifndef GRAPH_SPACES
#define GRAPH_SPACES ALL_SPACES
#endif
