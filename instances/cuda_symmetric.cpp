#include "instances.hpp"

namespace refrain::detail {

REFRAIN_DETAIL_SOLVERS_BY(template, Cg, Cuda);
REFRAIN_DETAIL_SOLVERS_BY(template, Cg, CudaGraph);
REFRAIN_DETAIL_SOLVERS_BY(template, Minres, Cuda);
REFRAIN_DETAIL_SOLVERS_BY(template, Minres, CudaGraph);
template class multigrid::SetUp<Cuda>;
template class multigrid::SetUp<CudaGraph>;

}  // namespace refrain::detail
