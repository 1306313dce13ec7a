#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <refrain/core/base/detail/per_process.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/mpi/transport.hpp>

namespace refrain::detail::mpi {

/// One round of Bruck's all-gather. A rank keeps the statuses in the order of their ranks, starting
/// from its own. It sends the first `count`, and receives as many after the first `known`.
struct Round {
  int known, count, to, from;
};

/// The duplicated communicator, which outlives its Transport until the other ranks have received
/// the news that this one has left.
struct Channel {
  static constexpr int gather_tag = 1;

  /// It stays valid until `close`.
  static Channel* open(MPI_Comm communicator);
  /// Announces this rank's departure without waiting. MPI_Finalize does it for one that is still
  /// open, and waits.
  void close() noexcept;

  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0, size = 0;
  std::vector<Round> rounds;
  /// This rank's status at the all-gather that it will not come to, or nothing if there will be
  /// none.
  std::vector<std::byte> departure;

  bool closed = false;
  std::vector<std::byte> sent, received;
  std::vector<MPI_Request> requests;
};

struct Channels {
  std::mutex mutex;
  std::list<Channel> all;
  bool hooked = false;
};

namespace {

/// Takes part in one more all-gather, all rounds at once, with the departure status in every entry.
void announce_departure(Channel& channel) {
  const std::size_t bytes = channel.departure.size();
  if (bytes == 0) return;
  for (int r = 0; r < channel.size; ++r)
    channel.sent.insert(channel.sent.end(), channel.departure.begin(), channel.departure.end());
  channel.received.resize(channel.sent.size());
  channel.departure.clear();
  for (const Round& round : channel.rounds) {
    const int count = round.count * static_cast<int>(bytes);
    MPI_Irecv(&channel.received[round.known * bytes], count, MPI_BYTE, round.from,
              Channel::gather_tag, channel.communicator, &channel.requests.emplace_back());
    MPI_Isend(channel.sent.data(), count, MPI_BYTE, round.to, Channel::gather_tag,
              channel.communicator, &channel.requests.emplace_back());
  }
}

bool free_if_complete(Channel& channel) {
  int complete = 0;
  if (channel.closed && channel.departure.empty())
    MPI_Testall(static_cast<int>(channel.requests.size()), channel.requests.data(), &complete,
                MPI_STATUSES_IGNORE);
  if (complete != 0) MPI_Comm_free(&channel.communicator);
  return complete != 0;
}

/// MPI_Finalize calls this first, as it deletes the attributes of MPI_COMM_SELF.
int before_finalize(MPI_Comm, int, void*, void*) {
  auto& channels = the<Channels>();
  const std::lock_guard lock(channels.mutex);
  for (Channel& channel : channels.all) announce_departure(channel);
  for (Channel& channel : channels.all)
    MPI_Waitall(static_cast<int>(channel.requests.size()), channel.requests.data(),
                MPI_STATUSES_IGNORE);
  channels.all.remove_if([](Channel& channel) { return free_if_complete(channel); });
  return MPI_SUCCESS;
}

}  // namespace

Channel* Channel::open(MPI_Comm communicator) {
  Channel channel;
  check(MPI_Comm_dup(communicator, &channel.communicator), "duplicating the communicator");
  MPI_Comm_set_errhandler(channel.communicator, MPI_ERRORS_RETURN);
  MPI_Comm_rank(channel.communicator, &channel.rank);
  MPI_Comm_size(channel.communicator, &channel.size);
  for (int known = 1, size = channel.size; known < size; known *= 2)
    channel.rounds.push_back({known, std::min(known, size - known),
                              (channel.rank + size - known) % size, (channel.rank + known) % size});

  auto& channels = the<Channels>();
  const std::lock_guard lock(channels.mutex);
  if (int key = 0; !std::exchange(channels.hooked, true)) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_finalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  }
  return &channels.all.emplace_back(std::move(channel));
}

// A space may outlive MPI, as one that is a local of main does.
void Channel::close() noexcept {
  auto& channels = the<Channels>();
  const std::lock_guard lock(channels.mutex);
  closed = true;
  if (!probe()) return;
  announce_departure(*this);
  channels.all.remove_if([](Channel& channel) { return free_if_complete(channel); });
}

namespace {

constexpr const char* not_main_thread =
    "only the thread that started MPI may use it; ask MPI_Init_thread for MPI_THREAD_MULTIPLE";

/// Calls `move(data, count)` for each piece of the bytes, since MPI counts in `int`.
template <class Byte, class Move>
void in_pieces(std::span<Byte> bytes, const Move& move) {
  constexpr std::size_t most = std::size_t{1} << 30;
  for (std::size_t done = 0; done < bytes.size(); done += most)
    move(bytes.data() + done, static_cast<int>(std::min(most, bytes.size() - done)));
}

std::atomic<int> threads_gathering = 0;

/// Counts this thread as at an all-gather while the result lives, and throws if MPI was not started
/// for that.
auto enter_collective(int thread_level) {
  int main_thread = 1;
  if (thread_level < MPI_THREAD_SERIALIZED) MPI_Is_thread_main(&main_thread);
  if (main_thread == 0) fail("Mpi", {}, not_main_thread);
  const bool counted = thread_level == MPI_THREAD_SERIALIZED;
  if (counted && threads_gathering++ > 0) {
    --threads_gathering;
    fail("Mpi", {}, "two threads are using it at once, which needs MPI_THREAD_MULTIPLE");
  }
  return Finally([counted] {
    if (counted) --threads_gathering;
  });
}

}  // namespace

