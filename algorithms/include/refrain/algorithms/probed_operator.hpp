#pragma once

// An opaque operator may not tell the scale of a row. A solve then begins by multiplying a few
// random vectors, and keeps the exponent of each row's largest product.

#include <cmath>
#include <cstdint>
#include <limits>

#include <refrain/algorithms/product_steps.hpp>
#include <refrain/algorithms/row_scales.hpp>
#include <refrain/core/philox.hpp>

namespace refrain::detail {

/// A row of Poisson's matrix then seems 100 times too small about once in ten million.
inline constexpr int probes = 3;

/// The scale that `told` gives, or else the probed one.
template <class Told, class Memory>
struct ProbedScales {
  Told told;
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

  template <class State>
  REFRAIN_FUNCTION void operator()(Index i, const State&) const {
    constexpr int unseen = std::numeric_limits<std::int16_t>::min();
    const double entry = done > 0 ? product(i) : 0;
    int exponent = done > 0 ? exponents(i) : unseen;
    if (entry != 0 && is_finite(entry) && std::ilogb(entry) > exponent)
      exponent = std::ilogb(entry);
    exponents(i) = static_cast<std::int16_t>(done == probes && exponent == unseen ? 0 : exponent);
    const double draw = 2 * Philox(done)(static_cast<std::uint64_t>(i)).uniform() - 1;
    probe(i) = static_cast<T>(draw < 0 ? draw - 1 : draw + 1);
  }
};

/// Such an operator in a solver.
template <class A, class Space>
class Probed {
 public:
  using value_type = typename A::value_type;
  using Vector = VectorFor<A, Space>;
  static constexpr bool is_steady = DeclaredSteady<A>;

  Probed(const Space& space, const A& a) : a_(a), exponents_(space, "row scales", a.rows()) {}

  Index rows() const { return a_.rows(); }
  void apply(const Space& space, const Vector& in, const Vector& out) const {
    a_.apply(space, in, out);
  }

  /// They overwrite both vectors.
  auto probe_steps(const Space& space, const Vector& probe, const Vector& product) const {
    const auto next = [&, this](int done) {
      return for_step("probe", rows(), NextProbe<Vector, Memory>{probe, product, exponents_, done});
    };
    const Recording multiply =
        record_part(space, "probe", [&, this] { apply(space, probe, product); }, Author::callback);
    static_assert(probes == 3);
    return sequence(next(0), multiply, next(1), multiply, next(2), multiply, next(3));
  }

  auto scales() const {
    const auto told = scales_of<Space>(a_, NoPreconditioner{});
    return ProbedScales<decltype(told), Memory>{told, exponents_};
  }

 private:
  using Memory = typename Space::Memory;

  A a_;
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
} && !DiagonalOperator<M, Space> && !(definite && TellsDiagonal<A>);

}  // namespace refrain::detail
