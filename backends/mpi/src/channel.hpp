#pragma once

#include <cstddef>
#include <vector>

#include <refrain/mpi/transport.hpp>

namespace refrain::detail::mpi {

/// One round of Bruck's all-gather. A rank keeps the statuses in the order of their ranks, starting
/// from its own. It sends the first `count`, and receives as many after the first `known`.
struct Round {
  int known, count, to, from;
};

/// The duplicated communicator, which outlives its Transport until the other ranks have heard that
/// this one has left.
struct Channel {
  static constexpr int note_tag = 1;

  /// It stays valid until `close`.
  static Channel* open(MPI_Comm communicator);
  /// Says farewell without waiting. MPI_Finalize does it for one that is still open, and waits.
  void close() noexcept;

  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0, size = 0;
  std::vector<Round> rounds;
  /// This rank's status at the all-gather that it will not come to, or nothing if there will be
  /// none.
  std::vector<std::byte> farewell;

  bool closed = false;
  std::vector<std::byte> sent, heard;
  std::vector<MPI_Request> requests;
};

}  // namespace refrain::detail::mpi
