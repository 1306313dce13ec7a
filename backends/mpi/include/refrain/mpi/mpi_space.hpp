#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/space.hpp>
#include <refrain/mpi/exchange.hpp>
#include <refrain/mpi/lowering.hpp>
#include <refrain/mpi/transport.hpp>

namespace refrain {

/// The execution space that joins a `Space` on each rank of an MPI communicator into one.
///
/// Each rank gives a pattern its own indices, perhaps none. Reductions and scans run over all
/// ranks, joined in rank order, so that every rank gets the same bits. The host drives all loops.
///
/// Construction, reductions, scans, `run` and the algorithms are collective: every rank makes the
/// same calls in the same order. If one throws on any rank, it throws an Error on all. A collective
/// call also throws once a rank has destroyed its space or finished MPI.
template <ExecutionSpace Space>
class Mpi {
  static_assert(!detail::Distributed<Space>, "Mpi wraps a space of one process");

 public:
  /// The kind of memory in which this space's Views live.
  using Memory = typename Space::Memory;
  /// The team handle that a kernel body over `Teams` receives, like Kokkos's `member_type`.
  using Team = typename Space::Team;

  /// Makes a space over `communicator` in which this rank works on `local`, and shares its queue.
  /// The caller starts and finishes MPI; the communicator is duplicated, so the caller may free it.
  Mpi(MPI_Comm communicator, const Space& local)
      : ranks_(std::make_shared<detail::mpi::Ranks>(communicator)), local_(local) {}

  /// Makes a space over `communicator` whose ranks divide each node between them. Each takes the
  /// next GPU in turn, which becomes the thread's current device, or an even part of the cores
  /// unless OpenMP's environment variables are set.
  explicit Mpi(MPI_Comm communicator)
      : ranks_(std::make_shared<detail::mpi::Ranks>(communicator)), local_(collectively([&] {
          return detail::mpi::space_within<Space>(detail::mpi::share_node(communicator));
        })) {}

  /// The backend's name, for reports and error messages.
  static constexpr std::string_view name() { return "mpi"; }
  /// Reports whether the backend can run on this machine, with the device or the reason why not.
  static Availability available() {
    const Availability mpi = detail::mpi::probe();
    return mpi ? Space::available() : mpi;
  }

  /// This rank's space alone, for reductions and programs that the others take no part in.
  const Space& local() const { return local_; }
  /// This process's rank in the communicator.
  int rank() const { return ranks_->rank(); }
  /// The number of ranks in the communicator.
  int size() const { return ranks_->size(); }

  /// This rank's part of an even split of `count` indices.
  Range share(Index count) const {
    const auto [first, own] = ranks_->share(count);
    return {first, first + own};
  }

  /// Calls `work()` on every rank and returns its result. If that throws on any rank, every rank
  /// throws an Error with the cause, and none is left waiting in a collective call on this space
  /// within it.
  template <std::invocable Work>
  std::invoke_result_t<const Work&> collectively(const Work& work) const {
    using Result = std::invoke_result_t<const Work&>;
    if constexpr (std::is_void_v<Result>) {
      ranks_->collectively(work);
    } else {
      std::optional<Result> result;
      ranks_->collectively([&] { result.emplace(work()); });
      return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): or it has thrown
    }
  }

  /// Waits for this rank's queued work. Throws while recording.
  void fence() const { local_.fence(); }

  /// Backend interface: the queue that orders this space's work and owns its memory.
  detail::Queue& queue() const { return local_.queue(); }
  /// Backend interface: how many threads the space runs at once.
  detail::Capacity capacity() const { return detail::capacity_of(local_); }
  /// The collective operations that core and the algorithms use.
  detail::mpi::Ranks& detail_ranks() const { return *ranks_; }
  /// The same, for an object that may outlive the space.
  const std::shared_ptr<detail::mpi::Ranks>& detail_shared_ranks() const { return ranks_; }

  /// Runs the checks that open a collective call. A call that is being recorded does not
  /// communicate, so its checks need an all-gather of their own.
  template <class Checks>
  std::invoke_result_t<const Checks&> detail_before_collective(const Checks& checks) const {
    if (detail::Recorder::current() != nullptr) return collectively(checks);
    try {
      return checks();
    } catch (...) {
      ranks_->collectively([] { throw; });
      throw;
    }
  }

  /// The exchange by which a swarm's ranks pass on their best positions.
  template <class T>
  detail::mpi::RingExchange detail_ring_exchange(Index count, const View<T*, Memory>& sent,
                                                 const View<T*, Memory>& received) const {
    return {ranks_, count, {queue(), sent}, {queue(), received}};
  }

  /// Backend interface: runs a `parallel_for`.
  template <class D, class Body, class... Extra>
  void launch_for(std::string_view label, const D& domain, const Body& body,
                  const Extra&... extra) const {
    ranks_->attempt([&, this] { local_.launch_for(label, domain, body, extra...); });
  }

  /// Backend interface: runs a `parallel_reduce`.
  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view label, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    const auto own_total = [&, this] {
      return detail::reduce_to_host(local_, label, domain, reducer, body, extra...);
    };
    put(result, ranks_->reduce(reducer, own_total, size()));
  }

  /// Backend interface: runs a `parallel_scan`.
  template <class D, class R, class Body>
  void launch_scan(std::string_view label, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    const auto all = detail::mpi::scan_over_ranks(local_, *ranks_, label, domain, reducer, body);
    if (total != nullptr) put(total, all);
  }

  /// Backend interface: runs a program for `run`.
  template <class State, class Program>
  void launch_program(State* state, const Program& program) const {
    collectively([&, this] {
      detail::mpi::drive(detail::HostRunner<Space, State>{local_, state}, *ranks_, program);
    });
  }

  /// Backend interface: says how `run` would lower a program.
  template <class State, class Program>
  Plan plan_program(State*, const Program&) const {
    return {"host", "the host walks the steps, and joins each reduction over " +
                        std::to_string(size()) + (size() == 1 ? " rank" : " ranks")};
  }

 private:
  template <class T>
  void put(T* place, const T& value) const {
    ranks_->attempt([&, this] { queue().fill(place, &value, sizeof value, 1); });
  }

  std::shared_ptr<detail::mpi::Ranks> ranks_;
  Space local_;
};

}  // namespace refrain
