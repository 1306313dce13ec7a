#include "refrain_contender.hpp"

namespace refrain::perf {

std::unique_ptr<Contender> refrain_openmp(const Problem& problem) {
  return refrain_on(OpenMP{}, problem);
}

}  // namespace refrain::perf
