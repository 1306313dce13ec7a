#pragma once

// The names and operators that statements are written with. A name holds no data, and a statement
// does nothing until `Vectors::steps` makes steps of it.

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <refrain/algorithms/linear/detail/formulas.hpp>

namespace refrain {
namespace detail::algebra {

template <class E>
concept Term = Formula<E> || is_multiplied<E>;
template <class E>
concept Operand = Term<E> || std::is_arithmetic_v<E>;

/// A number as a formula, and a class that extends a formula as that formula.
template <Operand E>
auto term(const E& e) {
  if constexpr (std::is_arithmetic_v<E>)
    return Constant{{}, static_cast<double>(e)};
  else if constexpr (requires { typename E::Plain; })
    return typename E::Plain{};
  else
    return e;
}

template <char sign, class L, class R>
auto arithmetic(const L& left, const R& right) {
  const auto with_left = [&]<class A>(const A& a) {
    return lift([&]<class B>(const B& b) { return Arithmetic<sign, A, B>{{}, a, b}; }, term(right));
  };
  return lift(with_left, term(left));
}

template <Function f, class E>
auto applied(const E& e) {
  return lift([]<class A>(const A& a) { return Applied<f, A>{{}, a}; }, term(e));
}

/// The type of a formula that is to be summed over the rows.
template <class E>
auto summand(const E& e) {
  using Summand = decltype(term(e));
  if constexpr (is_multiplied<Summand>)
    static_assert(!is_multiplied<Summand>, "dot and norm take no product: assign it to a Vector");
  else if constexpr (!Summand::uses.per_row || has_sums<Summand>)
    static_assert(is_multiplied<Summand>, "dot and norm take vectors, not numbers");
  else
    static_assert(!Summand::uses.has_data,
                  "dot and norm take only Vectors and Numbers: assign a constant or an operator's "
                  "product to one first");
  return term(e);
}

template <class E>
constexpr void check_vector_statement() {
  static_assert(!has_sums<E>,
                "a vector statement cannot use dot or norm: assign that to a Number first");
}

template <auto member>
struct GetMember {
  template <class Class, class T, class State>
  REFRAIN_FUNCTION static T get(T Class::*, const State& state) {
    static_assert(std::derived_from<State, Class>, "this Number is not of the program's State");
    return state.*member;
  }
  template <class State>
  REFRAIN_FUNCTION auto operator()(const State& state) const {
    return get(member, state);
  }
};

/// The first two factors of `alpha * a * v`.
template <class Factor, class A>
struct ScaledOperator {
  Factor factor;
  A a;
};

template <class E>
concept PureNumber = !E::uses.per_row && !E::uses.has_data;

template <class F>
inline constexpr bool changes_state = false;
template <class State, class... Parameters>
inline constexpr bool changes_state<void (State::*)(Parameters...)> = true;

}  // namespace detail::algebra

/// Vector algebra from which Refrain derives the steps of a program, as in `y = a * x + beta * y`.
namespace statements {

/// The name of a vector in statements. `id` is from 0 to 23; negative ones are the library's.
///
/// It holds no data. A Vectors object or a solver provides the storage.
template <int id, bool twinned = false>
struct Vector {
  static_assert(-8 <= id && id < 24, "a Vector's number is from 0 to 23");
  /// @cond
  using Kind = detail::algebra::IsFormula;
  using Name = Vector;
  using Names = detail::algebra::Set<Vector>;
  using Sums = detail::algebra::Set<>;
  static constexpr bool is_twinned = twinned;
  static constexpr unsigned bit = 1U << (id & 31);
  static constexpr detail::algebra::Uses uses{.reads = bit, .per_row = true};

  template <class Row>
  REFRAIN_FUNCTION typename Row::Entry value(const Row& row) const {
    return detail::algebra::entry<Vector>(row.entries);
  }
  /// @endcond

