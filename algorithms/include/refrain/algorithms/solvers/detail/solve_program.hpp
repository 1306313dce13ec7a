#pragma once

#include <type_traits>

#include <refrain/algorithms/solvers/system.hpp>
#include <refrain/core/program/detail/unread_failure.hpp>
#include <refrain/core/program/program.hpp>

namespace refrain::detail {

template <>
inline constexpr bool is_report<SolveReport> = true;

/// Adds a finished solve to the report. If it was enqueued and has failed, it is also left for the
/// next wait to throw.
template <class Memory>
struct AddToReport {
  static constexpr Cost cost = Cost::light;
  Scalar<SolveReport, Memory> report;
  UnreadCell<SolveResult, Memory> unread;
  /// Host-visible memory for the result of a solve that the host waits for, or null.
  SolveResult* mailbox;

  REFRAIN_FUNCTION void operator()(Index, const Convergence& stop) const {
    if (!stop.finished()) return;
    SolveReport totals = report();
    totals.last = stop.result();
    if (totals.last.status != SolveStatus::converged) {
      if (stop.enqueued()) unread.post(totals.last, !stop.ended_as_asked());
      if (totals.failures++ == 0) {
        totals.first_failure = totals.last;
        totals.first_failure_index = totals.solves;
      }
    }
    totals.iterations += totals.last.iterations;
    ++totals.solves;
    report() = totals;
    if (mailbox != nullptr && !stop.enqueued()) *mailbox = totals.last;
  }
};

/// Swaps a strided x with the spare vector. At the start of a solve it only copies x, so that an
/// operator that throws in its first product leaves the guess in place.
template <class Exchanger, class State>
struct GatherX {
  static constexpr Cost cost = Cost::light;
  Exchanger exchange;
  State state;

  REFRAIN_FUNCTION void operator()(Index i) const {
    const Convergence& stop = state();
    exchange(i, stop.surveying() ? Exchange::keep : Exchange::swap);
  }
};

/// A solver's workspace and its program. All its kernels come from the members that are defined
/// outside the class, so an explicit instantiation can compile them once for many files.
template <class Method, class Space, class A, class M>
class SolveProgram {
 public:
  using T = typename A::value_type;
  using Memory = typename Space::Memory;
  using State = Scalar<typename Method::State, Memory>;
  using Rhs = View<const T*, Memory, LayoutStride>;
  using Strided = View<T*, Memory, LayoutStride>;

  using Matrix = WorkingCopy<Space, A>;
  using Preconditioner = WorkingCopy<Space, M>;
  /// Whether a recording of the program can be reused by later solves.
  static constexpr bool steady = Steady<Matrix, Space> && Steady<Preconditioner, Space>;

  SolveProgram(const Space& space, const A& a, const M& m);

  Index rows() const { return spare_.size(); }
  const View<T*, Memory>& spare() const { return spare_; }

  /// The method's steps, and then `last`.
  template <class Last>
  auto steps(const SolveVectors<T, Memory>& operands, const Last& last) const {
    statements::Vectors<Space, T> vectors = vectors_;
    vectors.bind(Iterate{}, operands.x);
    return sequence(Method::program(System<false>(vectors, a_, m_, operands, first_row_)), last);
  }

  Recording record(const State& state, const AddToReport<Memory>& report, const Rhs& b,
                   const Strided& x) const;
  Plan plan(const State& state, const AddToReport<Memory>& report) const;

 private:
  static constexpr bool definite = Method::matrices == Matrices::positive_definite;
  using Product = std::conditional_t<NeedsProbes<Matrix, Preconditioner, Space, definite>,
                                     Probed<Matrix, Space>, Matrix>;
  template <bool dry_run>
  using System = statements::System<Space, Product, Preconditioner, dry_run>;

  static Product product_of([[maybe_unused]] const Space& space, const Matrix& matrix) {
    if constexpr (is_probed<Product>)
      return {space, matrix};
    else
      return matrix;
  }

  Product a_;
  Preconditioner m_;
  Index first_row_;
  View<T*, Memory> spare_;
  statements::Vectors<Space, T> vectors_;
};

template <class Method, class Space, class A, class M>
SolveProgram<Method, Space, A, M>::SolveProgram(const Space& space, const A& a, const M& m)
    : a_(product_of(space, working_copy(space, a))),
      m_(working_copy(space, m)),
      first_row_(first_of(space, a.rows())),
      spare_(space, "best x", a.rows()),
      vectors_(space, Method::name, a.rows()) {
  vectors_.bind(Iterate{}, spare_);
  Method::program(System<true>(vectors_, a_, m_, {spare_, spare_, spare_}, first_row_));
  validate_operator(space, a);
  validate_operator(space, m);
}

// The iterations need a contiguous x. A strided one changes places with the spare vector while the
// program runs.
template <class Method, class Space, class A, class M>
Recording SolveProgram<Method, Space, A, M>::record(const State& state,
                                                    const AddToReport<Memory>& report, const Rhs& b,
                                                    const Strided& x) const {
  const Space& space = vectors_.space();
  return record_part(space, state.label(), [&, this] {
    if (x.stride(0) == 1) {
      const auto dense = ViewAccess::make<View<T*, Memory>>(ViewAccess::address(x), shape_of(x),
                                                            ViewAccess::owner(x));
      return run(space, state, steps({b, dense, spare_}, for_step("report", 1, report)));
    }
    using Exchanger = ExchangeRow<Strided, View<T*, Memory>>;
    const Exchanger swap{x, spare_};
    parallel_for(local_of(space), "gather x", x.size(), GatherX<Exchanger, State>{swap, state});
    run(space, state, steps({b, spare_, x}, for_step("report", 1, report)));
    parallel_for(local_of(space), "scatter x", x.size(), swap);
  });
}

template <class Method, class Space, class A, class M>
Plan SolveProgram<Method, Space, A, M>::plan(const State& state,
                                             const AddToReport<Memory>& report) const {
  return refrain::plan(vectors_.space(), state,
                       steps({spare_, spare_, spare_}, for_step("report", 1, report)));
}

}  // namespace refrain::detail
