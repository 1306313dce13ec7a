#pragma once

// The trees that statements are made of. A formula has `value(at)` and a statement `run(at)`, where
// `at` is a Row, or for numbers a Conclusion. The types say what each reads and writes.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/linear/detail/sums_over_rows.hpp>
#include <refrain/core/base/philox.hpp>

namespace refrain::detail::algebra {

/// A set of types, which `|` unites.
template <class... Types>
struct Set {};
template <class... A>
Set<A...> operator|(Set<A...>, Set<>);
template <class... A, class B, class... Rest>
auto operator|(Set<A...>, Set<B, Rest...>) {
  using With = std::conditional_t<(std::same_as<A, B> || ...), Set<A...>, Set<A..., B>>;
  return decltype(With{} | Set<Rest...>{}){};
}

/// A value for each of some types, which `entry<Key>(table)` finds.
template <class Key, class Value>
struct Cell {
  Value value;
};
template <class Key, class Value>
REFRAIN_FUNCTION Value& entry(Cell<Key, Value>& cell) {
  return cell.value;
}
template <class Key, class Value>
REFRAIN_FUNCTION const Value& entry(const Cell<Key, Value>& cell) {
  return cell.value;
}

struct Uses {
  /// A bit for each vector.
  unsigned reads = 0, writes = 0;
  /// Whether it has a value, or an effect, in each row.
  bool per_row = false;
  bool reads_basis = false, reads_array = false, reads_state = false, sums_read_state = false;
  /// Whether it has data members, so that it cannot be rebuilt from its type.
  bool has_data = false;
  Cost cost = Cost::light;

  friend constexpr Uses operator|(const Uses& a, const Uses& b) {
    return {a.reads | b.reads,
            a.writes | b.writes,
            a.per_row || b.per_row,
            a.reads_basis || b.reads_basis,
            a.reads_array || b.reads_array,
            a.reads_state || b.reads_state,
            a.sums_read_state || b.sums_read_state,
            a.has_data || b.has_data,
            std::max(a.cost, b.cost)};
  }
};

template <class... Parts>
struct MadeOf {
  static constexpr Uses uses = (Uses{} | ... | Parts::uses);
  /// The vectors that it names, and the sums over rows that it needs.
  using Names = decltype((Set<>{} | ... | typename Parts::Names{}));
  using Sums = decltype((Set<>{} | ... | typename Parts::Sums{}));
};

/// Marks a formula or a statement, as `Kind`.
struct IsFormula;
struct IsStatement;
template <class E>
concept Formula = std::same_as<typename E::Kind, IsFormula>;
template <class S>
concept Statement = std::same_as<typename S::Kind, IsStatement>;
template <class E>
inline constexpr bool has_sums = !std::same_as<typename E::Sums, Set<>>;

template <class... Parts>
struct FormulaOf : MadeOf<Parts...> {
  using Kind = IsFormula;
};

/// The value of an operand. A number is a double, but is converted to the vectors' type in a
/// `per_row` formula.
template <bool per_row, class E, class At>
REFRAIN_FUNCTION auto operand(const E& e, const At& at) {
  if constexpr (E::uses.per_row)
    return e.value(at);
  else if constexpr (per_row)
    return static_cast<typename At::Entry>(e.value(at));
  else
    return static_cast<double>(e.value(at));
}

struct Constant : FormulaOf<> {
  static constexpr Uses uses{.has_data = true};
  double number;

  template <class At>
  REFRAIN_FUNCTION double value(const At&) const {
    return number;
  }
};

/// Unlike a Constant, it takes no register of a GPU.
struct Zero : FormulaOf<> {
  template <class At>
  REFRAIN_FUNCTION double value(const At&) const {
    return 0;
  }
};

/// The formula whose value is `Get{}(state)`. It is also a condition.
template <class Get>
struct Reading : FormulaOf<> {
  static constexpr Uses uses{.reads_state = true};

  template <class State>
  REFRAIN_FUNCTION static auto of(const State& state) {
    return Get{}(state);
  }
  template <class At>
  REFRAIN_FUNCTION auto value(const At& at) const {
    return of(at.state);
  }
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return of(state) != 0;
  }
};

template <char sign, class L, class R>
struct Arithmetic : FormulaOf<L, R> {
  L left;
  R right;
  auto parts() const { return std::tie(left, right); }

