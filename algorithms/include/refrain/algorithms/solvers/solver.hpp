#pragma once

#include <concepts>
#include <limits>
#include <optional>
#include <string_view>

#include <refrain/algorithms/solvers/detail/solve_program.hpp>
#include <refrain/core/program/monitor.hpp>

namespace refrain {
namespace detail {

/// The report's last result. Throws if no solve has run.
SolveResult last_result(std::string_view solver, const SolveReport& report);
std::string describe_unread(const SolveResult& result);

template <class F>
concept DeviceTolerance = requires(const F& rtol) {
  { rtol() } -> std::convertible_to<double>;
};

/// Reads the tolerance on the device. One that is not finite becomes -1, so that the minimum over
/// the ranks is invalid too.
template <class Tolerance>
struct ReadTolerance {
  static constexpr Cost cost = Cost::light;
  Tolerance rtol;

  REFRAIN_FUNCTION void operator()(Index, double& least) const {
    const auto own = static_cast<double>(call_user(rtol));
    least = is_finite(own) ? own : -1;
  }
};

struct SetTolerance : OfState<&Convergence::set_rtol> {};

template <class A, class M>
void check_preconditioner([[maybe_unused]] std::string_view solver, [[maybe_unused]] const A& a,
                          [[maybe_unused]] const M& m) {
  if constexpr (!std::same_as<M, NoPreconditioner>)
    if (const Index rows = a.rows(), its = m.rows(); its != rows)
      fail(solver, {}, "the matrix has ", rows, " rows but the preconditioner has ", its);
}

/// The start of a solve in `T`. Throws if an option is out of range.
template <class Method, class T, class M>
typename Method::State first_state(const SolveOptions& options, Index rows) {
  using Limits = std::numeric_limits<T>;
  typename Method::State first{};
  static_cast<StoppingRule&>(first) = {{Method::name, Method::matrices, Limits::epsilon(),
                                        Limits::max_exponent - 2, DiagonalOperator<M>},
                                       options,
                                       rows};
  return first;
}

}  // namespace detail

/// A Krylov method, from which Solver makes a solver.
///
/// It has a `name` for errors, a `label` for profiles, the `matrices` that it is for, a `State`
/// that derives from Convergence, and a static `program(system)`, which gives its steps for any
/// statements::System.
template <class Method>
concept KrylovMethod = std::derived_from<typename Method::State, Convergence> && requires {
  { Method::name } -> std::convertible_to<std::string_view>;
  { Method::label } -> std::convertible_to<std::string_view>;
  { Method::matrices } -> std::convertible_to<Matrices>;
};

/// A solver of A x = b by a Krylov method, whose iterations and stopping test run on the space.
///
/// ConjugateGradient, MINRES, BiCGStab and GMRES derive from it, and `make_solver` makes one for a
/// method of your own. It owns a workspace, so it runs one solve at a time, and it shares the
/// operators' Views. A specialisation serves a BatchOperator.
template <KrylovMethod Method, ExecutionSpace Space, Operator<Space> A,
          Preconditions<A, Space> M = NoPreconditioner>
class Solver {
  static_assert(!BatchOperator<A>, "a batch needs <refrain/refrain.hpp>");

 public:
  /// The type of an entry.
  using value_type = typename A::value_type;
  /// A contiguous `x`.
  using Vector = View<value_type*, typename Space::Memory>;
  /// A contiguous `b`.
  using ConstVector = View<const value_type*, typename Space::Memory>;
  /// An `x` with any stride, such as a column of a matrix.
  using StridedVector = View<value_type*, typename Space::Memory, LayoutStride>;
  /// A `b` with any stride.
  using ConstStridedVector = View<const value_type*, typename Space::Memory, LayoutStride>;

  /// Allocates the workspace. Throws if the operators or the options are malformed.
  Solver(const Space& space, const A& a, const M& preconditioner, const SolveOptions& options = {})
      : Solver(detail::collectively(space, [&] {
          detail::will_wait(space.queue(), name, "allocates its workspace; make it beforehand");
          return Solver(Here{}, space, a, preconditioner, options);
        })) {}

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

