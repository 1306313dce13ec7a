#pragma once

// What refrain_tests adds to the lists of spaces.

#include <doctest/doctest.h>

#include <set>

#include <refrain/refrain.hpp>

namespace rf = refrain;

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

}  // namespace test

TYPE_TO_STRING(test::Deferring);
#define GRAPH_SPACES ALL_SPACES, test::Deferring
#define CUDA_SPACES rf::Cuda, rf::CudaGraph
