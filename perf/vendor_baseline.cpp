// CG and BiCGStab as they are usually written for a GPU: a cuBLAS or cuSPARSE call for each line of
// the textbook, with the scalars on the host.

#include "vendor_contender.hpp"

namespace refrain::perf {
namespace {

std::vector<double> inverse_diagonal(const HostMatrix& a) {
  std::vector<double> inverse(a.rows);
  for (Index i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      if (a.column_indices[k] == i) inverse[i] = 1 / a.values[k];
  return inverse;
}

class HostScalars : public VendorContender {
 public:
  explicit HostScalars(const Problem& problem)
      : VendorContender(problem),
        inverse_(detail::upload<double>(space, "inverse diagonal", inverse_diagonal(problem.a))) {}

 protected:
  double dot(const Vector& u, const Vector& w) const {
    double sum = 0;
    check(cublasDdot(blas(), n, u.data(), 1, w.data(), 1, &sum));
    return sum;
  }
  void copy(const Vector& to, const Vector& from) const {
    check(cublasDcopy(blas(), n, from.data(), 1, to.data(), 1));
  }
  void scale(const Vector& u, double factor) const {
    check(cublasDscal(blas(), n, &factor, u.data(), 1));
  }
  /// to = to + factor from
  void add(const Vector& to, double factor, const Vector& from) const {
    check(cublasDaxpy(blas(), n, &factor, from.data(), 1, to.data(), 1));
  }
  /// to = from, over the diagonal
  void jacobi(const Vector& to, const Vector& from) const {
    check(cublasDdgmm(blas(), CUBLAS_SIDE_LEFT, n, 1, from.data(), n, inverse_.data(), 1, to.data(),
                      n));
  }

 private:
  Vector inverse_;
};

class VendorCg final : public HostScalars {
 public:
  explicit VendorCg(const Problem& problem)
      : HostScalars(problem),
        plain_(problem.method == Method::cg),
        z_(plain_ ? r : Vector(space, "z", n)) {}

  Index solve() override {
    copy(r, b);
    double rr = dot(r, r), previous_rho = 0;
    Index iterations = 0;
    for (; rr > 0 && iterations < limit; ++iterations) {
      if (!plain_) jacobi(z_, r);
      const double rho = plain_ ? rr : dot(r, z_);
      if (iterations == 0) {
        copy(p, z_);
      } else {
        scale(p, rho / previous_rho);
        add(p, 1, z_);
      }
      multiply(q);
      const double alpha = rho / dot(p, q);
      add(x, alpha, p);
      add(r, -alpha, q);
      previous_rho = rho;
      rr = dot(r, r);
    }
    space.fence();
    return iterations;
  }

 private:
  bool plain_;
  Vector z_;
};

/// With Jacobi. Each product takes its input in p, and there is no test at the half step.
class VendorBiCGStab final : public HostScalars {
 public:
  using HostScalars::HostScalars;

  Index solve() override {
    copy(r, b);
    double rr = dot(r, r), previous_rho = 0, alpha = 0, omega = 0;
    Index iterations = 0;
    for (; rr > 0 && iterations < limit; ++iterations) {
      const double rho = dot(b, r);
      if (iterations == 0) {
        copy(direction_, r);
      } else {
        add(direction_, -omega, v_);
        scale(direction_, rho / previous_rho * (alpha / omega));
        add(direction_, 1, r);
      }
      jacobi(p, direction_);
      multiply(v_);
      alpha = rho / dot(b, v_);
      add(x, alpha, p);
      add(r, -alpha, v_);
      jacobi(p, r);
      multiply(q);
      omega = dot(q, r) / dot(q, q);
      add(x, omega, p);
      add(r, -omega, q);
      previous_rho = rho;
      rr = dot(r, r);
    }
    space.fence();
    return iterations;
  }

 private:
  Vector direction_{space, "direction", n}, v_{space, "v", n};
};

}  // namespace

std::unique_ptr<Contender> cublas_and_cusparse(const Problem& problem) {
  if (problem.method == Method::jacobi_bicgstab) return std::make_unique<VendorBiCGStab>(problem);
  return std::make_unique<VendorCg>(problem);
}

}  // namespace refrain::perf
