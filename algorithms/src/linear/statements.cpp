#include <string>

#include <refrain/algorithms/linear/vectors.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail::algebra {

void check_role(std::string_view label, int id, const Role& held, const Role& wanted,
                bool written) {
  const std::string name = "number " + std::to_string(id);
  if (held.columns != wanted.columns || held.twinned != wanted.twinned)
    fail("Vectors", label, name,
         " names two kinds of vector; a Vector, a Twinned and a Basis each need their own");
  if (held.read_only && written)
    fail("Vectors", label, name, " is bound to a View of const, and cannot be changed");
}

void check_binding(std::string_view label, Index rows, const Footprint& view,
                   const Footprint& other) {
  if (view.size != rows)
    fail("Vectors", label, "they have ", rows, " rows but ", in_quotes(view.label), " holds ",
         view.shape(), " elements");
  if (overlap(view, other))
    fail("Vectors", label, in_quotes(view.label), " and ", in_quotes(other.label), " share memory");
}

}  // namespace refrain::detail::algebra
