#include <refrain/core/csr_view.hpp>
#include <refrain/core/error.hpp>

namespace refrain::detail {

void check_csr_extents(Index offsets, Index columns, Index values) {
  if (offsets < 1) fail("CsrView", {}, "the offsets need rows + 1 elements, but are empty");
  if (columns != values)
    fail("CsrView", {},
         "there are " + std::to_string(columns) + " columns but " + std::to_string(values) +
             " values");
  if (offsets - 1 > max_csr_size || values > max_csr_size)
    fail("CsrView", {}, "it holds at most " + std::to_string(max_csr_size) + " rows and entries");
}

// Fitted to six public matrices on Hopper: rows of up to 10 entries are best left to one lane, a
// team of 2 loses more to its shuffles than it gains, and otherwise a lane should have about 8.
int csr_lanes(Index rows, Index nonzeros) {
  if (nonzeros <= 10 * rows) return 1;
  int lanes = 4;
  while (lanes < 32 && nonzeros > 8 * rows * lanes) lanes *= 2;
  return lanes;
}

void fail_csr_row(std::string_view label, Index row, Index rows, Index nonzeros) {
  fail("CsrView", label,
       "row " + std::to_string(row) +
           " (counting from 0) is malformed: offsets must rise from 0 to " +
           std::to_string(nonzeros) + ", and columns lie between 0 and " +
           std::to_string(rows - 1));
}

}  // namespace refrain::detail
