#include "backends.hpp"

namespace refrain::cli {

Backend kokkos_backend() {
  return {"kokkos", [] { return Availability{false, "this program was built without Kokkos"}; }};
}

}  // namespace refrain::cli
