#pragma once

#include <cmath>

#include <refrain/core/portability.hpp>

namespace refrain::detail {

/// How large some entries of a matrix's row are. Those of its parts add up.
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

}  // namespace refrain::detail