  template <class At>
  REFRAIN_FUNCTION auto value(const At& at) const {
    constexpr bool per_row = L::uses.per_row || R::uses.per_row;
    const auto a = operand<per_row>(left, at);
    const auto b = operand<per_row>(right, at);
    return sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b;
  }
};

enum class Function : std::uint8_t { negative, abs, sqrt };

template <Function f, class E>
struct Applied : FormulaOf<E> {
  E argument;
  auto parts() const { return std::tie(argument); }

  template <class At>
  REFRAIN_FUNCTION auto value(const At& at) const {
    const auto a = operand<false>(argument, at);
    return f == Function::negative ? -a : f == Function::abs ? std::fabs(a) : std::sqrt(a);
  }
};

template <class If, class Yes, class No>
struct Selection : FormulaOf<If, Yes, No> {
  If condition;
  Yes yes;
  No no;
  auto parts() const { return std::tie(condition, yes, no); }

  template <class At>
  REFRAIN_FUNCTION auto value(const At& at) const {
    constexpr bool per_row = MadeOf<If, Yes, No>::uses.per_row;
    return condition.value(at) != 0 ? operand<per_row>(yes, at) : operand<per_row>(no, at);
  }
};

/// Uniform in [-0.5, 0.5), by the seed and the row's number: among all ranks', or in its own system
/// of a batch.
template <class Seed>
struct Random : FormulaOf<Seed> {
  static constexpr Uses uses = Seed::uses | Uses{.per_row = true, .has_data = true};
  Index first_row;
  Seed seed;

  template <class Row>
  REFRAIN_FUNCTION typename Row::Entry value(const Row& row) const {
    const Philox random(static_cast<std::uint64_t>(seed.value(row)));
    Index number = first_row + row.index;
    if constexpr (requires { row.state.detail_first_row; }) number -= row.state.detail_first_row;
    return static_cast<typename Row::Entry>(random(static_cast<std::uint64_t>(number)).uniform() -
                                            0.5);
  }
};

/// A diagonal operator times a formula.
template <class M, class E>
struct Scaled : FormulaOf<E> {
  static constexpr Uses uses = E::uses | Uses{.has_data = true, .cost = cost_around<M>};
  M m;
  E input;
  auto parts() const { return std::tie(input); }

  template <class Row>
  REFRAIN_FUNCTION typename Row::Entry value(const Row& row) const {
    const auto own = static_cast<typename Row::Entry>(input.value(row));
    return row_of(m, row.index, [&](Index) { return own; });
  }
};

/// Calls `visit` for each diagonal operator in a formula or a statement.
template <class Tree, class Visit>
void for_each_diagonal([[maybe_unused]] const Tree& tree, [[maybe_unused]] const Visit& visit) {
  if constexpr (requires { tree.m; }) visit(tree.m);
  if constexpr (requires { tree.parts(); })
    std::apply([&](const auto&... part) { (for_each_diagonal(part, visit), ...); }, tree.parts());
}

/// A formula or statement in which `TheProduct` is `a` times the vector `In`. The operator stays
/// outside the tree, as it may be one that no kernel can hold.
template <class Tree, class A, class In>
struct Multiplied {
  Tree tree;
  A a;
  auto parts() const { return std::tie(tree); }
};
template <class E>
inline constexpr bool is_multiplied = false;
template <class Tree, class A, class In>
inline constexpr bool is_multiplied<Multiplied<Tree, A, In>> = true;

struct TheProduct : FormulaOf<> {
  static constexpr Uses uses{.per_row = true};

  template <class Row>
  REFRAIN_FUNCTION typename Row::Entry value(const Row& row) const {
    return row.product;
  }
};

/// Returns `make(e)`. If `e` is Multiplied, `make` transforms its tree, and the operator is kept.
template <class Make, class E>
auto lift(const Make& make, const E& e) {
  return make(e);
}
template <class Make, class Tree, class A, class In>
auto lift(const Make& make, const Multiplied<Tree, A, In>& e) {
  using Made = decltype(make(e.tree));
  static_assert(!is_multiplied<Made>,
                "a statement holds one product, unless the operator is diagonal: assign the other "
                "to a Vector first");
  return Multiplied<Made, A, In>{make(e.tree), e.a};
}

