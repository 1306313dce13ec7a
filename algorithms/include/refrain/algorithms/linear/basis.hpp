#pragma once

// Statements on a set of vectors whose number in use is known only on the device, such as a Krylov
// basis.

#include <refrain/algorithms/linear/statements.hpp>

namespace refrain {
namespace detail::algebra {

template <class B, class... Parts>
struct OnBasis : MadeOf<Parts...> {
  using Names = decltype(Set<B>{} | typename MadeOf<Parts...>::Names{});
  static constexpr Uses uses = MadeOf<Parts...>::uses | Uses{.per_row = true, .reads_basis = true};
};

template <class B, class J, class E>
struct SetColumn : OnBasis<B, J, E> {
  using Kind = IsStatement;
  static constexpr unsigned sources(unsigned wanted) { return wanted; }
  E formula;
  auto parts() const { return std::tie(formula); }

  template <class Row>
  REFRAIN_FUNCTION void run(Row& row) const {
    if (row.stores)
      entry<B>(row.slots)(row.index, J{}.value(row)) =
          static_cast<typename Row::Entry>(formula.value(row));
  }
};

template <class B, class J>
struct Column : OnBasis<B, J> {
  using Kind = IsFormula;

  template <Operand E>
  [[nodiscard]] auto operator=(const E& e) const {
    const auto assign = []<class F>(const F& formula) {
      check_vector_statement<F>();
      return SetColumn<B, J, F>{{}, formula};
    };
    return lift(assign, term(e));
  }
  template <class Row>
  REFRAIN_FUNCTION typename Row::Entry value(const Row& row) const {
    return entry<B>(row.slots)(row.index, J{}.value(row));
  }
};

/// The first `Count` columns.
template <class B, class Count>
struct Columns {};

/// How many columns a thread loads at once. With thirty, registers would limit a GPU to a third of
/// its threads, which at 100,000 rows made GMRES 1.5 times as slow.
inline constexpr int columns_at_once = 15;
/// The same for their dot products. A binned sum takes the registers of five doubles.
constexpr int dots_at_once = reproducible ? 5 : columns_at_once;

template <class B, class Count, auto weights>
struct Combination : OnBasis<B, Count> {
  using Kind = IsFormula;
  static constexpr Uses uses = OnBasis<B, Count>::uses | Uses{.reads_array = true};

  template <class Row, class T = typename Row::Entry>
  REFRAIN_FUNCTION T value(const Row& row) const {
    const auto& basis = entry<B>(row.slots);
    const int count = Count{}.value(row);
    T sum = 0;
    REFRAIN_DETAIL_NO_UNROLL
    for (int first = 0; first < count; first += columns_at_once) {
      // nvcc issues predicated loads only four at a time, so an unused slot reloads the first
      // column.
      const auto used = [&](int k) { return first + k < count; };
      T entries[columns_at_once];
      for (int k = 0; k < columns_at_once; ++k)
        entries[k] = basis(row.index, used(k) ? first + k : first);
      for (int k = 0; k < columns_at_once; ++k)
        sum += (used(k) ? static_cast<T>((row.state.*weights)[first + k]) : 0) * entries[k];
    }
    return sum;
  }
};

/// The dot products of `E` with some columns, from the `first` on.
template <class B, class Count, class E, int first>
struct ColumnDots : SumOf<ColumnDots<B, Count, E, first>, OnBasis<B, Count, E>> {
  struct Total {
    SumOverRows dots[dots_at_once] = {};

    static constexpr bool detail_has_bins = reproducible;
    template <class Visit>
    REFRAIN_FUNCTION void detail_each_part(const Visit& visit) {
      for (SumOverRows& dot : dots) for_each_part(dot, visit);
    }

    REFRAIN_FUNCTION friend Total operator+(Total a, const Total& b) {
      for (int k = 0; k < dots_at_once; ++k) a.dots[k] += b.dots[k];
      return a;
    }
  };

  template <class Row>
  REFRAIN_FUNCTION static void add(Total& total, const Row& row) {
    const int count = row.stores ? Count{}.value(row) - first : 0;
    const double own = E{}.value(row);
    for (int k = 0; k < dots_at_once; ++k)
      total.dots[k] += k < count ? own * entry<B>(row.slots)(row.index, first + k) : 0;
  }
};

/// Stores one group of those dot products in an array of the State. `Further` is the statement for
/// the next group, which takes a step of its own.
template <auto array, class B, class Count, class E, int first = 0>
struct Project : Effect<ColumnDots<B, Count, E, first>> {
  using Further = std::conditional_t<(first + dots_at_once < B::columns),
                                     Project<array, B, Count, E, first + dots_at_once>, Nothing>;

  /// Whether any of its columns is in use.
  template <class State>
  REFRAIN_FUNCTION bool operator()(const State& state) const {
    return Count::of(state) > first;
  }
  template <class At>
  REFRAIN_FUNCTION void run(At& at) const {
    for (int k = 0; k < dots_at_once && first + k < B::columns; ++k)
      (at.state.*array)[first + k] = entry<ColumnDots<B, Count, E, first>>(at.totals).dots[k];
  }
};

template <class B, class Count, class E>
struct Dots {};

template <class B, class State, std::size_t size>
constexpr void check_array(double (State::*)[size]) {
  static_assert(size >= B::columns, "Numbers needs an entry for each column of the Basis");
}

}  // namespace detail::algebra

namespace statements {

/// The name of a set of `count` vectors in statements, such as a Krylov basis. `id` is from 0 to
/// 23, and no Vector may have the same.
///
/// Column numbers are read from the State, and only the Checked backend checks their range.
template <int id, int count>
struct Basis {
  static_assert(0 <= id && id < 24 && count > 0, "a Basis has a number from 0 to 23, and columns");
  /// The number of vectors.
  static constexpr int columns = count;

  /// Column `j`, counted from 0, to read or to assign to.
  template <auto j>
  detail::algebra::Column<Basis, Number<j>> operator[](const Number<j>&) const {
    return {};
  }
  /// The first `n` columns, to pass to `dots` or to multiply by Numbers.
  template <auto n>
  detail::algebra::Columns<Basis, Number<n>> first(const Number<n>&) const {
    return {};
  }
};

/// The name of an array of doubles in the State, as in `Numbers<&State::h>`.
template <auto array>
struct Numbers {
  /// The statement that stores the results of `dots`. Entries beyond the columns in use may be set
  /// to 0.
  template <class B, class Count, class E>
  [[nodiscard]] auto operator=(detail::algebra::Dots<B, Count, E>) const {
    detail::algebra::check_array<B>(array);
    return detail::algebra::Project<array, B, Count, E>{};
  }
};

/// The dot products of `v` with some columns of a Basis, to assign to Numbers.
template <class B, class Count, detail::algebra::Term V>
auto dots(detail::algebra::Columns<B, Count>, const V& v) {
  using E = decltype(detail::algebra::summand(v));
  static_assert(!E::uses.reads_array,  // its first step could change them under the others
                "dots takes no formula of Numbers: assign that to a Vector first");
  return detail::algebra::Dots<B, Count, E>{};
}

/// The linear combination of some columns of a Basis, with Numbers as its coefficients.
template <class B, class Count, auto array>
auto operator*(detail::algebra::Columns<B, Count>, const Numbers<array>&) {
  detail::algebra::check_array<B>(array);
  return detail::algebra::Combination<B, Count, array>{};
}

}  // namespace statements
}  // namespace refrain