  /// The statement that assigns a formula or a number to each entry.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator=(const E& e) const {
    const auto assign = []<class F>([[maybe_unused]] const F& formula) {
      detail::algebra::check_vector_statement<F>();
      if constexpr (std::same_as<F, Vector>)
        return detail::algebra::Nothing{};
      else
        return detail::algebra::Assign<Vector, F>{{}, formula};
    };
    return detail::algebra::lift(assign, detail::algebra::term(e));
  }
  /// The statement that adds a formula or a number to each entry.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator+=(const E& e) const {
    return *this = detail::algebra::arithmetic<'+'>(*this, e);
  }
  /// The statement that subtracts a formula or a number from each entry.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator-=(const E& e) const {
    return *this = detail::algebra::arithmetic<'-'>(*this, e);
  }
  /// The statement that multiplies each entry by a formula or a number.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator*=(const E& e) const {
    return *this = detail::algebra::arithmetic<'*'>(*this, e);
  }
  /// The statement that divides each entry by a formula or a number.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator/=(const E& e) const {
    return *this = detail::algebra::arithmetic<'/'>(*this, e);
  }
};

/// A Vector that is double-buffered on a device, so that its update and an SpMV with it can be one
/// step.
///
/// Each row of the product recomputes the new entries that it needs from the old buffer. It is for
/// a solver's method, which assigns it in each solve before reading it.
template <int id, bool wanted = true>
using Twinned = Vector<id, wanted>;

/// The State's record of which buffer of each Twinned vector is current.
struct Twins {
  /// A bit for each vector, set while its second buffer is current.
  std::uint32_t swapped = 0;
};

/// The name of a data member of the State, as in `Number<&State::alpha>`. It is also a condition
/// for a loop or a branch, which holds if the member is not 0.
template <auto member>
struct Number : detail::algebra::Reading<detail::algebra::GetMember<member>> {
  static_assert(std::is_member_object_pointer_v<decltype(member)>,
                "a Number names a data member of the State");

  /// The statement that assigns a formula of numbers, dot products and norms.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator=(const E& e) const {
    using F = decltype(detail::algebra::term(e));
    static_assert(
        requires { requires !F::uses.per_row; },
        "a Number cannot be assigned a vector: use dot or norm");
    return detail::algebra::SetMember<member, F>{{}, detail::algebra::term(e)};
  }
  /// The statement that adds a formula of numbers, dot products and norms.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator+=(const E& e) const {
    return *this = detail::algebra::arithmetic<'+'>(*this, e);
  }
  /// The statement that subtracts such a formula.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator-=(const E& e) const {
    return *this = detail::algebra::arithmetic<'-'>(*this, e);
  }
  /// The statement that multiplies by such a formula.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator*=(const E& e) const {
    return *this = detail::algebra::arithmetic<'*'>(*this, e);
  }
  /// The statement that divides by such a formula.
  template <detail::algebra::Operand E>
  [[nodiscard]] auto operator/=(const E& e) const {
    return *this = detail::algebra::arithmetic<'/'>(*this, e);
  }
};

/// The entrywise sum. A number stands for a vector with that value in each entry.
template <detail::algebra::Operand L, detail::algebra::Operand R>
auto operator+(const L& left, const R& right) {
  return detail::algebra::arithmetic<'+'>(left, right);
}
/// The entrywise difference.
template <detail::algebra::Operand L, detail::algebra::Operand R>
auto operator-(const L& left, const R& right) {
  return detail::algebra::arithmetic<'-'>(left, right);
}
/// The entrywise product.
template <detail::algebra::Operand L, detail::algebra::Operand R>
auto operator*(const L& left, const R& right) {
  return detail::algebra::arithmetic<'*'>(left, right);
}
/// The entrywise quotient.
template <detail::algebra::Operand L, detail::algebra::Operand R>
auto operator/(const L& left, const R& right) {
  return detail::algebra::arithmetic<'/'>(left, right);
}
/// The entrywise negation.
template <detail::algebra::Term E>
auto operator-(const E& e) {
  return detail::algebra::applied<detail::algebra::Function::negative>(e);
}
/// The entrywise absolute value.
template <detail::algebra::Term E>
auto abs(const E& e) {
  return detail::algebra::applied<detail::algebra::Function::abs>(e);
}
/// The entrywise square root.
template <detail::algebra::Term E>
auto sqrt(const E& e) {
  return detail::algebra::applied<detail::algebra::Function::sqrt>(e);
}

