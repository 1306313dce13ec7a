// Enqueued work that fails must reach its user, whatever the user asks for.

#include <memory>

#include "graph_support.hpp"
#include "systems.hpp"

using rf::SolveStatus;

namespace {

/// A recorded solve, which fails if `run` is given a diagonal of 0.
template <class Space>
struct Stepping {
  using Matrix = rf::SparseMatrix<double, typename Space::Memory>;

  explicit Stepping(const Space& where)
      : space(where),
        values(where, "values", 1),
        b(test::upload(where, Doubles{6})),
        x(where, "x", 1),
        a(where, rf::tridiagonal(1)),
        cg(std::make_unique<rf::ConjugateGradient<Space, Matrix>>(where, a)),
        step(rf::record(where, "step", [&] {
          rf::deep_copy(where, x, 0.0);
          a.update(where, values);
          cg->enqueue(b, x);
        })) {}

  void run(double diagonal) const {
    rf::deep_copy(space, values, diagonal);
    step.launch();
  }

  Space space;
  test::Vector<Space, double> values, b, x;
  Matrix a;
  std::unique_ptr<rf::ConjugateGradient<Space, Matrix>> cg;
  rf::Recording step;
};

constexpr const char* unread = "an enqueued solve ended as matrix_not_positive_definite";

}  // namespace

TEST_CASE_TEMPLATE("a failure that nobody asks about is thrown by the next wait, once", Space,
                   GRAPH_SPACES) {
  Stepping<Space> s(test::each_variant<Space>());
  const test::Scalar<Space, int> other(s.space, "other");
  const auto check_wait = [&](const auto& wait) {
    for (const double diagonal : {2, 0, 3}) s.run(diagonal);
    CHECK_ERROR(wait(), unread);
    CHECK_NOTHROW(wait());
    CHECK(test::download(s.space, s.x) == Doubles{2});
  };
  check_wait([&] { s.space.fence(); });
  check_wait([&] { test::download(s.space, s.x); });
  check_wait([&] { other.get(); });
  CHECK(s.cg->result().status == SolveStatus::matrix_not_positive_definite);
  s.cg.reset();
  check_wait([&] { s.space.fence(); });

  s.run(0);
  s.step = rf::record(s.space, "nothing", [] {});
  CHECK_ERROR(s.space.fence(), unread);

  s.a.update(s.space, test::upload(s.space, Doubles{3}));
  rf::ConjugateGradient(s.space, s.a).enqueue(s.b, s.x);
  CHECK_NOTHROW(s.space.fence());
  rf::ConjugateGradient(s.space,
                        typename Stepping<Space>::Matrix(s.space, test::diagonal_matrix({-1})))
      .enqueue(s.b, s.x);
  CHECK_ERROR(s.space.fence(), unread);
}

TEST_CASE_TEMPLATE("result gives a failure that later solves have followed", Space, GRAPH_SPACES) {
  const Space space = test::each_variant<Space>();
  const Stepping<Space> s(space), second(space);
  for (const double diagonal : {0, 2}) s.run(diagonal), second.run(diagonal);
  for (const Stepping<Space>* each : {&s, &second}) {
    CHECK(each->cg->result().status == SolveStatus::matrix_not_positive_definite);
    CHECK(each->cg->result().status == SolveStatus::converged);
  }
  CHECK_NOTHROW(space.fence());
}

TEST_CASE_TEMPLATE("no wait throws for a failure that is reported, returned or asked for", Space,
                   GRAPH_SPACES) {
  Stepping<Space> s(test::each_variant<Space>());
  s.run(2);
  rf::deep_copy(s.space, s.x, 0.0);
  s.cg->enqueue(s.b, s.x, {.max_iterations = 0});
  CHECK_ERROR(s.space.fence(), "ended as iteration_limit after 0 iterations");
  s.cg->enqueue(s.b, s.x, {.rtol = 0, .max_iterations = 0});
  CHECK_NOTHROW(s.space.fence());
  CHECK(s.cg->solve(s.b, s.x).status == SolveStatus::converged);
  CHECK(s.cg->result().status == SolveStatus::iteration_limit);

  s.a.update(s.space, test::upload(s.space, Doubles{0}));
  CHECK(s.cg->solve(s.b, s.x).status == SolveStatus::matrix_not_positive_definite);
  CHECK_NOTHROW(s.space.fence());

  s.run(0);
  CHECK(s.cg->report().get().failures == 4);
  CHECK_NOTHROW(s.space.fence());

  s.cg->tolerate_failures();
  s.run(0);
  CHECK_NOTHROW(s.space.fence());
  CHECK(s.cg->report().get().failures == 5);
}

TEST_CASE_TEMPLATE("a report excuses only the failures that were read from it", Space,
                   GRAPH_SPACES) {
  const Space space = test::each_variant<Space>();
  const Stepping<Space> s(space), other(space);
  auto brief = std::make_unique<Stepping<Space>>(space);
  const auto report = s.cg->report();
  s.run(2);
  CHECK(report.get().failures == 0);
  s.run(0);
  CHECK_ERROR(space.fence(), unread);
  s.run(0), other.run(0);
  CHECK(report.get().failures == 2);
  CHECK_ERROR(space.fence(), unread);
  CHECK_NOTHROW(space.fence());

  s.run(0);
  report.set({});
  CHECK(report.get().failures == 0);
  CHECK_ERROR(space.fence(), unread);

  const auto outliving = brief->cg->report();
  brief->run(0);
  brief.reset();
  CHECK(outliving.get().failures == 1);
  CHECK_NOTHROW(space.fence());
}
