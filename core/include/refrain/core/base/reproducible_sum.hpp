#pragma once

#include <concepts>

#include <refrain/core/base/detail/bins.hpp>
#include <refrain/core/base/reducers.hpp>

namespace refrain {

/// A sum of floats or doubles that is bitwise reproducible, however its terms are ordered and
/// grouped. It starts at 0. Each term loses less than 2^-63 of the largest, and the total is
/// rounded only when it is converted. Infinities and NaNs add up as usual, but a partial sum cannot
/// overflow.
template <class T>
  requires std::same_as<T, double> || std::same_as<T, float>
class BinnedSum final {
 public:
  BinnedSum() = default;
  /// The sum of one term.
  REFRAIN_FUNCTION explicit BinnedSum(double term) { bins_.add(term); }

  /// Adds a term.
  REFRAIN_FUNCTION BinnedSum& operator+=(double term) {
    bins_.add(term);
    return *this;
  }
  /// Subtracts a term.
  REFRAIN_FUNCTION BinnedSum& operator-=(double term) { return *this += -term; }
  /// Adds all the terms of another sum.
  REFRAIN_FUNCTION BinnedSum& operator+=(const BinnedSum& other) {
    bins_ = bins_ + other.bins_;
    return *this;
  }
  REFRAIN_FUNCTION friend BinnedSum operator+(BinnedSum a, const BinnedSum& b) { return a += b; }

  /// The total, rounded to the nearest double and then converted to `T`.
  REFRAIN_FUNCTION operator T() const { return static_cast<T>(bins_.rounded()); }

  static constexpr bool detail_has_bins = true;
  template <class Visit>
  REFRAIN_FUNCTION void detail_each_part(const Visit& visit) {
    detail::for_each_part(bins_, visit);
  }

 private:
  detail::Bins bins_;
};

/// The reducer for a bitwise reproducible sum. Its total, a BinnedSum, is the same on every backend
/// and for any number of threads or ranks.
template <class T>
using ReproducibleSum = Sum<BinnedSum<T>>;

}  // namespace refrain
