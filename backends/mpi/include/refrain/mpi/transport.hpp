#pragma once

#ifndef OMPI_SKIP_MPICXX  // the old C++ bindings do not compile cleanly
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <refrain/core/space.hpp>

namespace refrain::detail::mpi {

/// Whether MPI has started and not yet finished, and lets this thread call it.
Availability probe();

/// Throws if a call to MPI failed.
void check(int status, std::string_view doing);

struct Channel;

/// Moves bytes between ranks, on a duplicate of a communicator, so that no message of the caller's
/// can be mistaken for one of these.
class Transport : Immovable {
 public:
  explicit Transport(MPI_Comm communicator);
  ~Transport();

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Whether the other has the same processes in the same order.
  bool matches(const Transport& other) const;

  /// Leaves each rank's `bytes` in `all`, in rank order. If a rank has left, its entry holds its
  /// departure status instead, and so may others.
  void all_gather(const void* mine, std::size_t bytes, void* all);
  /// Sets the status that this rank contributes to the next `all_gather` if it leaves before that.
  /// Without one it leaves silently.
  void set_departure(std::span<const std::byte> status);
  /// `MPI_Allgather`, for when all ranks are known to take part.
  void gather(const void* mine, std::size_t bytes, void* all) const;
  void broadcast(std::span<std::byte> bytes, int root) const;
  /// `MPI_Alltoall`: sends entry r to rank r, and returns what each rank had for this one.
  std::vector<Index> all_to_all(const std::vector<Index>& for_each_rank) const;

  /// These start a transfer, whose memory must stay until `complete`. Those from one rank to
  /// another pair up in the order in which they start.
  void send(std::span<const std::byte> bytes, int to);
  void receive(std::span<std::byte> bytes, int from);
  /// Lets MPI move what it can, without waiting.
  void progress();
  /// Waits for every transfer.
  void complete();

 private:
  Channel* channel_ = nullptr;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 0;
  /// How many threads may call MPI, as MPI_Query_thread gives it.
  int thread_level_ = 0;
  std::vector<MPI_Request> requests_;
  std::vector<std::byte> statuses_;
};

// How the ranks on one node divide its GPUs and cores.

struct NodeShare {
  /// This rank's number among those on its machine, and how many they are.
  int rank, size;
  /// Its part of the cores that it may run on, or 0 if the environment arranges the threads.
  int threads;
};

/// Finds this rank's part of its node. It is collective.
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
