#pragma once

#include <cmath>
#include <concepts>

#include <refrain/core/base/detail/floating_point.hpp>
#include <refrain/core/base/portability.hpp>
#include <refrain/core/base/reducers.hpp>
#include <refrain/core/team.hpp>

namespace refrain::detail {

/// A 2-norm in one pass that neither overflows nor underflows: very large and very small entries
/// are scaled by a power of two and summed apart from the rest.
class Norm {
 public:
  REFRAIN_FUNCTION void add(double value) {
    const double size = std::fabs(value);
    if (size > 0x1p480)
      large_ += square(value * down);
    else if (size < 0x1p-480)
      small_ += square(value * up);
    else
      medium_ += value * value;
  }

  REFRAIN_FUNCTION friend Norm operator+(Norm a, const Norm& b) {
    a.small_ += b.small_;
    a.medium_ += b.medium_;
    a.large_ += b.large_;
    return a;
  }

  REFRAIN_FUNCTION double value() const {
    // Under -ffast-math the tests below could pass over a NaN.
    if (const double all = small_ + medium_ + large_; !is_finite(all)) return all;
    if (large_ != 0) return std::sqrt(large_ + as_computed(medium_ * down) * down) * up;
    if (medium_ != 0) return std::sqrt(medium_ + as_computed(small_ * down) * down);
    return std::sqrt(small_) * down;
  }

 private:
  static constexpr double up = 0x1p600;
  static constexpr double down = 0x1p-600;

  REFRAIN_FUNCTION static double square(double scaled) {
    scaled = as_computed(scaled);
    return scaled * scaled;
  }

  double small_ = 0;
  double medium_ = 0;
  double large_ = 0;
};

// Sums over the entries of a matrix's row.

/// A plain sum of products, and the sum of their sizes, which bounds its rounding error.
struct Rounded {
  double value = 0;
  double magnitude = 0;

  REFRAIN_FUNCTION static Rounded product(double a, double b) { return {a * b, std::fabs(a * b)}; }

  REFRAIN_FUNCTION friend Rounded operator+(const Rounded& a, const Rounded& b) {
    return {a.value + b.value, a.magnitude + b.magnitude};
  }

  /// Whether cancellation has cost at most 30 of the 53 bits.
  REFRAIN_FUNCTION bool trustworthy() const { return std::fabs(value) >= 0x1p-30 * magnitude; }
};

/// A sum of products that carries its own rounding error, and so comes out as if computed in twice
/// the precision of a double.
struct Compensated {
  double rounded = 0;
  double error = 0;

  REFRAIN_FUNCTION static Compensated product(double a, double b) {
#ifdef __CUDA_ARCH__
    const double p = __dmul_rn(a, b);  // nvcc would contract a * b into the addition that follows
    return {p, std::fma(a, b, -p)};
#else
#ifdef __clang__
#pragma clang fp reassociate(off)  // or -ffast-math splits the fma, and the error is 0
#endif
    const double p = as_computed(a * b);
    return {p, __builtin_fma(a, b, -p)};
#endif
  }

  REFRAIN_FUNCTION friend Compensated operator+(const Compensated& a, const Compensated& b) {
    const double sum = as_computed(a.rounded + b.rounded);
    const double share_of_b = as_computed(sum - a.rounded);
    const double share_of_a = as_computed(sum - share_of_b);
    const double lost = as_computed(a.rounded - share_of_a) + as_computed(b.rounded - share_of_b);
    return {sum, as_computed(a.error + (b.error + lost))};
  }

  REFRAIN_FUNCTION double value() const { return rounded + error; }
};

/// One entry of a row.
struct RowEntry {
  int column;
  double value;
};

/// The diagonal entry and the largest other magnitude among some of a row's entries. `+` joins two
/// parts of a row.
struct RowSize {
  double diagonal = 0;
  /// The largest magnitude off the diagonal.
  double largest = 0;

  REFRAIN_FUNCTION static RowSize of_entry(double value, bool on_diagonal) {
    return on_diagonal ? RowSize{value, 0} : RowSize{0, std::fabs(value)};
  }
  REFRAIN_FUNCTION friend RowSize operator+(const RowSize& a, const RowSize& b) {
    return {a.diagonal + b.diagonal, a.largest < b.largest ? b.largest : a.largest};
  }
};

/// The sum of `term(k)` for k in [begin, end), shared among a team. It is not unrolled, as the
/// copies would crowd a fused kernel's registers.
template <class Total, class Team, class I, class Term>
REFRAIN_DETAIL_PER_ROW Total team_sum(const Team& team, I begin, I end, const Term& term) {
  const Sharers lanes = detail_sharers(team);
  Total total{};
  REFRAIN_DETAIL_NO_UNROLL
  for (I k = begin + lanes.rank; k < end; k += lanes.count) total = total + term(k);
  return detail_joined(team, Sum<Total>{}, total);
}

/// The term `value * v(column)` of a row, as a `Total`.
template <class Total, class Vector>
struct Times {
  const Vector& v;

  template <class T>
  REFRAIN_FUNCTION Total operator()(T value, Index column) const {
    if constexpr (std::floating_point<Total>)
      return static_cast<Total>(value * entry_of(v, column));
    else
      return Total::product(value, entry_of(v, column));
  }
};

/// The term that gives the RowSize of one entry of `row`.
struct SizeIn {
  Index row;
  REFRAIN_FUNCTION RowSize operator()(double value, Index column) const {
    return RowSize::of_entry(value, column == row);
  }
};

/// b minus row i times `v`, right to about six digits however much cancels. On an ill-conditioned
/// matrix the rounding error of a plain sum can be as large as the residual itself. `rows` has
/// `detail_sum<Total>(team, i, term)`, the sum of `term(value, column)` over row i.
template <class Rows, class Team, class Vector>
REFRAIN_DETAIL_PER_ROW Rounded accurate_residual(const Rows& rows, const Team& team, Index i,
                                                 double b, const Vector& v) {
  const auto excess = [&]<class Total>(const Total& minus_b) {
    return minus_b + rows.template detail_sum<Total>(team, i, Times<Total, Vector>{v});
  };
  const Rounded plain = excess(Rounded{-b});
  return {-(plain.trustworthy() ? plain.value : excess(Compensated{-b}).value()), plain.magnitude};
}

}  // namespace refrain::detail
