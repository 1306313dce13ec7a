#include <cstdint>

#include <refrain/core/copy.hpp>
#include <refrain/core/error.hpp>

namespace refrain::detail {
namespace {

std::string shape(const CopyOperand& operand) {
  std::string text = std::to_string(operand.extents[0]);
  if (operand.rank == 2) text += " x " + std::to_string(operand.extents[1]);
  return text;
}

/// Whether two blocks of `bytes` each have any byte in common.
bool overlap(const void* a, const void* b, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(a);
  const auto second = reinterpret_cast<std::uintptr_t>(b);
  return first < second + bytes && second < first + bytes;
}

}  // namespace

void check_vectors(std::string_view operation, Index rows, const CopyOperand& in,
                   const CopyOperand& out, std::size_t element_bytes) {
  for (const CopyOperand* vector : {&in, &out})
    if (vector->extents[0] != rows)
      fail(operation, {},
           "the matrix has " + std::to_string(rows) + " rows but " + in_quotes(vector->label) +
               " holds " + shape(*vector) + " elements");
  if (overlap(in.data, out.data, static_cast<std::size_t>(rows) * element_bytes))
    fail(operation, {},
         "the vectors " + in_quotes(in.label) + " and " + in_quotes(out.label) + " share memory");
}

void check_copy(const CopyOperand& to, const CopyOperand& from, std::size_t bytes) {
  if (to.extents[0] != from.extents[0] || to.extents[1] != from.extents[1])
    fail("deep_copy", {},
         in_quotes(to.label) + " holds " + shape(to) + " elements but " + in_quotes(from.label) +
             " holds " + shape(from));
  if (to.data != from.data && overlap(to.data, from.data, bytes))
    fail("deep_copy", {}, in_quotes(to.label) + " overlaps " + in_quotes(from.label));
}

}  // namespace refrain::detail
