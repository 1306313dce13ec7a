#include "channel.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include <refrain/core/base/detail/per_process.hpp>

namespace refrain::detail::mpi {

struct Channels {
  std::mutex mutex;
  std::list<Channel> all;
  bool hooked = false;
};

namespace {

/// Takes part in one more all-gather, all rounds at once, with the farewell for every status.
void say_farewell(Channel& channel) {
  const std::size_t bytes = channel.farewell.size();
  if (bytes == 0) return;
  for (int r = 0; r < channel.size; ++r)
    channel.sent.insert(channel.sent.end(), channel.farewell.begin(), channel.farewell.end());
  channel.heard.resize(channel.sent.size());
  channel.farewell.clear();
  for (const Round& round : channel.rounds) {
    const int count = round.count * static_cast<int>(bytes);
    MPI_Irecv(&channel.heard[round.known * bytes], count, MPI_BYTE, round.from, Channel::note_tag,
              channel.communicator, &channel.requests.emplace_back());
    MPI_Isend(channel.sent.data(), count, MPI_BYTE, round.to, Channel::note_tag,
              channel.communicator, &channel.requests.emplace_back());
  }
}

bool free_if_heard(Channel& channel) {
  int heard = 0;
  if (channel.closed && channel.farewell.empty())
    MPI_Testall(static_cast<int>(channel.requests.size()), channel.requests.data(), &heard,
                MPI_STATUSES_IGNORE);
  if (heard != 0) MPI_Comm_free(&channel.communicator);
  return heard != 0;
}

/// MPI_Finalize calls this first, as it deletes the attributes of MPI_COMM_SELF.
int before_finalize(MPI_Comm, int, void*, void*) {
  auto& channels = the<Channels>();
  const std::lock_guard lock(channels.mutex);
  for (Channel& channel : channels.all) say_farewell(channel);
  for (Channel& channel : channels.all)
    MPI_Waitall(static_cast<int>(channel.requests.size()), channel.requests.data(),
                MPI_STATUSES_IGNORE);
  channels.all.remove_if([](Channel& channel) { return free_if_heard(channel); });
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
  say_farewell(*this);
  channels.all.remove_if([](Channel& channel) { return free_if_heard(channel); });
}

}  // namespace refrain::detail::mpi
