#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/kokkos/functors.hpp>
#include <refrain/kokkos/queue.hpp>
#include <refrain/kokkos/runtime.hpp>

namespace refrain {

/// The execution space that runs kernels on `Kokkos::DefaultExecutionSpace`, whichever device
/// Kokkos was built for.
///
/// The caller initializes and finalizes Kokkos. Recordings are replayed call by call, and programs
/// are driven from the host.
class KokkosSpace {
 public:
  /// The kind of memory in which this space's Views live.
  using Memory = KokkosMemory;
  /// The team handle that a kernel body over `Teams` receives, like Kokkos's `member_type`.
  using Team = detail::kokkos::Team;

  /// Settings for a space with a queue of its own.
  struct Options {
    /// The Kokkos execution space instance to queue on; by default Kokkos's own. If it is set, the
    /// space and all Views made on it must be destroyed before Kokkos is finalized.
    std::optional<::Kokkos::DefaultExecutionSpace> instance = std::nullopt;
  };

  /// Makes a space on the default queue, which every `KokkosSpace{}` shares. Throws unless Kokkos
  /// is initialized.
  KokkosSpace()
      : queue_(std::static_pointer_cast<detail::kokkos::InstanceQueue>(detail::default_queue(
            name(), []() -> std::shared_ptr<detail::Queue> { return make_queue({}); }))) {}
  /// Makes a space on a new queue. Throws unless Kokkos is initialized.
  explicit KokkosSpace(const Options& options) : queue_(make_queue(options.instance)) {}

  /// The backend's name, for reports and error messages.
  static constexpr std::string_view name() { return "kokkos"; }
  /// Reports whether the backend can run on this machine, with the device or the reason why not.
  static Availability available() {
    Availability kokkos = detail::kokkos::can_start();
    if (!kokkos || ::Kokkos::is_initialized()) return kokkos;
    return {false, "Kokkos is not running; call Kokkos::initialize first"};
  }

  /// Waits for the queued work. Throws while recording.
  void fence() const { detail::fence(*queue_); }

  /// Backend interface: the queue that orders this space's work and owns its memory.
  detail::Queue& queue() const { return *queue_; }

  /// Backend interface: how many threads the space runs at once.
  detail::Capacity capacity() const { return {.threads = queue_->instance().concurrency()}; }

  /// Backend interface: runs a `parallel_for`.
  template <class D, class Body, class... Extra>
  void launch_for(std::string_view label, const D& domain, const Body& body,
                  const Extra&... extra) const {
    using namespace detail::kokkos;
    if (domain.count == 0) return;
    with_workers(domain, [&, this](const Workers& workers) {
      const ForFunctor<D, WithState<Body, Extra...>> functor{domain, workers, {{extra}..., body}};
      ::Kokkos::parallel_for(std::string(label),
                             policy_for(label, functor, ::Kokkos::ParallelForTag{}), functor);
    });
  }

  /// Backend interface: runs a `parallel_reduce`.
  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view label, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    using namespace detail::kokkos;
    using Total = Words<typename R::value_type>;
    with_workers(domain, [&, this](const Workers& workers) {
      const ReduceFunctor<D, R, WithState<Body, Extra...>> functor{
          {reducer}, domain, workers, {{extra}..., body}, result};
      ::Kokkos::parallel_reduce(
          std::string(label), policy_for(label, functor, ::Kokkos::ParallelReduceTag{}), functor,
          ::Kokkos::View<Total, DeviceMemory, ::Kokkos::MemoryTraits<::Kokkos::Unmanaged>>(
              static_cast<Total*>(queue_->spare_slot())));
    });
  }

  /// Backend interface: runs a `parallel_scan`.
  template <class D, class R, class Body>
  void launch_scan(std::string_view label, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    using namespace detail::kokkos;
    // The body may read the Scalar that gets the total, so that is changed afterwards.
    auto* kept = static_cast<typename R::value_type*>(queue_->spare_slot());
    with_workers(domain, [&, this](const Workers& workers) {
      ::Kokkos::parallel_scan(std::string(label),
                              TheirRange<>(queue_->instance(), 0, workers.count),
                              ScanFunctor<R, Body>{{{reducer}}, domain.first, workers, body, kept});
    });
    if (total != nullptr) queue_->copy(total, kept, sizeof *total);
  }

 private:
  static std::shared_ptr<detail::kokkos::InstanceQueue> make_queue(
      const std::optional<detail::kokkos::Execution>& instance) {
    if (const Availability kokkos = available(); !kokkos)
      detail::fail("KokkosSpace", {}, kokkos.reason);
    return std::make_shared<detail::kokkos::InstanceQueue>(instance);
  }

  /// Calls `launch(workers)`. There is at least one, so that an empty reduction writes its total.
  template <class D, class Launch>
  void with_workers(const D& domain, const Launch& launch) const {
    using namespace detail::kokkos;
    constexpr Index most_on_device = Index{1} << (std::same_as<D, Teams> ? 15 : 30);
    const Execution instance = queue_->instance();
    const Index most = on_host ? instance.concurrency() : most_on_device;
    HostFailure failure;
    const auto lock = lock_launches();
    Workers workers{domain.count, std::clamp<Index>(domain.count, 1, most), queue_->alarm(),
                    &failure};
    // On a host the levels are the same memory, but Kokkos 5 allows the first only 32 KiB.
    if constexpr (std::same_as<D, Teams>)
      workers.scratch_level = on_host || team_bytes(domain, 1) > TheirTeams::scratch_size_max(0);
    launch(workers);
    if constexpr (on_host) instance.fence();
    if (failure.thrown) std::rethrow_exception(failure.thrown);
  }

  template <class Functor, class Tag>
  auto policy_for(std::string_view label, const Functor& functor, Tag tag) const {
    if constexpr (std::same_as<decltype(functor.domain), Teams>)
      return team_policy_for(label, functor, tag);
    else
      return detail::kokkos::TheirRange<>(queue_->instance(), 0, functor.workers.count);
  }

  /// A host's team is one thread. A device's is the power of two that is asked for, or that fits.
  template <class Functor, class Tag>
  detail::kokkos::TheirTeams team_policy_for(std::string_view label, const Functor& functor,
                                             Tag tag) const {
    using namespace detail::kokkos;
    const Teams& teams = functor.domain;
    const int level = functor.workers.scratch_level;
    const auto policy = [&, this](int lanes, int room_for) {
      return TheirTeams(queue_->instance(), static_cast<int>(functor.workers.count), lanes)
          .set_scratch_size(level,
                            ::Kokkos::PerTeam(static_cast<int>(team_bytes(teams, room_for))));
    };
    if constexpr (on_host) return policy(1, 1);
    const Index most = TheirTeams::scratch_size_max(level) - team_bytes(Teams(1, 1), 1);
    if (teams.scratch_bytes > most)
      detail::fail("kernel", label, "Kokkos gives a team ", most, " bytes of scratch here, not ",
                   teams.scratch_bytes);
    auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(teams.threads)));
    while (lanes > 1 && (team_bytes(teams, lanes) > TheirTeams::scratch_size_max(level) ||
                         lanes > policy(1, lanes).team_size_max(functor, tag)))
      lanes /= 2;
    return policy(lanes, lanes);
  }

  std::shared_ptr<detail::kokkos::InstanceQueue> queue_;
};

}  // namespace refrain