  /// Solves A x = b from the guess in `x`, and waits.
  ///
  /// It allocates no Views. Throws if `b` or `x` has the wrong length, or if they overlap.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  SolveResult solve(const B& b, const X& x) {
    return solve(b, x, options_);
  }
  /// Solves A x = b with `options` in place of the constructor's, and with a monitor if one is
  /// given. The monitor is first called before any iteration. It may read `x`, which is then the
  /// current iterate.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  SolveResult solve(const B& b, const X& x, const SolveOptions& options,
                    const Monitor<SolveProgress>& monitor = {}) {
    detail::will_wait(space_.queue(), name, "waits in solve; call enqueue, and result afterwards");
    return detail::collectively(
        space_, [&, this] { return solve_from(first_state(options), b, x, monitor); });
  }

  /// Queues a solve, and does not wait.
  ///
  /// It can be recorded, and the recording may outlive the solver. If the solve fails, the next
  /// wait for results throws, unless that is `result` or a read of the `report`. For a fixed number
  /// of iterations, set `max_iterations` and an `rtol` of 0.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  void enqueue(const B& b, const X& x) {
    enqueue(b, x, options_);
  }
  /// Queues a solve with `options` in place of the constructor's.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector>
  void enqueue(const B& b, const X& x, const SolveOptions& options) {
    enqueue_after(b, x, options, [] {});
  }
  /// Queues a solve whose relative tolerance a kernel reads from `rtol()` as the solve begins.
  ///
  /// `rtol` is a Scalar, or a lambda that reads one. Ranks take the least. A tolerance that is
  /// negative or not finite ends the solve as `invalid_tolerance`, unless the guess needs no
  /// iteration.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector, detail::DeviceTolerance Tolerance>
  void enqueue(const B& b, const X& x, const Tolerance& rtol) {
    enqueue(b, x, options_, rtol);
  }
  /// Queues a solve with `options`, but with the relative tolerance that a kernel reads from
  /// `rtol()`.
  template <std::convertible_to<ConstStridedVector> B = ConstVector,
            std::convertible_to<StridedVector> X = Vector, detail::DeviceTolerance Tolerance>
  void enqueue(const B& b, const X& x, const SolveOptions& options, const Tolerance& rtol) {
    enqueue_after(b, x, options, [&, this] {
      run(space_, state_,
          reduce_step("tolerance", 1, Min<double>{}, detail::ReadTolerance<Tolerance>{rtol},
                      detail::SetTolerance{}));
    });
  }

  /// Waits, and says how the last solve ended. If an earlier enqueued solve failed and has not been
  /// reported, it gives that one's result instead. Throws if no solve has run.
  SolveResult result() const {
    const std::optional<SolveResult> failure = unread_.take();
    return failure ? *failure : detail::last_result(name, report_.detail_peek());
  }

  /// The last result and the running totals, for kernels or the host to read. `set({})` clears it.
  /// No wait throws for a failure that the host has read here.
  Scalar<SolveReport, typename Space::Memory> report() const { return report_; }

  /// Stops waits from throwing for this solver's failures, as your kernels handle them.
  void tolerate_failures() { unread_.waive(); }

  /// The options given to the constructor.
  const SolveOptions& options() const { return options_; }

  /// How a solve is run on this space, and why.
  Plan plan() const { return program_.plan(state_, reporter()); }

 private:
  using Program = detail::SolveProgram<Method, Space, A, M>;
  using State = typename Method::State;
  using Memory = typename Space::Memory;
  static constexpr std::string_view name = Method::name;

  /// The program as recorded for one pair of vectors. Its Views of them are unmanaged, so it
  /// keeps no memory from being freed, and is launched only for Views at the same addresses.
  struct Prepared {
    ConstStridedVector b;
    StridedVector x;
    Recording solve;
  };

  struct Here {};

  /// This rank's part of construction.
  Solver(Here, const Space& space, const A& a, const M& preconditioner, const SolveOptions& options)
      : space_(space),
        options_(options),
        all_rows_(checked_rows(space, a, preconditioner)),
        program_(space, a, preconditioner),
        state_(space, Method::label),
        report_(space, "solve report"),
        unread_(space, name) {
    first_state(options);
  }

  /// The rows of all ranks.
  static Index checked_rows(const Space& space, const A& a, const M& m) {
    detail::check_preconditioner(name, a, m);
    return detail::over_ranks(space, Sum<Index>{}, static_cast<Index>(a.rows()));
  }

  /// Throws if an option is out of range.
  State first_state(const SolveOptions& options) const {
    const State first = detail::first_state<Method, value_type, M>(options, all_rows_);
    detail::require_same(space_, name, "options", options.rtol, options.atol,
                         options.max_iterations);
    return first;
  }

  SolveResult* mailbox() const { return static_cast<SolveResult*>(space_.queue().mailbox()); }
  detail::AddToReport<Memory> reporter() const { return {report_, unread_.cell(), mailbox()}; }

  Recording recording_for(const ConstStridedVector& b, const StridedVector& x) {
    if (monitored_)
      detail::fail(name, {}, "a monitor cannot solve with the solver that it watches");
    detail::check_vectors(name, program_.rows(), detail::footprint_of(b), detail::footprint_of(x));
    if (x.size() > 1 && x.stride(0) == 0)
      detail::fail(name, {}, "the elements of ", detail::in_quotes(x.label()),
                   " are all in one place");
    const auto record = [this](const ConstStridedVector& rhs, const StridedVector& solution) {
      return program_.record(state_, reporter(), rhs, solution);
    };
    if (!Program::steady || detail::Turn(space_.queue(), name, {}).recorder() != nullptr)
      return record(b, x);
    const bool stale = !prepared_ || !same_place(prepared_->b, b) || !same_place(prepared_->x, x);
    if (detail::over_ranks(space_, Max<int>{}, stale) != 0 ||
        !prepared_)  // recording may be collective
      prepared_ = {unmanaged(b), unmanaged(x), record(unmanaged(b), unmanaged(x))};
    return prepared_->solve;
  }

  template <class V>
  static V unmanaged(const V& view) {
    return detail::ViewAccess::make<V>(detail::ViewAccess::address(view), detail::shape_of(view),
                                       {});
  }
  template <class V>
  static bool same_place(const V& a, const V& b) {
    return detail::ViewAccess::address(a) == detail::ViewAccess::address(b) &&
           a.stride(0) == b.stride(0);
  }

  /// `adjust()` may queue a change to the first State.
  void enqueue_after(const ConstStridedVector& b, const StridedVector& x,
                     const SolveOptions& options, detail::FunctionRef<void()> adjust) {
    detail::collectively(space_, [&, this] {
      State first = first_state(options);
      static_cast<Convergence&>(first).mark_enqueued();
      unread_.watch(detail::describe_unread, report_.detail_address());
      const Recording solve = recording_for(b, x);
      state_.set(first);
      adjust();
      solve.launch();
    });
  }

  void launch(const Recording& solve, const State& from) const {
    state_.set(from);
    solve.launch();
  }

  SolveResult run_to_end(const Recording& solve, const State& from) const {
    const detail::Turn turn(space_.queue(), name, {});
    launch(solve, from);
    if (mailbox() == nullptr) return report_.detail_peek().last;
    detail::will_wait(space_.queue(), name, "waits");  // a StaticGraph gives up the work
    space_.queue().wait();
    return *mailbox();
  }

  SolveResult solve_from(State s, const ConstStridedVector& b, const StridedVector& x,
                         const Monitor<SolveProgress>& monitor) {
    const Recording solve = recording_for(b, x);
    detail::Watch watch(space_, name, monitor);
    if (!watch.active()) return run_to_end(solve, s);
    Convergence& stop = s;
    stop.pause_after(0);
    while (true) {
      launch(solve, s);
      s = state_.get();
      if (stop.finished()) return stop.result();
      if (consult(watch, stop.progress()))
        stop.pause_after(watch.every());
      else
        stop.fail(SolveStatus::cancelled);
    }
  }

  bool consult(detail::Watch<Space, SolveProgress>& watch, const SolveProgress& progress) {
    monitored_ = true;
    const detail::Finally afterwards([this] { monitored_ = false; });
    return watch.look(progress);
  }

  Space space_;
  SolveOptions options_;
  Index all_rows_;
  Program program_;
  Scalar<State, Memory> state_;
  Scalar<SolveReport, Memory> report_;
  detail::UnreadFailure<SolveResult, Memory> unread_;
  std::optional<Prepared> prepared_;
  bool monitored_ = false;
};

/// Makes a Solver for a method of your own, as in `make_solver<Mine>(space, a, m)`.
template <KrylovMethod Method, ExecutionSpace Space, Operator<Space> A, Preconditions<A, Space> M>
Solver<Method, Space, A, M> make_solver(const Space& space, const A& a, const M& preconditioner,
                                        const SolveOptions& options = {}) {
  return {space, a, preconditioner, options};
}
/// Makes a Solver for a method of your own, without a preconditioner.
template <KrylovMethod Method, ExecutionSpace Space, Operator<Space> A>
Solver<Method, Space, A> make_solver(const Space& space, const A& a,
                                     const SolveOptions& options = {}) {
  return {space, a, NoPreconditioner{}, options};
}

}  // namespace refrain
