#pragma once

// The messages that a swarm's ranks exchange: the leader's position, or in a ring the best
// positions of their boundary particles.

#include <utility>

#include <refrain/algorithms/swarm/detail/particles.hpp>
#include <refrain/core/backend/detail/collective.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail::swarm {

/// The bests of particles, on their way between ranks. Each is a value, a slot and a position.
template <class T, class Memory>
struct Messages {
  static constexpr int header = 2;

  /// `received` has the messages for the particles before and after this rank's, and `sent` those
  /// for its own first and last. The leader's message arrives in the first half of `received`.
  View<T*, Memory> received, sent;
  int before, after;

  REFRAIN_FUNCTION Index length() const { return received.size() / 2; }

  REFRAIN_FUNCTION Best best(int message) const {
    const auto particle = static_cast<std::uint32_t>(message == 0 ? before : after);
    const Index start = message * length();
    return {received(start), 2 * particle + static_cast<std::uint32_t>(received(start + 1))};
  }
  REFRAIN_FUNCTION const T* position(int message) const {
    return &received(message * length() + header);
  }
};

/// Entry k of the message for one of this rank's own bests.
template <class F, class T = typename F::value_type>
REFRAIN_FUNCTION T message_entry(const F& swarm, const Best& best, Index k) {
  if (k == 0) return static_cast<T>(best.value);
  return k == 1 ? static_cast<T>(best.slot()) : swarm.own_position(best)[k - swarm.others.header];
}

/// The rank that holds the leader writes its message.
template <class F>
struct WriteLeader {
  static constexpr Cost cost = Cost::light;
  F swarm;
  REFRAIN_FUNCTION void operator()(Index k, const State& s) const {
    if (swarm.holds(s.leader())) swarm.others.received(k) = message_entry(swarm, s.leader(), k);
  }
};

template <class F>
struct WriteEnds {
  static constexpr Cost cost = Cost::light;
  F swarm;
  REFRAIN_FUNCTION void operator()(Index k, const State& s) const {
    swarm.others.sent(k) = message_entry(swarm, swarm.own_best(0, s), k);
    swarm.others.sent(swarm.others.length() + k) =
        message_entry(swarm, swarm.own_best(swarm.count - 1, s), k);
  }
};

/// Extends the history on a rank without particles. On the others, `judge` does it.
template <class F>
struct NoteBest {
  static constexpr Cost cost = Cost::light;
  F swarm;
  REFRAIN_FUNCTION void operator()(Index, const State& s) const { swarm.note_best(s); }
};

struct LeadingParticle {
  Index operator()(const State& s) const { return s.leader().particle(); }
};

/// Holds after round 0, if its topology is the one in use.
struct NeedsExchange {
  bool used;
  REFRAIN_FUNCTION bool operator()(const State& s) const { return used && s.round() > 0; }
};

/// The steps that bring a swarm what it needs from the other ranks: none, on one process.
template <class Space, class T>
struct RankExchange {
  using Particles = swarm::Particles<T, typename Space::Memory, Alone>;

  RankExchange(const Space&, const SwarmOptions<T>&) {}
  static Alone others() { return {}; }
  static Sequence<> exchange_guides(const Particles&) { return {}; }
  static Sequence<> broadcast_leader(const Particles&) { return {}; }
};

template <Distributed Space, class T>
struct RankExchange<Space, T> {
  using Memory = typename Space::Memory;
  using Particles = swarm::Particles<T, Memory, Messages<T, Memory>>;

  RankExchange(const Space& space, const SwarmOptions<T>& options)
      : messages_(allocate(space, options)),
        ring_(space.detail_ring_exchange(options.particles, messages_.sent, messages_.received)) {}

  const Messages<T, Memory>& others() const { return messages_; }

  /// Comes before each move.
  auto exchange_guides(const Particles& swarm) const {
    const bool ring = swarm.topology == Topology::ring, empty = swarm.count == 0;
    // clang-format off
    return sequence(
        run_if(NeedsExchange{!ring}, broadcast_leader(swarm)),
        run_if(NeedsExchange{ring},
            for_step("write ends", empty ? 0 : messages_.length(), WriteEnds<Particles>{swarm}),
            ring_.round_the_ring("exchange neighbours")),
        for_step("note best", empty ? 1 : 0, NoteBest<Particles>{swarm}));
    // clang-format on
  }

  auto broadcast_leader(const Particles& swarm) const {
    return sequence(for_step("write leader", messages_.length(), WriteLeader<Particles>{swarm}),
                    ring_.from_holder("broadcast leader", LeadingParticle{}));
  }

 private:
  static Messages<T, Memory> allocate(const Space& space, const SwarmOptions<T>& options) {
    const Index length = Messages<T, Memory>::header + std::ssize(options.lower);
    const Index all = options.particles;
    const auto [first, count] = share_of(space, all);
    return {.received{space, "swarm messages received", 2 * length},
            .sent{space, "swarm messages sent", 2 * length},
            .before = static_cast<int>((first + all - 1) % all),
            .after = static_cast<int>((first + count) % all)};
  }

  Messages<T, Memory> messages_;
  decltype(std::declval<Space>().detail_ring_exchange(0, messages_.sent, messages_.received)) ring_;
};

}  // namespace refrain::detail::swarm
