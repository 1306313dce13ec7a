#include "refrain_contender.hpp"

namespace refrain::perf {

std::unique_ptr<Contender> refrain_over_cusparse(const Problem& problem) {
  const CudaGraph space;
  const CusparseOperator a(space, to_csr_view(space, problem.a));
  return refrain_on(space, ConjugateGradient(space, a), problem);
}

std::unique_ptr<Contender> refrain_cuda(const Problem& problem) {
  return refrain_on(Cuda{}, problem);
}

std::unique_ptr<Contender> refrain_graph(const Problem& problem) {
  return refrain_on(CudaGraph({.lowering = Lowering::graph}), problem);
}

std::unique_ptr<Contender> refrain_fused(const Problem& problem) {
  return refrain_on(CudaGraph({.lowering = Lowering::fused}), problem);
}

std::unique_ptr<Contender> refrain_automatic(const Problem& problem) {
  return refrain_on(CudaGraph{}, problem);
}

}  // namespace refrain::perf
