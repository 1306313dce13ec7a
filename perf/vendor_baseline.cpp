// The Krylov methods as they are usually written for a GPU: a cuBLAS or cuSPARSE call for each line
// of the textbook, with the scalars on the host.

#include <algorithm>
#include <cmath>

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

/// Without a preconditioner. The vectors of its recurrences change places, and none is copied.
class VendorMinres final : public HostScalars {
 public:
  using HostScalars::HostScalars;

  Index solve() override {
    copy(p, b);
    deep_copy(space, d_, 0.0);
    deep_copy(space, old_d_, 0.0);
    double beta = std::sqrt(dot(p, p)), phi_bar = beta, c = -1, s = 0, near = 0, far = 0;
    Index iterations = 0;
    for (; phi_bar > 0 && iterations < limit; ++iterations) {
      scale(p, 1 / beta);
      multiply(q);
      if (iterations > 0) add(q, -beta, r);
      const double alpha = dot(p, q);
      add(q, -alpha, p);
      beta = std::sqrt(dot(q, q));
      const double delta = c * near + s * alpha, gamma_bar = s * near - c * alpha;
      const double gamma = std::hypot(gamma_bar, beta);
      scale(old_d_, -far / gamma);
      add(old_d_, -delta / gamma, d_);
      add(old_d_, 1 / gamma, p);
      std::swap(d_, old_d_);
      far = s * beta, near = -c * beta;
      c = gamma_bar / gamma, s = beta / gamma;
      add(x, c * phi_bar, d_);
      phi_bar *= s;
      std::swap(r, p);
      std::swap(p, q);
    }
    space.fence();
    return iterations;
  }

 private:
  Vector d_{space, "d", n}, old_d_{space, "old d", n};
};

/// GMRES(30) without a preconditioner. Classical Gram-Schmidt is two dense products, and the host
/// waits once an iteration, for the column of H and its norm together.
class VendorGmres final : public HostScalars {
 public:
  using HostScalars::HostScalars;

  Index solve() override {
    Index iterations = 0;
    while (iterations < limit) {
      copy(column(0), b);
      if (iterations > 0) {
        multiply(x.data(), q.data());
        add(column(0), -1, q);
      }
      const int columns = static_cast<int>(std::min<Index>(length, limit - iterations));
      cycle(columns);
      iterations += columns;
    }
    space.fence();
    return iterations;
  }

 private:
  static constexpr int length = 30;

  Vector column(int j) const { return {first_ + Index{j} * n, n}; }
  /// out = factor V in + kept out, or with V transposed, over V's first columns
  void gemv(cublasOperation_t how, int columns, double factor, const double* in, double kept,
            double* out) const {
    check(cublasDgemv(blas(), how, n, columns, &factor, first_, n, in, 1, &kept, out, 1));
  }

  void cycle(int columns) const {
    double triangle[length][length], cosine[length], sine[length], g[length + 1];
    auto* const h = static_cast<double*>(h_on_host_.get());
    double norm = g[0] = std::sqrt(dot(column(0), column(0)));
    for (int j = 0; j < columns; ++j) {
      const Vector next = column(j + 1);
      scale(column(j), 1 / norm);
      multiply(column(j).data(), next.data());
      gemv(CUBLAS_OP_T, j + 1, 1, next.data(), 0, h_.data());
      gemv(CUBLAS_OP_N, j + 1, -1, h_.data(), 1, next.data());
      check(cublasGetVectorAsync(j + 1, sizeof(double), h_.data(), 1, h, 1, space.stream()));
      norm = std::sqrt(dot(next, next));
      double last = h[0];
      for (int k = 0; k < j; ++k) {
        triangle[j][k] = cosine[k] * last + sine[k] * h[k + 1];
        last = cosine[k] * h[k + 1] - sine[k] * last;
      }
      triangle[j][j] = std::hypot(last, norm);
      cosine[j] = last / triangle[j][j], sine[j] = norm / triangle[j][j];
      g[j + 1] = -sine[j] * g[j], g[j] *= cosine[j];
    }
    for (int j = columns - 1; j >= 0; --j) {
      h[j] = g[j] / triangle[j][j];
      for (int k = 0; k < j; ++k) g[k] -= triangle[j][k] * h[j];
    }
    check(cublasSetVectorAsync(columns, sizeof(double), h, 1, h_.data(), 1, space.stream()));
    gemv(CUBLAS_OP_N, columns, 1, h_.data(), 1, x.data());
  }

  Vector basis_{space, "basis", Index{n} * (length + 1)}, h_{space, "h", length};
  double* first_ = basis_.data();
  detail::Staging h_on_host_ = space.queue().allocate_staging(length * sizeof(double));
};

}  // namespace

std::unique_ptr<Contender> cublas_and_cusparse(const Problem& problem) {
  if (problem.method == Method::jacobi_bicgstab) return std::make_unique<VendorBiCGStab>(problem);
  if (problem.method == Method::minres) return std::make_unique<VendorMinres>(problem);
  if (problem.method == Method::gmres) return std::make_unique<VendorGmres>(problem);
  return std::make_unique<VendorCg>(problem);
}

}  // namespace refrain::perf
