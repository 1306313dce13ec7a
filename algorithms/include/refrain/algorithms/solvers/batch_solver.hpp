#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <refrain/algorithms/solvers/detail/stacked_steps.hpp>
#include <refrain/algorithms/solvers/solver.hpp>

namespace refrain {
namespace detail {

/// Throws unless `rows` can be those of `systems` of one size, and gives that size.
Index rows_of_each(std::string_view solver, Index rows, Index systems);
/// Throws unless b and x each have a column for each system, and lie apart.
void check_columns(std::string_view solver, Index rows, Index systems, const Footprint& b,
                   const Footprint& x);

struct FailedSystem {
  Index number;
  SolveResult result;
};
std::string describe_unread_system(const FailedSystem& failed);

template <class Memory>
struct NoteResult {
  static constexpr Cost cost = Cost::light;
  View<SolveResult*, Memory> results;

  template <class State>
  REFRAIN_FUNCTION void operator()(Index, const State& s) const {
    results(s.problem) = static_cast<const Convergence&>(s).result();
  }
};

/// Finds the first system that has failed, and did not end as its options asked.
template <class State, class Memory>
struct FindFailure {
  static constexpr Cost cost = Cost::light;
  View<State*, Memory> states;

  REFRAIN_FUNCTION void operator()(Index k, Index& first) const {
    const Convergence& stop = states(k);
    if (stop.result().status != SolveStatus::converged && !stop.ended_as_asked() && k < first)
      first = k;
  }
};

template <class Memory>
struct PostFailure {
  static constexpr Cost cost = Cost::light;
  Scalar<Index, Memory> first;
  View<SolveResult*, Memory> results;
  UnreadCell<FailedSystem, Memory> unread;

  REFRAIN_FUNCTION void operator()(Index) const {
    if (first() < results.size()) unread.post({first(), results(first())}, true);
  }
};

}  // namespace detail

/// A Krylov solver for a batch of independent systems, given as a BatchOperator.
///
/// Each system has its own true residual, status and iteration count, and one that fails spoils no
/// other. `b` and `x` have a column for each system.
template <KrylovMethod Method, ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M>
  requires BatchOperator<A>
class Solver<Method, Space, A, M> {
  static_assert(!detail::Distributed<Space>,
                "a batch of systems belongs to one rank: solve it on space.local()");
  static_assert(detail::RowWise<A, Space>, "a batch's operator has times(i, v)");
  static_assert(std::same_as<M, NoPreconditioner> ||
                    (detail::RowWise<M, Space> && !detail::BlockDiagonal<M> &&
                     !detail::Composite<detail::WorkingCopy<Space, M>>),
                "a batch's preconditioner is Jacobi, or one of your own with times(i, v)");
  using Memory = typename Space::Memory;

 public:
  /// The type of an entry.
  using value_type = typename A::value_type;
  /// The View of `x`, with a column for each system. One that is not LayoutLeft is copied.
  using Columns = View<value_type**, Memory, LayoutStride>;
  /// The View of `b`, with a column for each system. One that is not LayoutLeft is copied.
  using ConstColumns = View<const value_type**, Memory, LayoutStride>;

  /// Allocates the workspace. Throws if the operators or the options are malformed.
  Solver(const Space& space, const A& a, const M& preconditioner, const SolveOptions& options = {})
      : space_(space),
        options_(options),
        rows_(checked_rows(space, a, preconditioner)),
        program_(space, a, preconditioner),
        states_(space, without_zeroing, Method::label, a.batch_size()),
        results_(space, "solve results", a.batch_size()),
        first_failure_(space, "first failure"),
        unread_(space, name) {
    first_state(options);
  }

  /// Makes a solver without a preconditioner.
  Solver(const Space& space, const A& a, const SolveOptions& options = {})
    requires std::same_as<M, NoPreconditioner>
      : Solver(space, a, M{}, options) {}

  /// A solver can be moved but not copied, since copies would share the workspace.
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  Solver(Solver&&) noexcept = default;
  Solver& operator=(Solver&&) noexcept = default;
  ~Solver() = default;

  /// Solves each system from the guess in its column of `x`, waits, and says how each solve ended.
  std::vector<SolveResult> solve(const ConstColumns& b, const Columns& x) {
    return solve(b, x, options_);
  }
  /// Solves each system with `options` in place of the constructor's.
  std::vector<SolveResult> solve(const ConstColumns& b, const Columns& x,
                                 const SolveOptions& options) {
    detail::will_wait(space_.queue(), name, "waits in solve; call enqueue, and results afterwards");
    launch(b, x, options);
    return detail::download(space_, results_);
  }

