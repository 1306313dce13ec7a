// Mistakes that depend on the order of indices, steps, problems or queues.

#include "planted.hpp"

using namespace planted;

TEST_CASE_TEMPLATE("a dependence on index order names the kernel and the View", Space, Checked) {
  for (const Index n : {3, 4, 5, 100, 1001}) {
    CAPTURE(n);
    check_caught(
        [n]<class S>(const S& space) {
          const Ints<S> x(space, "x", n);
          rf::parallel_for(space, "count up", rf::Range(1, n),
                           [=](Index i) { x(i) = x(i - 1) + 1; });
          return download(space, x).back() == n - 1;
        },
        R"(kernel "count up": what it leaves in View "x" depends on the order of its indices)");
    check_caught(
        [n]<class S>(const S& space) {
          const test::Scalar<S, Index> last(space, "last");
          rf::parallel_for(space, "overwrite", n, [=](Index i) { last() = i; });
          return last.get() == n - 1;
        },
        R"(View "last" depends on the order of its indices)");
    check_caught(
        [n]<class S>(const S& space) {
          const test::Scalar<S, int> count(space, "count");
          rf::parallel_for(space, "tally", n, [=](Index) { ++count(); });
          return count.get() == n;
        },
        R"(kernel "tally": two of its indices change the same element of View "count")");
    check_caught(
        [n]<class S>(const S& space) {
          const Ints<S> x(space, "x", n + 1);
          Index sum = 0;
          rf::parallel_reduce(
              space, "peek", n, [=](Index i, Index& s) { x(i + 1) = 1, s += x(i); }, sum);
          return sum == n - 1;
        },
        R"(kernel "peek": its total depends on the order of its indices)");
  }
}

TEST_CASE_TEMPLATE("two indices of many that collide are found", Space, Checked) {
  for (const Index n : {9, 40}) {
    for (Index other = 1; other < n; ++other)
      check_caught(
          [=]<class S>(const S& space) {
            const Ints<S> x(space, "x", n);
            rf::parallel_for(space, "scatter", n, [=](Index i) { ++x(i == other ? 0 : i); });
            return download(space, x)[0] == 2;
          },
          "which is a race");
  }
}

TEST_CASE_TEMPLATE("independent steps that are not are named", Space, Checked) {
  const Space space(typename Space::Options{});
  const Ints<Space> x(space, "x", 40), y(space, "y", 40), z(space, "z", 40);
  const auto run = [&](const auto&... steps) {
    rf::run(space, test::Scalar<Space, int>(space, "state"), rf::independent(steps...));
    space.fence();
  };
  const auto step = [](const char* label, const auto& body) {
    return rf::for_step(label, 20, body);
  };
  const auto raise = step("raise", [=](Index i) { ++x(i); });
  const auto apart = step("apart", [=](Index i) { ++z(i); });
  const auto copy = step("copy", [=](Index i) { y(i) = x(i); });
  const auto count = step("count", [=](Index) { rf::atomic_add(&x(0), 1); });

  run(raise, apart, step("other half", [=](Index i) { x(20 + i) = 5; }));
  run(count, apart, count);
  CHECK(download(space, x).front() == 41);
  CHECK(download(space, z).front() == 2);
  CHECK_ERROR(
      run(raise, apart, copy),
      R"(steps "raise" and "copy" are not independent: what they leave in View "y" depends)");
  CHECK_ERROR(run(copy, raise), R"(steps "copy" and "raise" are not independent)");
  CHECK_ERROR(run(raise, raise), R"(both change an element of View "x")");
  CHECK_ERROR(run(count, copy), R"(steps "count" and "copy")");

  // Padding may hold the State's address, and so look as these do.
  const test::Scalar<Space, int> state(space, "state", 1);
  const auto by_scalar = step("by scalar", [=](Index i) { y(i) = x(i) + state(); });
  const auto by_address = step("by address", [=, p = state.data()](Index i) { y(i) = x(i) * *p; });
  CHECK_ERROR(rf::run(space, state, rf::independent(raise, by_scalar)),
              R"(steps "raise" and "by scalar" are not independent)");
  CHECK_ERROR(rf::run(space, state, rf::independent(raise, by_address)),
              R"(steps "raise" and "by address" are not independent)");
  rf::run(space, state,
          rf::independent(rf::for_step("set", 1, [=](Index) { state() = 2; }), by_scalar));
  CHECK(download(space, y).front() == download(space, x).front() + 2);

  rf::StepTable<std::remove_const_t<decltype(raise)>> table;
  table.add(raise);
  table.add_independent(raise);
  CHECK_ERROR(run(table), R"(both change an element of View "x")");
}

