// The patterns on OpenMP, against loops with OpenMP's own directives.

#include <omp.h>

#include "pattern_rows.hpp"

namespace refrain::perf {
namespace {

struct HandOpenMP {
  static void triad(Index n, double* a, const double* b, double s, const double* c) {
#pragma omp parallel for simd schedule(static)
    for (Index i = 0; i < n; ++i) a[i] = b[i] + s * c[i];
  }

  static void dot(Index n, const double* b, const double* c, double* total) {
    double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
    for (Index i = 0; i < n; ++i) sum += b[i] * c[i];
    *total = sum;
  }

  static void stencil(int side, double* next, const double* u) {
    const Index row = side, plane = row * row;
#pragma omp parallel for collapse(2) schedule(static)
    for (Index i = 1; i < row - 1; ++i) {
      for (Index j = 1; j < row - 1; ++j) {
        const Index start = i * plane + j * row;
#pragma omp simd
        for (Index at = start + 1; at < start + row - 1; ++at) {
          const double around =
              u[at - plane] + u[at + plane] + u[at - row] + u[at + row] + u[at - 1] + u[at + 1];
          next[at] = (1 - 6 * example::rate) * u[at] + example::rate * around;
        }
      }
    }
  }

  /// In two passes, which is faster than the `scan` directive's three.
  template <class T>
  static void scan(Index n, const T* in, T* out, bool with_own) {
    std::vector<T> totals(omp_get_max_threads());
#pragma omp parallel
    {
      const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
      const Index begin = n * thread / threads, end = n * (thread + 1) / threads;
      T sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index i = begin; i < end; ++i) sum += in[i];
      totals[thread] = sum;
#pragma omp barrier
      T prefix = 0;
      for (int earlier = 0; earlier < thread; ++earlier) prefix += totals[earlier];
      if (with_own) {
        for (Index i = begin; i < end; ++i) out[i] = prefix += in[i];
      } else {
        for (Index i = begin; i < end; ++i) out[i] = std::exchange(prefix, prefix + in[i]);
      }
    }
  }

  static void n_body(int n, const example::Body* bodies, example::Vector* accelerations) {
#pragma omp parallel for schedule(static)
    for (int i = 0; i < n; ++i) {
      const example::Vector place = bodies[i].position;
      example::Vector sum{};
      for (int j = 0; j < n; ++j) sum = sum + example::pull(place, bodies[j]);
      accelerations[i] = sum;
    }
  }
};

}  // namespace

void race_on_host(const Sizes& sizes) { race_patterns(OpenMP{}, HandOpenMP{}, sizes); }

}  // namespace refrain::perf
