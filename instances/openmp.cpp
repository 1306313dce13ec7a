#include "instances.hpp"

namespace refrain::detail {

REFRAIN_DETAIL_SOLVERS(template, OpenMP);

}  // namespace refrain::detail
