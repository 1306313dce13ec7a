#pragma once

// How the particles of a swarm that is spread over several ranks hear of those on other ranks.

#include <utility>

#include <refrain/algorithms/flock.hpp>
#include <refrain/core/collective.hpp>
#include <refrain/core/steps.hpp>

namespace refrain::detail::swarm {

/// The bests of particles, on their way between ranks. Each is a value, a slot and a position.
template <class T, class Memory>
struct Letters {
  static constexpr int header = 2;

  /// Two each: of the particles before and after this rank's, and of its own first and last. The
  /// leader's letter arrives in place of the first.
  View<T*, Memory> received, sent;
  int before, after;

  REFRAIN_FUNCTION Index length() const { return received.size() / 2; }

  REFRAIN_FUNCTION Best best(int letter) const {
    const auto particle = static_cast<std::uint32_t>(letter == 0 ? before : after);
    const Index start = letter * length();
    return {received(start), 2 * particle + static_cast<std::uint32_t>(received(start + 1))};
  }
  REFRAIN_FUNCTION const T* position(int letter) const {
    return &received(letter * length() + header);
  }
};

/// Entry k of the letter for one of a flock's own bests.
template <class F, class T = typename F::value_type>
REFRAIN_FUNCTION T letter_entry(const F& flock, const Best& best, Index k) {
  if (k == 0) return static_cast<T>(best.value);
  return k == 1 ? static_cast<T>(best.slot()) : flock.own_position(best)[k - flock.others.header];
}

/// The rank that holds the leader writes its letter.
template <class F>
struct WriteLeader {
  static constexpr Cost cost = Cost::light;
  F flock;
  REFRAIN_FUNCTION void operator()(Index k, const State& s) const {
    if (flock.holds(s.leader())) flock.others.received(k) = letter_entry(flock, s.leader(), k);
  }
};

template <class F>
struct WriteEnds {
  static constexpr Cost cost = Cost::light;
  F flock;
  REFRAIN_FUNCTION void operator()(Index k, const State& s) const {
    flock.others.sent(k) = letter_entry(flock, flock.own_best(0, s), k);
    flock.others.sent(flock.others.length() + k) =
        letter_entry(flock, flock.own_best(flock.count - 1, s), k);
  }
};

/// On a rank that has particles, the first of them does this.
template <class F>
struct NoteBest {
  static constexpr Cost cost = Cost::light;
  F flock;
  REFRAIN_FUNCTION void operator()(Index, const State& s) const { flock.note_best(s); }
};

struct LeadingParticle {
  Index operator()(const State& s) const { return s.leader().particle(); }
};

/// After round 0, if the topology is the one in use.
struct HasNews {
  bool used;
  REFRAIN_FUNCTION bool operator()(const State& s) const { return used && s.round() > 0; }
};

/// The steps that bring a flock what it needs from the other ranks: none, on one process.
template <class Space, class T>
struct Post {
  using Flock = swarm::Flock<T, typename Space::Memory, Alone>;

  Post(const Space&, const SwarmOptions<T>&) {}
  static Alone others() { return {}; }
  static Sequence<> hear_guides(const Flock&) { return {}; }
  static Sequence<> hear_leader(const Flock&) { return {}; }
};

template <Distributed Space, class T>
struct Post<Space, T> {
  using Memory = typename Space::Memory;
  using Flock = swarm::Flock<T, Memory, Letters<T, Memory>>;

  Post(const Space& space, const SwarmOptions<T>& options)
      : letters_(allocate(space, options)),
        courier_(space.detail_courier(options.particles, letters_.sent, letters_.received)) {}

  const Letters<T, Memory>& others() const { return letters_; }

  /// Comes before each move.
  auto hear_guides(const Flock& flock) const {
    const bool ring = flock.topology == Topology::ring, empty = flock.count == 0;
    // clang-format off
    return sequence(
        run_if(HasNews{!ring}, hear_leader(flock)),
        run_if(HasNews{ring},
            for_step("write ends", empty ? 0 : letters_.length(), WriteEnds<Flock>{flock}),
            courier_.round_the_ring("hear neighbours")),
        for_step("note best", empty ? 1 : 0, NoteBest<Flock>{flock}));
    // clang-format on
  }

  auto hear_leader(const Flock& flock) const {
    return sequence(for_step("write leader", letters_.length(), WriteLeader<Flock>{flock}),
                    courier_.from_holder("hear leader", LeadingParticle{}));
  }

 private:
  static Letters<T, Memory> allocate(const Space& space, const SwarmOptions<T>& options) {
    const Index length = Letters<T, Memory>::header + std::ssize(options.lower);
    const Index all = options.particles;
    const auto [first, count] = share_of(space, all);
    return {.received{space, "swarm letters received", 2 * length},
            .sent{space, "swarm letters sent", 2 * length},
            .before = static_cast<int>((first + all - 1) % all),
            .after = static_cast<int>((first + count) % all)};
  }

  Letters<T, Memory> letters_;
  decltype(std::declval<Space>().detail_courier(0, letters_.sent, letters_.received)) courier_;
};

}  // namespace refrain::detail::swarm