  /// Queues the solves, and does not wait.
  ///
  /// It can be recorded, and the recording may outlive the solver. If a solve fails, the next wait
  /// for results throws, unless that is `results`.
  void enqueue(const ConstColumns& b, const Columns& x) { enqueue(b, x, options_); }
  /// Queues the solves with `options` in place of the constructor's.
  void enqueue(const ConstColumns& b, const Columns& x, const SolveOptions& options) {
    unread_.watch(detail::describe_unread_system);
    launch(b, x, options);
    if (!unread_.watching()) return;
    parallel_reduce(space_, "find a failure", states_.size(), Min<Index>{},
                    detail::FindFailure<State, Memory>{states_}, first_failure_);
    parallel_for(space_, "report the failure", 1,
                 detail::PostFailure<Memory>{first_failure_, results_, unread_.cell()});
  }

  /// Waits, and says how each system's last solve ended. If an earlier enqueued solve failed and
  /// has not been reported, the first such result replaces that system's.
  std::vector<SolveResult> results() const {
    const auto failure = unread_.take();
    std::vector<SolveResult> all = detail::download(space_, results_);
    if (failure) all[failure->number] = failure->result;
    return all;
  }

  /// The last results as a View, for kernels to read.
  View<const SolveResult*, Memory> report() const { return results_; }

  /// Stops waits from throwing for this solver's failures, as your kernels handle them.
  void tolerate_failures() { unread_.waive(); }

  /// The options given to the constructor.
  const SolveOptions& options() const { return options_; }

  /// How the solves are run on this space, and why.
  Plan plan() const {
    return refrain::plan(space_, states_, steps(program_.spare(), program_.spare()));
  }

 private:
  using State = detail::SystemState<typename Method::State>;
  static constexpr std::string_view name = Method::name;

  static Index checked_rows(const Space& space, const A& a, const M& m) {
    detail::will_wait(space.queue(), name, "allocates its workspace; make it beforehand");
    detail::check_preconditioner(name, a, m);
    return detail::rows_of_each(name, a.rows(), a.batch_size());
  }

  State first_state(const SolveOptions& options) const {
    return {detail::first_state<Method, value_type, M>(options, rows_), {}};
  }

  auto steps(const View<const value_type*, Memory>& b, const View<value_type*, Memory>& x) const {
    const detail::Unstack unstack{program_.rows(), rows_};
    return sequence(update_step("first row", detail::FindFirstRow{static_cast<int>(rows_)}),
                    unstack(program_.steps({b, x, program_.spare()}, sequence())),
                    for_step("report", 1, detail::NoteResult<Memory>{results_}));
  }

  void launch(const ConstColumns& b, const Columns& x, const SolveOptions& options) const {
    detail::check_columns(name, rows_, states_.size(), detail::footprint_of(b),
                          detail::footprint_of(x));
    deep_copy(space_, states_, first_state(options));
    const ConstColumns packed_b = packed(b);
    const Columns packed_x = packed(x);
    run_batch(space_, states_, steps(stacked(packed_b), stacked(packed_x)));
    deep_copy(space_, x, packed_x);  // which does nothing if they are the same
  }

  /// The View itself if it is contiguous and column-major, and otherwise such a copy of it.
  template <class V>
  V packed(const V& columns) const {
    if ((rows_ <= 1 || columns.stride(0) == 1) &&
        (states_.size() <= 1 || columns.stride(1) == rows_))
      return columns;
    const View<value_type**, Memory, LayoutLeft> copy(space_, without_zeroing, columns.label(),
                                                      rows_, states_.size());
    deep_copy(space_, copy, columns);
    return copy;
  }

  template <class V, class Stacked = View<typename V::value_type*, Memory>>
  static Stacked stacked(const V& columns) {
    using detail::ViewAccess;
    return ViewAccess::make<Stacked>(ViewAccess::address(columns), {.extents = {{columns.size()}}},
                                     ViewAccess::owner(columns));
  }

  Space space_;
  SolveOptions options_;
  /// The rows of each system.
  Index rows_;
  detail::SolveProgram<Method, Space, A, M> program_;
  View<State*, Memory> states_;
  View<SolveResult*, Memory> results_;
  Scalar<Index, Memory> first_failure_;
  detail::UnreadFailure<detail::FailedSystem, Memory> unread_;
};

}  // namespace refrain
