#pragma once

#include <concepts>
#include <type_traits>

#include <refrain/core/portability.hpp>
#include <refrain/core/reducers.hpp>

namespace refrain::detail {

/// What a body over Teams is handed, under the name `Space::Team`. Every lane runs the body, and
/// all must reach each `reduce` and `barrier`. A backend supplies `Lanes`.
template <class Lanes>
class BasicTeam {
 public:
  REFRAIN_FUNCTION BasicTeam(Index index, Lanes lanes) : index_(index), lanes_(lanes) {}

  /// The index that the lanes share.
  REFRAIN_FUNCTION Index index() const { return index_; }
  /// This lane's number, from 0.
  REFRAIN_FUNCTION int lane() const { return lanes_.lane(); }
  /// How many lanes were granted.
  REFRAIN_FUNCTION int size() const { return lanes_.size(); }

  /// Shares out `body(k)` for k in [begin, end). No barrier follows.
  template <std::integral I, class Body>
  REFRAIN_FUNCTION void for_each(std::type_identity_t<I> begin, I end, const Body& body) const {
    for (I k = begin + static_cast<I>(lane()); k < end; k += static_cast<I>(size()))
      Lanes::call(body, k);
  }
  /// Shares out `body(k)` for k in [0, count).
  template <std::integral I, class Body>
  REFRAIN_FUNCTION void for_each(I count, const Body& body) const {
    for_each<I>(0, count, body);
  }

  /// Shares out `body(k, partial)` for k in [begin, end), and gives every lane the same total.
  REFRAIN_DETAIL_EITHER_SIDE
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type reduce(std::type_identity_t<I> begin, I end,
                                                 const R& reducer, const Body& body) const {
    typename R::value_type partial = reducer.identity();
    REFRAIN_DETAIL_UNROLL
    for (I k = begin + static_cast<I>(lane()); k < end; k += static_cast<I>(size()))
      Lanes::call(body, k, partial);
    return lanes_.join(reducer, partial);
  }
  /// Reduces over k in [0, count).
  template <std::integral I, Reducer R, class Body>
  REFRAIN_FUNCTION typename R::value_type reduce(I count, const R& reducer,
                                                 const Body& body) const {
    return reduce<I>(0, count, reducer, body);
  }

  /// Runs `body()` on lane 0 alone. No barrier follows.
  template <class Body>
  REFRAIN_FUNCTION void single(const Body& body) const {
    if (lane() == 0) Lanes::call(body);
  }

  /// Waits for the other lanes, and sees what they wrote.
  REFRAIN_FUNCTION void barrier() const { lanes_.barrier(); }

 private:
  Index index_;
  Lanes lanes_;
};

/// The lanes of a team that is one thread.
struct OneLane {
  REFRAIN_FUNCTION static int lane() { return 0; }
  REFRAIN_FUNCTION static int size() { return 1; }
  REFRAIN_FUNCTION static void barrier() {}
  REFRAIN_DETAIL_EITHER_SIDE
  template <class Body, class... Arguments>
  REFRAIN_FUNCTION static void call(const Body& body, Arguments&... arguments) {
    body(arguments...);
  }
  template <class R, class T>
  REFRAIN_FUNCTION static T join(const R&, const T& value) {
    return value;
  }
};

}  // namespace refrain::detail
