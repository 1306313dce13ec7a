// CG as it is usually written for a GPU: a cuBLAS or cuSPARSE call for each line of the textbook,
// with the scalars on the host. Handles and buffers are made beforehand. Refrain only holds its
// memory. It takes r = b for the first residual and never checks the true one, which favours it.

#include <cublas_v2.h>
#include <cusparse.h>

#include <refrain/core/error.hpp>
#include <refrain/cuda/cuda.hpp>

#include "contender.hpp"

namespace refrain::perf {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw Error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

/// Owns the handle that `create(&handle, arguments...)` makes.
template <class Handle, class Destroy, class Create, class... Arguments>
std::shared_ptr<std::remove_pointer_t<Handle>> own(Destroy destroy, Create create,
                                                   Arguments... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...));
  return {handle, destroy};
}

class VendorContender final : public Contender {
 public:
  explicit VendorContender(const Problem& problem)
      : n_(static_cast<int>(problem.a.rows)),
        limit_(problem.iterations),
        offsets_(detail::upload<int>(space_, "offsets", problem.a.offsets)),
        columns_(detail::upload<int>(space_, "columns", problem.a.column_indices)),
        values_(detail::upload<double>(space_, "values", problem.a.values)),
        b_(detail::upload<double>(space_, "b", problem.b)) {
    check(cublasSetStream(blas_.get(), space_.queue().stream()));
    check(cusparseSetStream(sparse_.get(), space_.queue().stream()));
    std::size_t bytes = 0;
    check(product_call(cusparseSpMV_bufferSize, &bytes));
    buffer_ = View<std::byte*, CudaMemory>(space_, "cuSPARSE buffer", bytes + 1);
    check(product_call(cusparseSpMV_preprocess, buffer_.data()));
  }

  void reset() override {
    deep_copy(space_, x_, 0.0);
    space_.fence();
  }

  Index solve() override {
    cublasHandle_t blas = blas_.get();
    double *x = x_.data(), *r = r_.data(), *p = p_.data(), *q = q_.data();
    double rho = 0;
    check(cublasDcopy(blas, n_, b_.data(), 1, r, 1));
    check(cublasDcopy(blas, n_, r, 1, p, 1));
    check(cublasDdot(blas, n_, r, 1, r, 1, &rho));
    Index iterations = 0;
    for (double previous_rho = 0; rho > 0 && iterations < limit_; ++iterations) {
      if (iterations > 0) {
        const double beta = rho / previous_rho;
        check(cublasDscal(blas, n_, &beta, p, 1));
        check(cublasDaxpy(blas, n_, &one, r, 1, p, 1));
      }
      check(product_call(cusparseSpMV, buffer_.data()));
      double pq = 0;
      check(cublasDdot(blas, n_, p, 1, q, 1, &pq));
      const double alpha = rho / pq, minus_alpha = -alpha;
      check(cublasDaxpy(blas, n_, &alpha, p, 1, x, 1));
      check(cublasDaxpy(blas, n_, &minus_alpha, q, 1, r, 1));
      previous_rho = rho;
      check(cublasDdot(blas, n_, r, 1, r, 1, &rho));
    }
    space_.fence();
    return iterations;
  }

  std::vector<double> answer() override { return detail::download(space_, x_); }

 private:
  using Vector = View<double*, CudaMemory>;
  static constexpr double one = 1, zero = 0;

  /// One of the three calls about q = A p, which differ only in their last argument.
  template <class Call, class Last>
  cusparseStatus_t product_call(Call call, Last last) {
    return call(sparse_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_.get(), p_handle_.get(),
                &zero, q_handle_.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last);
  }

  std::shared_ptr<cusparseDnVecDescr> describe(const Vector& vector) const {
    return own<cusparseDnVecDescr_t>(cusparseDestroyDnVec, cusparseCreateDnVec, n_, vector.data(),
                                     CUDA_R_64F);
  }

  Cuda space_;
  int n_;
  Index limit_;
  View<int*, CudaMemory> offsets_, columns_;
  Vector values_, b_;
  Vector x_{space_, "x", n_}, r_{space_, "r", n_}, p_{space_, "p", n_}, q_{space_, "q", n_};
  View<std::byte*, CudaMemory> buffer_;
  std::shared_ptr<cublasContext> blas_ = own<cublasHandle_t>(cublasDestroy, cublasCreate);
  std::shared_ptr<cusparseContext> sparse_ = own<cusparseHandle_t>(cusparseDestroy, cusparseCreate);
  std::shared_ptr<cusparseSpMatDescr> a_ = own<cusparseSpMatDescr_t>(
      cusparseDestroySpMat, cusparseCreateCsr, n_, n_, values_.size(), offsets_.data(),
      columns_.data(), values_.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  std::shared_ptr<cusparseDnVecDescr> p_handle_ = describe(p_), q_handle_ = describe(q_);
};

}  // namespace

std::unique_ptr<Contender> cublas_and_cusparse(const Problem& problem) {
  return std::make_unique<VendorContender>(problem);
}

}  // namespace refrain::perf
