#include "instances.hpp"

namespace refrain::detail {

REFRAIN_DETAIL_SOLVERS(template, OpenMP);
template class multigrid::SetUp<OpenMP>;

}  // namespace refrain::detail
