#pragma once

// The scale of a row, for ScaledNorms, from whatever its operator can tell. It is found anew in
// each pass that needs it, so it takes no memory and follows new values.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include <refrain/algorithms/linear/detail/products.hpp>
#include <refrain/algorithms/linear/detail/sums.hpp>
#include <refrain/algorithms/solvers/detail/scaled_norms.hpp>
#include <refrain/core/base/philox.hpp>
#include <refrain/core/program/steps.hpp>

namespace refrain::detail {

REFRAIN_FUNCTION inline InverseScale inverse_of(double scale) {
  const double inverse = scale >= std::numeric_limits<double>::min() ? 1 / scale : 0;
  return {inverse, inverse};
}

/// A row's scale is the magnitude of its diagonal entry. If that is 0 it is the row's largest
/// magnitude, and 1 for an empty row. In the row-scaled test, a diagonal entry of at most
/// `negligible` times the largest counts as 0, as it would demand a residual below rounding. In the
/// symmetrically scaled test it stands, since such scaling can make a diagonal entry that small.
REFRAIN_FUNCTION inline InverseScale scale_of(const RowSize& size, double negligible) {
  const double diagonal = std::fabs(size.diagonal);
  InverseScale inverse = inverse_of(diagonal > 0 ? diagonal : size.largest > 0 ? size.largest : 1);
  if (diagonal > 0 && diagonal <= negligible * size.largest) inverse.by_rows = 1 / size.largest;
  return inverse;
}

/// Entries from 1 to 2 with no pattern, so that a row's terms do not cancel.
template <class T>
struct Probe {
  REFRAIN_FUNCTION T operator()(Index j) const {
    const std::uint32_t mixed = static_cast<std::uint32_t>(j + 1) * 0x9E3779B9U;
    return 1 + T((mixed ^ (mixed >> 15)) * 0x85EBCA6BU) * T(0x1p-32);
  }
};

template <class A>
concept TellsDiagonal = requires(const A a, Index i) {
  { a.diagonal(i) } -> std::convertible_to<double>;
};

/// One of the library's operators, whose `lanes()` threads share the measuring of a row.
template <class A, class Space>
concept MeasuresRows =
    requires(const A a, const typename Space::Team team) { a.detail_row_size(team, Index{}); };

/// The scale of a row of an operator that multiplies by rows, or measures them.
template <class A, class Member>
REFRAIN_DETAIL_PER_ROW InverseScale row_scale(const A& a, const Member& member, double negligible) {
  using T = typename A::value_type;
  const Index i = RowPlace(member).index();
  if constexpr (requires { a.detail_row_size(member, i); }) {
    return scale_of(a.detail_row_size(member, i), negligible);
  } else {
    RowSize size;
    if constexpr (TellsDiagonal<A>)
      size.diagonal = diagonal_of(a, i);
    else
      size.diagonal = row_of(a, member, UnitVector<T>{i});
    if (size.diagonal == 0) size.largest = std::fabs(row_of(a, member, Probe<T>{}));
    return scale_of(size, negligible);
  }
}

/// For an opaque operator, these give the scale of row i as `scales(i, negligible)`.
template <class A>
struct ScalesOfDiagonal {
  A a;
  REFRAIN_FUNCTION InverseScale operator()(Index i, double negligible) const {
    if constexpr (requires { a.detail_row_size(i); })
      return scale_of(a.detail_row_size(i), negligible);
    else
      return inverse_of(std::fabs(static_cast<double>(diagonal_of(a, i))));
  }
};
template <class M>
struct ScalesOfPreconditioner {
  M m;
  REFRAIN_FUNCTION InverseScale operator()(Index i, double) const {
    const double inverse = std::fabs(row_of(m, i, UnitVector<typename M::value_type>{i}));
    return is_finite(inverse) ? InverseScale{inverse, inverse} : InverseScale{};
  }
};
struct NoScales {
  REFRAIN_FUNCTION InverseScale operator()(Index, double) const { return {}; }
};

/// The most exact source of row scales that the operator and its preconditioner offer.
template <class A, class M>
auto scales_of([[maybe_unused]] const A& a, [[maybe_unused]] const M& m) {
  if constexpr (requires { a.probed_scales(); })
    return a.probed_scales();
  else if constexpr (TellsDiagonal<A>)
    return ScalesOfDiagonal<A>{a};
  else if constexpr (DiagonalOperator<M>)
    return ScalesOfPreconditioner<M>{m};
  else
    return NoScales{};
}

// An opaque operator may not tell the scale of a row. A solve then begins by multiplying a few
// random vectors, and keeps the exponent of each row's largest product.

/// With three probes, about one row in ten million of a Poisson matrix seems 100 times too small.
inline constexpr int probes = 3;

/// The scale that `told` gives, or else the probed one.
template <class WithProblem, class Memory>
struct ProbedScales {
  WithProblem told;
  View<const std::int16_t*, Memory> exponents;

