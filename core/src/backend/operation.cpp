#include <refrain/core/backend/detail/operation.hpp>

namespace refrain::detail {
namespace {

// Every rank abandons all the collective calls that it has not made, so they stay in step.
void abandon(std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    if (operation.abandon)
      operation.abandon();
    else if (operation.parts)
      abandon(*operation.parts);
  }
}

}  // namespace

void replay(std::span<const Operation> operations) {
  for (std::size_t k = 0; k < operations.size(); ++k) {
    try {
      operations[k].enqueue();
    } catch (...) {
      abandon(operations.subspan(k + 1));
      throw;
    }
  }
}

}  // namespace refrain::detail