TEST_CASE_TEMPLATE("problems of a batch that touch each other's data are named", Space, Checked) {
  for (const Index reader : {0, 5}) {
    const Space space(Checked::Options{});
    const Ints<Space> x(space, "shared", 8);
    const auto pass_on = rf::for_step("pass on", 1, [=](Index, const rf::InBatch& s) {
      x(s.problem) = 1 + (s.problem == reader ? x(reader + 1) : 0);
    });
    const test::Vector<Space, rf::InBatch> states(space, "problems", 8);
    CHECK_ERROR((rf::run_batch(space, states, pass_on), space.fence()), "View \"shared\"");
  }
}

TEST_CASE_TEMPLATE("atomics excuse nothing but their own order", Space, Checked) {
  const Space space(typename Space::Options{});
  const auto error_of = [&](Index n, const std::function<void(Index, int*, int*)>& body) {
    const Ints<Space> x(space, "x", n + 1), count(space, "count", 1);
    static const std::function<void(Index, int*, int*)>* current = nullptr;
    current = &body;
    rf::parallel_for(space, "mixed", n, [=](Index i) { (*current)(i, x.data(), count.data()); });
    return test::error_from([&] { space.fence(); });
  };
  const auto says = [](const std::string& error, const char* text) {
    CHECK_MESSAGE(error.find(text) != std::string::npos, error);
  };
  // The second size has more atomics than are kept.
  for (const Index n : {100, 300'000})
    says(error_of(n, [](Index i, int* x, int* count) { ++x[i % 4], rf::atomic_add(count, 1); }),
         R"(kernel "mixed": two of its indices change the same element of View "x")");
  says(error_of(100,
                [](Index i, int* x, int* count) { x[i + 1] = x[i] + rf::atomic_add(count, 1); }),
       R"(what it leaves in View "x" depends on the order of its indices)");
  says(error_of(100, [](Index i, int* x, int* count) { rf::atomic_add(count, 1), x[i] = *count; }),
       R"(what it leaves in View "x" depends on the order of its indices)");
  says(error_of(100,
                [](Index i, int*, int* count) {
                  if (i == 0) *count = 0;
                  rf::atomic_add(count, 1);
                }),
       R"(what its atomics do to View "count" depends on the order of its indices)");

  says(error_of(100, [](Index i, int* x, int* count) { x[rf::atomic_add(count, 1)] = int(i); }),
       "no error");
  says(error_of(100,
                [](Index i, int* x, int* count) {
                  if (x[i % 7] == 0 && rf::atomic_compare_exchange(&x[i % 7], 0, int(i) + 1) == 0)
                    rf::atomic_add(count, 1);
                }),
       "no error");

  const auto histogram = [&](bool first_barrier, bool second_barrier) {
    const Ints<Space> bins(space, "bins", 4);
    rf::parallel_for(space, "histogram", rf::Teams(3, 16).with_scratch<int>(4),
                     [=](const typename Space::Team& team) {
                       const auto own = team.template scratch<int>(4);
                       team.for_each(4, [&](int k) { own(k) = 0; });
                       if (first_barrier) team.barrier();
                       team.for_each(40, [&](int k) { rf::atomic_add(&own(k / 10), 1); });
                       if (second_barrier) team.barrier();
                       team.for_each(4, [&](int k) { rf::atomic_add(&bins(k), own(k)); });
                     });
    return download(space, bins);
  };
  CHECK(histogram(true, true) == std::vector(4, 30));
  CHECK_ERROR(histogram(false, true), "is a team.barrier() missing?");
  CHECK_ERROR(histogram(true, false), "is a team.barrier() missing?");
}

TEST_CASE_TEMPLATE("a body that does not do what its reducer does is named", Space, Checked) {
  const Space space(typename Space::Options{});
  const std::string cause = R"(kernel "fold": its total depends on how the indices are shared out)";
  const auto fold = [&]<class R>(const R& reducer, const auto& body, Index n = 50) {
    typename R::value_type total{};
    rf::parallel_reduce(space, "fold", n, reducer, body, total);
    return total;
  };
  const auto most = [](Index i, double& m) { m = std::max(m, double(i + 1)); };
  CHECK(fold(rf::Max<double>{}, most) == 50);
  CHECK_ERROR(fold(rf::Sum<double>{}, most), cause);
  CHECK_ERROR(fold(rf::Sum<double>{}, most, 3), cause);
  CHECK_ERROR(fold(rf::Min<double>{}, most), cause);
  CHECK_ERROR(fold(rf::Sum<int>{}, [](Index i, int& s) { s = int(i); }), cause);
  CHECK_ERROR(fold(rf::Max<float>{}, [](Index, float& s) { s += 1; }), cause);
  CHECK(fold(rf::Sum<int>{}, [](Index i, int& s) { s = i == 7 ? 5 : s; }) == 5);
  CHECK(fold(rf::Max<Index>{}, [](Index i, Index& last) { last = i % 7 == 3 ? i : last; }) == 45);
  CHECK(fold(rf::Sum<float>{}, [](Index, float& s) { s += 1e12F, s -= 1e12F; }) == 0);

  int count = 0;
  double total = 0;
  const auto in_team = [=](const typename Space::Team& team, double& m) {
    team.for_each(50, [&](Index k) { most(k, m); });
  };
  CHECK_ERROR(rf::parallel_reduce(space, "fold", rf::Teams(1, 8), in_team, total), cause);
  const auto both = [=](Index i, int& n, double& m) { ++n, most(i, m); };
  CHECK_ERROR(rf::parallel_reduce(space, "fold", 50, both, count, total), cause);
  CHECK_ERROR(rf::parallel_scan(
                  space, "fold", 50, [=](Index i, double& m, bool) { most(i, m); }, total),
              cause);
}

TEST_CASE_TEMPLATE("dependent branches, and queues without a fence, name both kernels and the View",
                   Space, Checked) {
  using Work = std::function<void(const Space&)>;
  const Space space(typename Space::Options{}), other(typename Space::Options{});
  const Ints<Space> x(space, "x", 20), y(space, "y", 20), count(space, "count", 1);
  const auto kernel = [](const char* label, const auto& body) -> Work {
    return [=](const Space& where) { rf::parallel_for(where, label, 10, body); };
  };
  const Work raise = kernel("raise", [=](Index i) { ++x(i); });
  const Work read = kernel("read", [=](Index i) { y(i) = x(i); });
  const Work by_pointer = kernel("by pointer", [=, p = x.data()](Index i) { y(i) = p[i]; });
  const Work rest = kernel("rest", [=](Index i) { x(10 + i) += y(10 + i) + 1; });
  const Work tally = kernel("tally", [=](Index) { rf::atomic_add(&count(0), 1); });
  const Work copy = [=](const Space& where) { rf::deep_copy(where, y, x); };

  const auto branches = [&](const Work& a, const Work& b) {
    rf::concurrently(space, [&] { a(space); }, [&] { b(space); });
  };
  const std::array<std::function<void(const Work&, const Work&)>, 3> ways{
      branches,
      [&](const Work& a, const Work& b) {
        rf::record(space, "both", [&] { branches(a, b); }).launch();
      },
      [&](const Work& a, const Work& b) { a(other), b(space), other.fence(); }};
  for (const auto& way : ways) {
    const auto overlap = [&](const Work& a, const Work& b) { way(a, b), space.fence(); };
    const std::string where =
        &way == &ways.back() ? " on another queue, with no fence" : " in another branch";
    const std::string uses = R"(: it uses View "x", which kernel "raise" changes)" + where;
    CHECK_ERROR(overlap(raise, read), R"(kernel "read")" + uses);
    CHECK_ERROR(overlap(raise, by_pointer), R"(kernel "by pointer")" + uses);
    CHECK_ERROR(overlap(raise, copy), "deep_copy" + uses);
    CHECK_ERROR(overlap(read, raise),
                R"(kernel "raise": it changes View "x", which kernel "read" uses)" + where);
    overlap(raise, rest);
    overlap(tally, tally);
  }
  CHECK(download(space, count)[0] == 60);

  raise(other), other.fence(), read(space);
  branches(raise, [&](const Space&) { space.fence(), read(space); });
  CHECK(download(space, y)[0] == download(space, x)[0]);
}
