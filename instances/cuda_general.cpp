#include "instances.hpp"

namespace refrain::detail {

REFRAIN_DETAIL_SOLVERS_BY(template, BiCGStab, Cuda);
REFRAIN_DETAIL_SOLVERS_BY(template, BiCGStab, CudaGraph);
REFRAIN_DETAIL_SOLVERS_BY(template, Gmres<30>, Cuda);
REFRAIN_DETAIL_SOLVERS_BY(template, Gmres<30>, CudaGraph);

}  // namespace refrain::detail
