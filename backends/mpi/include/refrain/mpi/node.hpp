#pragma once

// How the ranks on one machine share it out.

#include <refrain/mpi/transport.hpp>

namespace refrain::detail::mpi {

struct NodeShare {
  /// This rank's number among those on its machine, and how many they are.
  int rank, size;
  /// Its part of the cores that it may run on, or 0 if the environment arranges the threads.
  int threads;
};

/// It is collective.
NodeShare share_node(MPI_Comm communicator);

/// A space for one rank: on the next GPU in turn, or on its part of the cores.
template <class Space>
Space space_within([[maybe_unused]] const NodeShare& node) {
  if constexpr (requires { Space::detail_claim_device(node.rank); })
    return Space({.device = Space::detail_claim_device(node.rank)});
  else if constexpr (requires { &Space::Options::threads; })
    return Space({.threads = node.threads});
  else
    return Space{};
}

}  // namespace refrain::detail::mpi
