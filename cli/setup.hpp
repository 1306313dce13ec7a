#pragma once

#include <utility>

#include <refrain/refrain.hpp>

#include "backends.hpp"

namespace refrain::cli {

/// How a command gets a space, and a System's matrix and vectors onto it.
template <class Space>
struct Setup {
  static Availability available() { return Space::available(); }

  static Space space([[maybe_unused]] std::string_view lowering) {
#ifdef REFRAIN_HAS_CUDA
    if constexpr (std::same_as<Space, CudaGraph>)
      if (lowering != "automatic")
        return CudaGraph({.lowering = lowering == "graph" ? Lowering::graph : Lowering::fused});
#endif
    return Space{};
  }

  static ColumnList& b(System& system) { return system.b; }
  static ColumnList& x(System& system) { return system.x; }

  static SparseMatrix<double, typename Space::Memory> matrix(const Space& space, System& system) {
    return {space, system.a};
  }

#ifdef REFRAIN_HAS_CUDA
  /// The operator, and its entries for a preconditioner to read.
  static auto cusparse_matrix(const Space& space, System& system) {
    const auto entries = to_csr_view(space, system.a);
    return std::pair(CusparseOperator(space, entries), entries);
  }
#endif
};

}  // namespace refrain::cli
