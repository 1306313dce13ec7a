#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include <refrain/core/base/error.hpp>
#include <refrain/core/view/copy.hpp>
#include <refrain/cuda/cuda.hpp>

#include "contender.hpp"

namespace refrain::perf {

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw Error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

/// What the baselines of library calls share: handles and buffers, all made beforehand. Refrain
/// only holds their memory. They take r = b for the first residual and never check the true one,
/// and use cuSPARSE's default product, which need not repeat. All that favours them.
class VendorContender : public Contender {
 public:
  explicit VendorContender(const Problem& problem)
      : n(static_cast<int>(problem.a.rows)),
        limit(problem.iterations),
        b(detail::upload<double>(space, "b", problem.b)),
        offsets_(detail::upload<int>(space, "offsets", problem.a.offsets)),
        columns_(detail::upload<int>(space, "columns", problem.a.column_indices)),
        values_(detail::upload<double>(space, "values", problem.a.values)) {
    check(cublasSetStream(blas(), space.stream()));
    check(cublasSetWorkspace(blas(), workspace_.data(), workspace_.size()));
    check(cusparseSetStream(sparse_.get(), space.stream()));
    std::size_t bytes = 0;
    check(product_call(cusparseSpMV_bufferSize, &bytes));
    buffer_ = View<std::byte*, CudaMemory>(space, "cuSPARSE buffer", bytes + 1);
    check(product_call(cusparseSpMV_preprocess, buffer_.data()));
  }

  void reset() override {
    deep_copy(space, x, 0.0);
    space.fence();
  }

  std::vector<double> answer() override { return detail::download(space, x); }

 protected:
  using Vector = View<double*, CudaMemory>;

  cublasHandle_t blas() const { return blas_.get(); }
  /// out = A p, or A in
  void multiply(const Vector& out) const { multiply(p.data(), out.data()); }
  void multiply(double* in, double* out) const {
    check(cusparseDnVecSetValues(p_handle_.get(), in));
    check(cusparseDnVecSetValues(q_handle_.get(), out));
    check(product_call(cusparseSpMV, buffer_.data()));
  }

  Cuda space;
  int n;
  Index limit;
  Vector b, x{space, "x", n}, r{space, "r", n}, p{space, "p", n}, q{space, "q", n};

 private:
  /// Owns the handle that `create(&handle, arguments...)` makes.
  template <class Handle, class Destroy, class Create, class... Arguments>
  static std::shared_ptr<std::remove_pointer_t<Handle>> own(Destroy destroy, Create create,
                                                            Arguments... arguments) {
    Handle handle = nullptr;
    check(create(&handle, arguments...));
    return {handle, destroy};
  }

  /// One of the three calls about the product, which differ only in their last argument.
  template <class Call, class Last>
  cusparseStatus_t product_call(Call call, Last last) const {
    const double one = 1, zero = 0;
    return call(sparse_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_.get(), p_handle_.get(),
                &zero, q_handle_.get(), CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last);
  }

  std::shared_ptr<cusparseDnVecDescr> describe(const Vector& vector) const {
    return own<cusparseDnVecDescr_t>(cusparseDestroyDnVec, cusparseCreateDnVec, n, vector.data(),
                                     CUDA_R_64F);
  }

  View<int*, CudaMemory> offsets_, columns_;
  Vector values_;
  View<std::byte*, CudaMemory> buffer_, workspace_{space, "cuBLAS workspace", 32 << 20};
  std::shared_ptr<cublasContext> blas_ = own<cublasHandle_t>(cublasDestroy, cublasCreate);
  std::shared_ptr<cusparseContext> sparse_ = own<cusparseHandle_t>(cusparseDestroy, cusparseCreate);
  std::shared_ptr<cusparseSpMatDescr> a_ = own<cusparseSpMatDescr_t>(
      cusparseDestroySpMat, cusparseCreateCsr, n, n, values_.size(), offsets_.data(),
      columns_.data(), values_.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  std::shared_ptr<cusparseDnVecDescr> p_handle_ = describe(p), q_handle_ = describe(q);
};

}  // namespace refrain::perf
