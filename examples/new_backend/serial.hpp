#pragma once

// The least that a backend can be: one host thread, which does each thing as it is queued.

#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include <refrain/core/host_loops.hpp>
#include <refrain/core/recorder.hpp>
#include <refrain/core/space.hpp>
#include <refrain/core/team.hpp>

namespace example {

namespace rf = refrain;

class SerialQueue final : public rf::detail::Queue {
 public:
  void* allocate(std::size_t bytes) override {
    void* memory = rf::detail::allocate_on_host(bytes);
    return memory != nullptr ? std::memset(memory, 0, bytes) : nullptr;
  }
  void release(void* memory) noexcept override { rf::detail::release_on_host(memory); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void copy_strided(const rf::detail::StridedCopy& copy) override { copy.run(0, copy.count); }
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }
  void fill(void* to, const void* value, std::size_t bytes, rf::Index count) override {
    for (rf::Index i = 0; i < count; ++i)
      copy(static_cast<std::byte*>(to) + i * bytes, value, bytes);
  }
  void wait() override { end_wait(nullptr); }
  void* result_slot() override { return slot_.data(); }

 private:
  alignas(64) std::array<std::byte, rf::detail::max_reduction_bytes> slot_{};
};

class Serial {
 public:
  struct Memory {
    using Layout = rf::LayoutRight;
    static constexpr bool host_accessible = true;
  };
  using Team = rf::detail::BasicTeam<rf::detail::OneLane<Memory>>;
  struct Options {};

  Serial() : queue_(rf::detail::default_queue(name(), make_queue)) {}
  explicit Serial(Options) : queue_(make_queue()) {}

  static constexpr std::string_view name() { return "serial"; }
  static rf::Availability available() { return {true, "one thread"}; }
  void fence() const { rf::detail::fence(*queue_); }
  rf::detail::Queue& queue() const { return *queue_; }

  template <class D, class Body, class... Extra>
  void launch_for(std::string_view, const D& domain, const Body& body,
                  const Extra&... extra) const {
    if constexpr (rf::detail::OfTeams<D>)
      for_teams(domain, body, extra...);
    else
      rf::detail::for_members<Memory::Layout>(domain, 0, domain.count, body, extra...);
  }

  template <class D, class R, class Body, class... Extra>
  void launch_reduce(std::string_view, const D& domain, const R& reducer, const Body& body,
                     typename R::value_type* result, const Extra&... extra) const {
    typename R::value_type total = reducer.identity();
    if constexpr (rf::detail::OfTeams<D>)
      for_teams(domain, body, extra..., total);
    else
      total = rf::detail::reduce_members<Memory::Layout>(domain, 0, domain.count, reducer, body,
                                                         extra...);
    *result = total;
  }

  template <class D, class R, class Body>
  void launch_scan(std::string_view, const D& domain, const R& reducer, const Body& body,
                   typename R::value_type* total) const {
    typename R::value_type partial = reducer.identity();
    for (rf::Index k = 0; k < domain.count; ++k) body(domain.first + k, partial, true);
    if (total != nullptr) *total = partial;
  }

 private:
  static std::shared_ptr<rf::detail::Queue> make_queue() { return std::make_shared<SerialQueue>(); }

  template <class D, class Body, class... Rest>
  static void for_teams(const D& teams, const Body& body, Rest&... rest) {
    std::vector<std::byte> scratch(rf::detail::scratch_bytes_of(teams));
    for (rf::Index i = 0; i < teams.count; ++i)
      body(Team(i, {}, {.scratch = {scratch.data(), std::ssize(scratch)}}), rest...);
  }

  std::shared_ptr<rf::detail::Queue> queue_;
};

static_assert(rf::ExecutionSpace<Serial>);

}  // namespace example
