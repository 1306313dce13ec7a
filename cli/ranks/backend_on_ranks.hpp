#pragma once

// What the commands do on a space over all ranks.

#include <refrain/mpi.hpp>

#include "../backend_on.hpp"
#include "world.hpp"

namespace refrain::cli {

template <class Space>
struct Setup<Mpi<Space>> {
  static Availability available() {
    if constexpr (requires { Space::detail_claim_device(0); })
      Space::detail_claim_device(world().node.rank);
    return Space::available();
  }

  static Mpi<Space> space(std::string_view lowering) {
    if (lowering != "automatic")
      throw Error("--lowering " + std::string(lowering) +
                  " keeps the loop on one GPU, but over several ranks the host drives it");
    const std::string_view name = Space::name();
    world().ranks.require_same("--backend", "backends", name);
    return Mpi<Space>(MPI_COMM_WORLD);
  }

  static ColumnList& b(System& system) { return system.part.b; }
  static ColumnList& x(System& system) { return system.part.x; }

  /// The rows as given are freed.
  static DistributedMatrix<double, typename Space::Memory> matrix(const Mpi<Space>& space,
                                                                  System& system) {
    Part& part = system.part;
    return {space, std::exchange(part.offsets, {}), std::exchange(part.columns, {}),
            std::exchange(part.values, {})};
  }

  /// It is defined beside the CUDA backends.
  static auto cusparse_matrix(const Mpi<Space>& space, System& system);
};

}  // namespace refrain::cli
