#pragma once

#include <refrain/mpi/ranks.hpp>
#include <refrain/mpi/transport.hpp>

namespace refrain::cli {

/// All the ranks. A command runs in one of their scopes, so whatever a rank throws reaches the
/// others at their next all-gather. Messages therefore pass only right after one.
struct World {
  detail::mpi::Ranks ranks{MPI_COMM_WORLD};
  detail::mpi::NodeShare node = detail::mpi::share_node(MPI_COMM_WORLD);

  void all_gather() {
    ranks.collectively([] {});
  }
};

World& world();

}  // namespace refrain::cli
