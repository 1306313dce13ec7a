#pragma once

// Several totals in one reduction.

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <refrain/core/base/cost.hpp>
#include <refrain/core/base/detail/callables.hpp>
#include <refrain/core/base/detail/index_types.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain {

/// The result of Reducers: a tuple of totals that kernels can use. Unpack it with a structured
/// binding, `const auto [sum, most] = totals`, or with `get`.
template <class First, class... Rest>
struct Totals {
  First first;
  Totals<Rest...> rest;

  /// Total number `k`, counting from 0.
  template <std::size_t k>
    requires(k <= sizeof...(Rest))
  REFRAIN_FUNCTION auto& get() {
    if constexpr (k == 0)
      return first;
    else
      return rest.template get<k - 1>();
  }
  template <std::size_t k>
    requires(k <= sizeof...(Rest))
  REFRAIN_FUNCTION const auto& get() const {
    return const_cast<Totals*>(this)->template get<k>();
  }
};
/// The last of several totals.
template <class Last>
struct Totals<Last> {
  Last first;

  template <std::size_t k>
    requires(k == 0)
  REFRAIN_FUNCTION Last& get() {
    return first;
  }
  template <std::size_t k>
    requires(k == 0)
  REFRAIN_FUNCTION const Last& get() const {
    return first;
  }
};

/// Combines reducers, so that one reduction yields several totals. The body then takes a partial
/// result for each, and a `reduce_step`'s update takes each total.
template <Reducer First, Reducer... Rest>
class Reducers {
 public:
  using value_type = Totals<typename First::value_type, typename Rest::value_type...>;

  /// Takes the reducers in the order of the body's parameters.
  REFRAIN_FUNCTION explicit Reducers(const First& first, const Rest&... rest)
      : first_(first), rest_(rest...) {}

  REFRAIN_DETAIL_EITHER_SIDE
  REFRAIN_FUNCTION value_type identity() const {
    if constexpr (sizeof...(Rest) == 0)
      return {first_.identity()};
    else
      return {first_.identity(), rest_.identity()};
  }
  REFRAIN_DETAIL_EITHER_SIDE
  REFRAIN_FUNCTION value_type join(const value_type& a, const value_type& b) const {
    if constexpr (sizeof...(Rest) == 0)
      return {first_.join(a.first, b.first)};
    else
      return {first_.join(a.first, b.first), rest_.join(a.rest, b.rest)};
  }

 private:
  struct None {};
  template <class... Some>
  static auto others() {
    if constexpr (sizeof...(Some) == 0)
      return std::type_identity<None>{};
    else
      return std::type_identity<Reducers<Some...>>{};
  }

  First first_;
  typename decltype(others<Rest...>())::type rest_;
};

namespace detail {

template <class T>
inline constexpr std::size_t totals_in = 0;
template <class... Values>
inline constexpr std::size_t totals_in<Totals<Values...>> = sizeof...(Values);

REFRAIN_DETAIL_EITHER_SIDE
template <class First, class... Rest>
REFRAIN_FUNCTION Totals<First, Rest...> make_totals(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0)
    return {first};
  else
    return {first, make_totals(rest...)};
}

/// The argument types `Done` and then `Rest`, with a final Totals unpacked into its members.
template <class Done, class... Rest>
struct UnpackTotals {
  using Type = void;
};
template <class... Done, class First, class Second, class... Rest>
struct UnpackTotals<TypeList<Done...>, First, Second, Rest...>
    : UnpackTotals<TypeList<Done..., First>, Second, Rest...> {};
template <class... Done, class... Values>
struct UnpackTotals<TypeList<Done...>, Totals<Values...>&> {
  using Type = TypeList<Done..., Values&...>;
};
template <class... Done, class... Values>
struct UnpackTotals<TypeList<Done...>, const Totals<Values...>&> {
  using Type = TypeList<Done..., const Values&...>;
};

template <class Function, class Arguments>
inline constexpr bool takes_list = false;
template <class Function, class... Arguments>
inline constexpr bool takes_list<Function, TypeList<Arguments...>> =
    std::invocable<const Function&, Arguments...>;

/// Adapts a function that takes several totals, or a reference to one, to take their Totals.
template <class Function>
struct Spread {
  static constexpr Cost cost = cost_of<std::remove_cvref_t<Function>>;
  Function function;

  template <class... Arguments>
    requires takes_list<Function, typename UnpackTotals<TypeList<>, Arguments...>::Type>
  REFRAIN_FUNCTION void operator()(Arguments&&... arguments) const {
    rotate<sizeof...(Arguments) - 1>(arguments...);
  }

 private:
  /// Rotates the arguments until the Totals come first.
  template <std::size_t turns, class First, class... Rest>
  REFRAIN_FUNCTION void rotate(First& first, Rest&... rest) const {
    if constexpr (turns > 0)
      rotate<turns - 1>(rest..., first);
    else
      call(std::make_index_sequence<totals_in<std::remove_const_t<First>>>{}, first, rest...);
  }
  REFRAIN_DETAIL_EITHER_SIDE
  template <std::size_t... k, class All, class... Rest>
  REFRAIN_FUNCTION void call(std::index_sequence<k...>, All& totals, Rest&... rest) const {
    function(rest..., totals.template get<k>()...);
  }
};

/// What a reduction to `Value` calls in place of a user's function.
template <class Value, class Function>
using SpreadFor = std::conditional_t<(totals_in<Value> > 0), Spread<Function>, Function>;

// The checks of a function's parameters look through a Spread.

template <class Function, class Before, class T, class... After>
inline constexpr bool takes_whole<Spread<Function>, Before, T, TypeList<After...>> =
    takes_whole<std::remove_cvref_t<Function>, Before, T,
                typename UnpackTotals<TypeList<>, After...>::Type>;

/// Whether the parameters for a `Value`, which begin at `place`, have one that is a copy.
template <class Function, std::size_t place, class Value>
inline constexpr bool takes_copy_of_total = TakesCopy<Function, place>;
template <class Function, std::size_t place, class First, class Second, class... Rest>
inline constexpr bool takes_copy_of_total<Function, place, Totals<First, Second, Rest...>> =
    TakesCopy<Function, place> || takes_copy_of_total<Function, place + 1, Totals<Second, Rest...>>;

template <class Function>
struct Unspread {
  using Type = Function;
};
template <class Function>
struct Unspread<Spread<Function>> {
  using Type = Function;
};

template <class Function, std::size_t place, class Value>
concept TakesCopyOfTotal = takes_copy_of_total<typename Unspread<Function>::Type, place, Value>;

}  // namespace detail
}  // namespace refrain

/// \cond
// NOLINTBEGIN(bugprone-std-namespace-modification): structured bindings look for these
template <class... Values>
struct std::tuple_size<refrain::Totals<Values...>>
    : std::integral_constant<std::size_t, sizeof...(Values)> {};
template <std::size_t k, class... Values>
struct std::tuple_element<k, refrain::Totals<Values...>> {
  using type = std::remove_reference_t<
      decltype(std::declval<refrain::Totals<Values...>&>().template get<k>())>;
};
// NOLINTEND(bugprone-std-namespace-modification)
/// \endcond
