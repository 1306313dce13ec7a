#pragma once

#include <set>

#include "program_shapes.hpp"

namespace test {

/// A host space with the optional members for graphs, so that core's side of them is tested without
/// a GPU. Its "graphs" are replayed.
class Deferring : public rf::OpenMP {
 public:
  using OpenMP::OpenMP;

  static rf::detail::Compile compiler() {
    return [](std::string_view, std::span<const rf::detail::Operation> operations) {
      return [operations] { rf::detail::replay(operations); };
    };
  }

  static std::unique_ptr<rf::detail::GraphCache> graph_cache() { return std::make_unique<Cache>(); }

 private:
  struct Cache final : rf::detail::GraphCache {
    std::set<std::string> seen;

    Outcome submit(std::span<const rf::detail::Operation> operations) override {
      std::string kinds;
      for (const rf::detail::Operation& operation : operations) kinds += operation.kind;
      rf::detail::replay(operations);
      return seen.insert(kinds).second ? Outcome::built : Outcome::refreshed;
    }
  };
};

template <class Space>
concept HasGraphs = requires(const Space space) { space.graph_cache(); };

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

TYPE_TO_STRING(test::Deferring);
#define GRAPH_SPACES ALL_SPACES, test::Deferring