/// The formula that is `yes` where the condition is not 0, and elsewhere `no`, which defaults to 0.
/// A NaN in the one that is not chosen has no effect.
template <detail::algebra::Formula If, detail::algebra::Operand Yes,
          detail::algebra::Operand No = detail::algebra::Zero>
auto select(const If& condition, const Yes& yes, const No& no = {}) {
  static_assert(!detail::algebra::is_multiplied<Yes> && !detail::algebra::is_multiplied<No>,
                "select takes no product: assign it to a Vector");
  using detail::algebra::term;
  return detail::algebra::Selection<decltype(term(condition)), decltype(term(yes)),
                                    decltype(term(no))>{{}, term(condition), term(yes), term(no)};
}

/// The product of an operator or a preconditioner with a Vector. A diagonal one may multiply any
/// formula.
template <class A, detail::algebra::Term E>
  requires(!detail::algebra::Operand<A>)
auto operator*([[maybe_unused]] const A& a, const E& e) {
  using namespace detail::algebra;
  if constexpr (std::same_as<A, NoPreconditioner>) {
    return term(e);
  } else if constexpr (detail::DiagonalOperator<A>) {
    return lift([&]<class F>(const F& input) { return Scaled<A, F>{{}, a, input}; }, term(e));
  } else {
    static_assert(
        requires { typename E::Name; },
        "an operator multiplies a Vector, not a formula: assign that to a Vector first");
    return Multiplied<TheProduct, A, decltype(term(e))>{{}, a};
  }
}

/// Begins `alpha * a * v`, which means `alpha * (a * v)`.
template <detail::algebra::Formula Factor, class A>
  requires(!detail::algebra::Operand<A>)
detail::algebra::ScaledOperator<Factor, A> operator*(const Factor& factor, const A& a) {
  return {factor, a};
}
/// Ends `alpha * a * v`.
template <class Factor, class A, detail::algebra::Term E>
auto operator*(const detail::algebra::ScaledOperator<Factor, A>& left, const E& e) {
  return left.factor * (left.a * e);
}

/// The dot product, summed in double over all ranks.
template <detail::algebra::Term U, detail::algebra::Term V>
auto dot(const U& u, const V& v) {
  using detail::algebra::summand;
  return detail::algebra::Dot<decltype(summand(u)), decltype(summand(v))>{};
}

/// The 2-norm, which neither overflows nor underflows. It costs as much as three dot products.
template <detail::algebra::Term V>
auto norm(const V& v) {
  return detail::algebra::NormOf<decltype(detail::algebra::summand(v))>{};
}

/// The statement that exchanges the entries of two vectors.
template <int u, bool u_twinned, int v, bool v_twinned>
[[nodiscard]] auto swap(const Vector<u, u_twinned>&, const Vector<v, v_twinned>&) {
  return detail::algebra::Swap<Vector<u, u_twinned>, Vector<v, v_twinned>>{};
}

/// The statement that calls a member function of the State, as in `call<&State::count>(dot(r, r))`.
/// It runs in a kernel, so the function needs REFRAIN_FUNCTION.
template <auto function, detail::algebra::Term... Arguments>
[[nodiscard]] auto call(const Arguments&...) {
  static_assert(detail::algebra::changes_state<decltype(function)>,
                "call takes a member function of the State that returns void and is not const");
  static_assert((detail::algebra::PureNumber<Arguments> && ...),
                "call passes only Numbers, dots and norms: keep a constant in the function");
  return detail::algebra::Call<function, Arguments...>{};
}

}  // namespace statements
}  // namespace refrain