/// A sum over the rows, which is a number. `Self` has a `Total`, and `add(total, row)`.
template <class Self, class... Operands>
struct SumOf : FormulaOf<Operands...> {  // NOLINT(bugprone-crtp-*): it must be an aggregate
  using Sums = Set<Self>;
  static constexpr Uses terms = MadeOf<Operands...>::uses;
  static constexpr Uses uses{.reads = terms.reads, .sums_read_state = terms.reads_state};
};

template <class L, class R>
struct Dot : SumOf<Dot<L, R>, L, R> {
  using Total = SumOverRows;

  template <class Row>
  REFRAIN_FUNCTION static void add(Total& total, const Row& row) {
    total += static_cast<double>(L{}.value(row)) * R{}.value(row);
  }
  template <class At>
  REFRAIN_FUNCTION double value(const At& at) const {
    return entry<Dot>(at.totals);
  }
};

template <class E>
struct NormOf : SumOf<NormOf<E>, E> {
  using Total = NormOverRows;

  template <class Row>
  REFRAIN_FUNCTION static void add(Total& total, const Row& row) {
    total.add(E{}.value(row));
  }
  template <class At>
  REFRAIN_FUNCTION double value(const At& at) const {
    return entry<NormOf>(at.totals).value();
  }
};

/// The base of a statement. Its default `sources` suits one that assigns no Vector.
template <class... Parts>
struct Effect : MadeOf<Parts...> {
  using Kind = IsStatement;
  /// The mask of vectors that it needs as inputs, to give the values of `wanted` after it.
  static constexpr unsigned sources(unsigned wanted) { return wanted; }
};

struct Nothing : Effect<> {
  template <class At>
  REFRAIN_FUNCTION void run(At&) const {}
};

template <class To, class E>
struct Assign : Effect<To, E> {
  static constexpr Uses uses = E::uses | Uses{.writes = To::bit, .per_row = true};
  static constexpr unsigned sources(unsigned wanted) {
    return (wanted & To::bit) == 0 ? wanted : (wanted & ~To::bit) | E::uses.reads;
  }
  E formula;
  auto parts() const { return std::tie(formula); }

  template <class Row>
  REFRAIN_FUNCTION void run(Row& row) const {
    entry<To>(row.entries) = static_cast<typename Row::Entry>(formula.value(row));
  }
};

template <class U, class V>
struct Swap : Effect<U, V> {
  static constexpr unsigned both = U::bit | V::bit;
  static constexpr Uses uses{.reads = both, .writes = both, .per_row = true};
  static constexpr unsigned sources(unsigned wanted) { return wanted | (wanted & both ? both : 0); }

  template <class Row>
  REFRAIN_FUNCTION void run(Row& row) const {
    const auto u = entry<U>(row.entries);
    entry<U>(row.entries) = entry<V>(row.entries);
    entry<V>(row.entries) = u;
  }
};

template <auto member, class E>
struct SetMember : Effect<E> {
  E formula;

  template <class At>
  REFRAIN_FUNCTION void run(At& at) const {
    auto& target = at.state.*member;
    target = static_cast<std::remove_reference_t<decltype(target)>>(formula.value(at));
  }
};

template <auto function, class... Arguments>
struct Call : Effect<Arguments...> {
  template <class At>
  REFRAIN_FUNCTION void run(At& at) const {
    (at.state.*function)(Arguments{}.value(at)...);
  }
};

template <class A, class B>
struct Then : Effect<A, B> {
  static constexpr Uses uses = [] {
    Uses both = A::uses | B::uses;
    both.reads = A::uses.reads | (B::uses.reads & ~A::uses.writes);
    return both;
  }();
  static constexpr unsigned sources(unsigned wanted) { return A::sources(B::sources(wanted)); }
  A first;
  B second;
  auto parts() const { return std::tie(first, second); }

  template <class At>
  REFRAIN_FUNCTION void run(At& at) const {
    first.run(at);
    second.run(at);
  }
};

template <class A, class B>
auto then([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (std::same_as<A, Nothing>)
    return b;
  else if constexpr (std::same_as<B, Nothing>)
    return a;
  else
    return Then<A, B>{{}, a, b};
}

}  // namespace refrain::detail::algebra
