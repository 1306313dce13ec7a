// CG as it is usually written for a GPU: a cuBLAS or cuSPARSE call for each line of the textbook,
// with the scalars on the host.

#include "vendor_contender.hpp"

namespace refrain::perf {
namespace {

class HostScalars final : public VendorContender {
 public:
  using VendorContender::VendorContender;

  Index solve() override {
    const double one = 1;
    double rho = 0;
    check(cublasDcopy(blas(), n, b.data(), 1, r.data(), 1));
    check(cublasDcopy(blas(), n, r.data(), 1, p.data(), 1));
    check(cublasDdot(blas(), n, r.data(), 1, r.data(), 1, &rho));
    Index iterations = 0;
    for (double previous_rho = 0; rho > 0 && iterations < limit; ++iterations) {
      if (iterations > 0) {
        const double beta = rho / previous_rho;
        check(cublasDscal(blas(), n, &beta, p.data(), 1));
        check(cublasDaxpy(blas(), n, &one, r.data(), 1, p.data(), 1));
      }
      multiply();
      double pq = 0;
      check(cublasDdot(blas(), n, p.data(), 1, q.data(), 1, &pq));
      const double alpha = rho / pq, minus_alpha = -alpha;
      check(cublasDaxpy(blas(), n, &alpha, p.data(), 1, x.data(), 1));
      check(cublasDaxpy(blas(), n, &minus_alpha, q.data(), 1, r.data(), 1));
      previous_rho = rho;
      check(cublasDdot(blas(), n, r.data(), 1, r.data(), 1, &rho));
    }
    space.fence();
    return iterations;
  }
};

}  // namespace

std::unique_ptr<Contender> cublas_and_cusparse(const Problem& problem) {
  return std::make_unique<HostScalars>(problem);
}

}  // namespace refrain::perf
