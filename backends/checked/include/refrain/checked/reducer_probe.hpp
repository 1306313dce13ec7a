#pragma once

// A body must do to its partial result what the reducer does: from a seed, it must leave the join
// of the seed and of what it leaves from the identity. The seeds here are so extreme that rounding
// cannot explain a failure.

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <refrain/core/base/detail/floating_point.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/base/totals.hpp>

namespace refrain::detail::checked {

/// Which seed to take. Units alternate between two kinds, and a scan can use its true prefix.
struct SeedChoice {
  bool other_kind, is_prefix = false;
};

/// The totals in which the body has disagreed with the reducer, a bit for each. One unit is no
/// proof, as it may be the only one that contributes anything.
class Disagreements {
 public:
  void note(std::uint64_t totals, bool among_several = false) {
    twice_ |= among_several ? totals : once_ & totals;
    once_ |= totals;
  }
  bool are_proof() const { return twice_ != 0; }

 private:
  std::uint64_t once_ = 0, twice_ = 0;
};

/// `make_seed` turns a partial result into a seed, for a body that left `plain` from the identity.
/// `disagreements` judges what the body then left. Nothing is known of the values of other
/// reducers.
template <class R>
struct Probe {
  using Value = typename R::value_type;
  static constexpr bool possible = false;
  static void make_seed(Value&, const Value&, SeedChoice) {}
  static bool disagreements(const Value&, const Value&, const Value&) { return false; }
};

template <class T>
concept Probeable = std::is_arithmetic_v<T> && sizeof(T) >= 4 && sizeof(T) <= 8;

template <class T>
inline constexpr T large_seed = 1'000'003;

/// The seed has the other sign than `plain`, so a maximum or a minimum drops it.
template <Probeable T>
struct Probe<Sum<T>> {
  static constexpr bool possible = true;

  static void make_seed(T& seed, T plain, SeedChoice choice) {
    if constexpr (std::floating_point<T>)
      seed = size_of(plain) * T{0x1p20} + T{0x1p80};
    else
      seed = large_seed<T>;
    if constexpr (std::is_signed_v<T>)
      if (plain == 0 ? choice.other_kind : plain > 0) seed = -seed;
  }

  static bool disagreements(T seed, T plain, T left) {
    if constexpr (std::floating_point<T>) {
      return is_finite(seed) && !(size_of(left - seed) <= size_of(seed) / 1024);
    } else {
      using Unsigned = std::make_unsigned_t<T>;
      return Unsigned(left) - Unsigned(seed) != Unsigned(plain);
    }
  }

 private:
  static T size_of(T value) { return value < 0 ? -value : value; }
};

/// A body may just store a value that it knows to beat all before it, as a later index does.
template <class R, class T>
struct ExtremeProbe {
  static constexpr bool possible = true;

  static void make_seed(T& seed, T, SeedChoice choice) {
    const T least = std::is_signed_v<T> ? T{0} - large_seed<T> : 0;
    if (!choice.is_prefix) seed = choice.other_kind ? T{1} : R::join(large_seed<T>, least);
  }
  static bool disagreements(T seed, T plain, T left) {
    if (std::integral<T> && left == plain && plain != R::identity()) return false;
    const T joined = R::join(seed, plain);
    return left < joined || joined < left;
  }
};
template <Probeable T>
struct Probe<Min<T>> : ExtremeProbe<Min<T>, T> {};
template <Probeable T>
struct Probe<Max<T>> : ExtremeProbe<Max<T>, T> {};

template <class First, class... Rest>
struct Probe<Reducers<First, Rest...>> {
  using Value = typename Reducers<First, Rest...>::value_type;
  static constexpr bool possible = (Probe<First>::possible || ... || Probe<Rest>::possible);

  static void make_seed(Value& seed, const Value& plain, SeedChoice choice) {
    Probe<First>::make_seed(seed.first, plain.first, choice);
    if constexpr (sizeof...(Rest) > 0)
      Probe<Reducers<Rest...>>::make_seed(seed.rest, plain.rest, choice);
  }
  static std::uint64_t disagreements(const Value& seed, const Value& plain, const Value& left) {
    std::uint64_t totals = Probe<First>::disagreements(seed.first, plain.first, left.first) ? 1 : 0;
    if constexpr (sizeof...(Rest) > 0)
      totals |= Probe<Reducers<Rest...>>::disagreements(seed.rest, plain.rest, left.rest) << 1;
    return totals;
  }
};

}  // namespace refrain::detail::checked
