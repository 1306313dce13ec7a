#pragma once

// Restarted GMRES, after Saad and Schultz (1986), in Saad's flexible form (1993): the
// preconditioner is on the right, and may change from one iteration to the next. V is an
// orthonormal basis by classical Gram-Schmidt, Z = M V, and A Z = V H. Rotations make H triangular
// as it grows, and x = x0 + Z y has the least residual.
//
// r is the next column of V before it is normalised, so that its length is found in the step that
// forms it. Iteration j is two steps, and one more for each 15 columns after the first 15. It reads
// the matrix once and moves about 2 j + 9 vectors, and 3 more with Jacobi.

#include <cmath>
#include <string_view>

#include <refrain/algorithms/solvers/solver.hpp>

namespace refrain {
namespace methods {

/// The flexible GMRES method, restarted after `length` iterations, for any square matrix.
/// refrain::GMRES is its solver.
template <int length>
struct Gmres {
  static_assert(1 <= length && length <= 64, "GMRES restarts after 1 to 64 iterations");
  /// The solver's name in errors.
  static constexpr std::string_view name = "GMRES";
  /// Its label in profiles.
  static constexpr std::string_view label = "gmres";
  /// The matrices that it is for.
  static constexpr Matrices matrices = Matrices::any;

  /// @cond
  struct State : Convergence {
    /// j columns of H are finished, `width` is j + 1, and `unused` of them are not yet applied to
    /// x.
    int j = 0, width = 0, unused = 0;
    double per_length = 0;
    /// The newest column of H, the Givens rotations, and the rotated right-hand side.
    double h[length] = {}, cosine[length] = {}, sine[length] = {}, g[length + 1] = {};
    /// The rotated H, by columns and with its diagonal inverted, and the solution of H y = g.
    double triangle[length * (length + 1) / 2] = {}, y[length] = {};

    REFRAIN_FUNCTION double* column_of(int k) { return triangle + k * (k + 1) / 2; }

    REFRAIN_FUNCTION void begin(double r_length) {
      g[0] = balance_weights(r_length) * r_length;
      per_length = 1 / g[0];
      j = 0;
      width = 1;
    }

    /// Takes in a column of H, whose entry under the diagonal has this square.
    REFRAIN_FUNCTION void rotate(double below_squared) {
      const double below = std::sqrt(below_squared);
      double* const column = column_of(j);
      double last = h[0], squared = last * last + below_squared;
      for (int k = 0; k < j; ++k) {
        const double c = cosine[k], s = sine[k], next = h[k + 1];
        column[k] = c * last + s * next;
        last = c * next - s * last;
        squared += next * next;
      }
      const double pivot_squared = last * last + below_squared;
      if (!require_finite(squared)) return;
      if (pivot_squared <= epsilon() * epsilon() * squared) return break_down();  // A Z is singular
      column[j] = 1 / std::sqrt(pivot_squared);
      cosine[j] = last * column[j];
      sine[j] = below * column[j];
      g[j + 1] = -sine[j] * g[j];
      g[j] *= cosine[j];
      per_length = 1 / below;
      j = width++;
      ++unused;
      count(g[j] * g[j]);
      // What is left after so much has cancelled would not be orthogonal to V.
      if (!running() || j == length || below_squared <= epsilon() * squared) restart();
    }

    REFRAIN_FUNCTION void substitute() {
      for (int k = j - 1; k >= 0; --k) {
        double rest = g[k];
        for (int i = k + 1; i < j; ++i) rest -= column_of(i)[k] * y[i];
        y[k] = rest * column_of(k)[k];
      }
      unused = 0;
    }
  };
  /// @endcond

  /// The steps of a solve.
  template <class System>
  static Step auto program(const System& system) {
    using namespace statements;
    const auto& [a, m, x, r, w] = system.names();
    const Basis<0, length> v;
    const Preconditioned<System, Basis<0, length>, Basis<1, length>> z;
    const Preconditioned<System, Residual, Vector<2>> mr;
    const Vector<3> u;
    const Vector<4> x0;
    const Number<&State::j> j;
    const Number<&State::width> width;
    const Number<&State::unused> unused;
    const Number<&State::per_length> per_length;
    const Numbers<&State::h> h;
    const Numbers<&State::y> y;

    // clang-format off
    return system.until_converged(u,
        system.steps("start",
            x0 = x,
            r = scale * u,
            mr = m * r,
            call<&State::begin>(norm(w * r))),
        repeat_while(iterating, system.steps("gmres",
            v[j] = per_length * r,
            z[j] = per_length * mr,
            u = per_length * (a * mr),
            h = dots(v.first(width), w * (w * u)),
            r = u - v.first(width) * h,
            mr = m * r,
            call<&State::rotate>(dot(w * r, w * r)))),
        run_if(unused, system.steps("correct",
            call<&State::substitute>(),
            x = x0 + z.first(j) * y)));
    // clang-format on
  }
};

}  // namespace methods

/// The restart length of GMRES, from 1 to 64 iterations, as in `Restart<50>{}`.
template <int length>
struct Restart {};

/// The restarted flexible GMRES solver, for A x = b with any square operator.
///
/// The residual never rises, and the preconditioner may change from one iteration to the next. It
/// holds `length` + 4 vectors, or 2 `length` + 5 with a preconditioner. Solver documents its
/// members.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M = NoPreconditioner,
          int length = 30>
class GMRES : public Solver<methods::Gmres<length>, Space, A, M> {
 public:
  using Solver<methods::Gmres<length>, Space, A, M>::Solver;

  /// Makes a solver that restarts after `length` iterations. The preconditioner may be
  /// NoPreconditioner.
  GMRES(const Space& space, const A& a, const M& preconditioner, Restart<length>,
        const SolveOptions& options = {})
      : GMRES(space, a, preconditioner, options) {}
};

/// The template arguments follow from the constructor's.
template <ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M>
GMRES(Space, A, M, SolveOptions = {}) -> GMRES<Space, A, M>;
template <ExecutionSpace Space, Operator<Space> A>
GMRES(Space, A, SolveOptions = {}) -> GMRES<Space, A>;

}  // namespace refrain