Availability probe() {
  int started = 0, finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started == 0) return {false, "MPI has not started; call MPI_Init first"};
  if (finished != 0) return {false, "MPI has finished; call MPI_Finalize last"};
  int level = 0, main_thread = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&main_thread);
  if (main_thread == 0 && level < MPI_THREAD_SERIALIZED) return {false, not_main_thread};
  return {true, "MPI has started"};
}

void check(int status, std::string_view doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail("Mpi", {}, doing, " failed: ", std::string(text.data(), length));
}

Transport::Transport(MPI_Comm communicator) {
  if (const Availability mpi = probe(); !mpi) fail("Mpi", {}, mpi.reason);
  if (communicator == MPI_COMM_NULL) fail("Mpi", {}, "the communicator is MPI_COMM_NULL");
  int between_groups = 0;
  check(MPI_Comm_test_inter(communicator, &between_groups), "examining the communicator");
  if (between_groups != 0) fail("Mpi", {}, "it needs an intracommunicator");
  channel_ = Channel::open(communicator);
  communicator_ = channel_->communicator;
  rank_ = channel_->rank;
  size_ = channel_->size;
  MPI_Query_thread(&thread_level_);
}

Transport::~Transport() { channel_->close(); }

bool Transport::matches(const Transport& other) const {
  int likeness = MPI_UNEQUAL;
  check(MPI_Comm_compare(communicator_, other.communicator_, &likeness), "comparing communicators");
  return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
}

// It is not MPI_Allgather, as a rank that leaves could take part in that only by waiting.
void Transport::all_gather(const void* mine, std::size_t bytes, void* all) {
  int finished = 0;
  MPI_Finalized(&finished);
  if (finished != 0) fail("Mpi", {}, probe().reason);
  const auto in_collective = enter_collective(thread_level_);
  statuses_.resize(bytes * size_);
  std::memcpy(statuses_.data(), mine, bytes);
  for (const Round& round : channel_->rounds) {
    const int count = round.count * static_cast<int>(bytes);
    check(MPI_Sendrecv(statuses_.data(), count, MPI_BYTE, round.to, Channel::gather_tag,
                       &statuses_[round.known * bytes], count, MPI_BYTE, round.from,
                       Channel::gather_tag, communicator_, MPI_STATUS_IGNORE),
          "a gather");
  }
  const auto rank_0 =
      statuses_.begin() + static_cast<std::ptrdiff_t>((size_ - rank_) % size_ * bytes);
  std::rotate_copy(statuses_.begin(), rank_0, statuses_.end(), static_cast<std::byte*>(all));
}

void Transport::set_departure(std::span<const std::byte> status) {
  channel_->departure.assign(status.begin(), status.end());
}

void Transport::gather(const void* mine, std::size_t bytes, void* all) const {
  const int count = static_cast<int>(bytes);
  check(MPI_Allgather(mine, count, MPI_BYTE, all, count, MPI_BYTE, communicator_), "a gather");
}

void Transport::broadcast(std::span<std::byte> bytes, int root) const {
  in_pieces(bytes, [&](std::byte* data, int count) {
    check(MPI_Bcast(data, count, MPI_BYTE, root, communicator_), "a broadcast");
  });
}

std::vector<Index> Transport::all_to_all(const std::vector<Index>& for_each_rank) const {
  std::vector<Index> from_each_rank(for_each_rank.size());
  check(MPI_Alltoall(for_each_rank.data(), 1, MPI_INT64_T, from_each_rank.data(), 1, MPI_INT64_T,
                     communicator_),
        "an all-to-all");
  return from_each_rank;
}

void Transport::send(std::span<const std::byte> bytes, int to) {
  in_pieces(bytes, [&](const std::byte* data, int count) {
    check(MPI_Isend(data, count, MPI_BYTE, to, 0, communicator_, &requests_.emplace_back()),
          "a send");
  });
}

void Transport::receive(std::span<std::byte> bytes, int from) {
  in_pieces(bytes, [&](std::byte* data, int count) {
    check(MPI_Irecv(data, count, MPI_BYTE, from, 0, communicator_, &requests_.emplace_back()),
          "a receive");
  });
}

void Transport::progress() {
  int done = 0;
  check(
      MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE),
      "a transfer");
}

void Transport::complete() {
  const int status =
      MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
  check(status, "a transfer");
}

NodeShare share_node(MPI_Comm communicator) {
  MPI_Comm split = MPI_COMM_NULL;
  check(MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &split),
        "finding the ranks on this machine");
  const Transport node(split);
  MPI_Comm_free(&split);

  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<cpu_set_t> all(node.size());
  node.gather(&mine, sizeof mine, all.data());
  const auto rivals = std::ranges::count_if(all, [&](cpu_set_t its) {
    CPU_AND(&its, &its, &mine);
    return CPU_COUNT(&its) > 0;
  });
  const int threads = std::max(1, CPU_COUNT(&mine) / std::max(1, static_cast<int>(rivals)));
  // With any of these but the first, OpenMP has already narrowed this thread's cores to one place.
  const bool arranged = std::ranges::any_of(
      std::array{"OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY"},
      [](const char* name) { return std::getenv(name) != nullptr; });
  return {node.rank(), node.size(), arranged ? 0 : threads};
}

}  // namespace refrain::detail::mpi
