#include "instances.hpp"

namespace refrain::detail {

REFRAIN_DETAIL_SOLVERS(template, Checked);
template class multigrid::SetUp<Checked>;

}  // namespace refrain::detail