  REFRAIN_FUNCTION InverseScale operator()(Index i, double negligible) const {
    const InverseScale known = told(i, negligible);
    return known.by_rows > 0 ? known : inverse_of(std::ldexp(1.0, exponents(i)));
  }
};

/// Takes the last probe's product, if there is one, and draws the next: from 1 to 2, of either
/// sign.
template <class Vector, class Memory, class T = typename Vector::value_type>
struct NextProbe {
  static constexpr Cost cost = Cost::light;
  Vector probe, product;
  View<std::int16_t*, Memory> exponents;
  int done;
  Index first_row;

  REFRAIN_FUNCTION void operator()(Index i) const {
    constexpr int unseen = std::numeric_limits<std::int16_t>::min();
    const double entry = done > 0 ? product(i) : 0;
    int exponent = done > 0 ? exponents(i) : unseen;
    if (entry != 0 && is_finite(entry) && std::ilogb(entry) > exponent)
      exponent = std::ilogb(entry);
    exponents(i) = static_cast<std::int16_t>(done == probes && exponent == unseen ? 0 : exponent);
    const double draw = 2 * Philox(done)(static_cast<std::uint64_t>(first_row + i)).uniform() - 1;
    probe(i) = static_cast<T>(draw < 0 ? draw - 1 : draw + 1);
  }
};

/// An opaque operator in a solver, with the row scales that probing has found.
template <class A, class Space>
class Probed {
 public:
  using value_type = typename A::value_type;
  using Vector = VectorFor<A, Space>;
  static constexpr bool is_steady = DeclaredSteady<A>;

  Probed(const Space& space, const A& a)
      : a_(a), first_row_(first_of(space, a.rows())), exponents_(space, "row scales", a.rows()) {}

  Index rows() const { return a_.rows(); }
  void apply(const Space& space, const Vector& in, const Vector& out) const {
    a_.apply(space, in, out);
  }

  /// The steps that probe the operator. They overwrite both vectors.
  auto probe_steps(const Space& space, const Vector& probe, const Vector& product) const {
    const auto next = [&, this](int done) {
      return for_step("probe", rows(),
                      NextProbe<Vector, Memory>{probe, product, exponents_, done, first_row_});
    };
    const Recording multiply = record_product(space, "probe", a_, probe, product);
    static_assert(probes == 3);
    return sequence(next(0), multiply, next(1), multiply, next(2), multiply, next(3));
  }

  auto probed_scales() const {
    const auto told = scales_of(a_, NoPreconditioner{});
    return ProbedScales<decltype(told), Memory>{told, exponents_};
  }

 private:
  using Memory = typename Space::Memory;

  A a_;
  Index first_row_;
  View<std::int16_t*, Memory> exponents_;
};

template <class A>
inline constexpr bool is_probed = false;
template <class A, class Space>
inline constexpr bool is_probed<Probed<A, Space>> = true;

/// Whether some row's scale may be unknown. A positive definite matrix has no 0 on its diagonal.
template <class A, class M, class Space, bool definite>
concept NeedsProbes = !RowWise<A, Space> && !MeasuresRows<A, Space> && !requires(const A a) {
  a.detail_row_size(Index{});
} && !DiagonalOperator<M> && !(definite && TellsDiagonal<A>);

}  // namespace refrain::detail
