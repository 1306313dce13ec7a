// Mistakes that a GPU would punish. Each passes on OpenMP with one thread, and must fail on
// Checked.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "support.hpp"

using rf::Checked;
using test::download;

namespace {

template <class Space>
using Ints = test::Vector<Space, int>;

/// `mistake(space)` says whether it got the answer that its author expects.
template <class Mistake>
void check_caught(const Mistake& mistake, const std::string& cause) {
  CHECK(mistake(rf::OpenMP({.threads = 1})));
  const Checked space(Checked::Options{});
  CHECK_ERROR(mistake(space), cause);
  CHECK(test::Scalar<Checked, int>(space, "still works", 3).get() == 3);
}

/// What `program` writes to stderr in a process of its own, and how that ends.
std::pair<std::string, int> in_child(const std::function<void()>& program) {
  std::array<int, 2> pipe_ends{};
  REQUIRE(pipe(pipe_ends.data()) == 0);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    dup2(pipe_ends[1], STDERR_FILENO);
    std::signal(SIGSEGV, SIG_DFL);  // or doctest reports it
    program();
    std::exit(0);
  }
  close(pipe_ends[1]);
  std::array<char, 512> text{};
  CHECK(read(pipe_ends[0], text.data(), text.size() - 1) > 0);
  int status = 0;
  waitpid(child, &status, 0);
  close(pipe_ends[0]);
  return {text.data(), status};
}

}  // namespace

TEST_CASE_TEMPLATE("an index out of bounds names its View and kernel", Space, Checked) {
  check_caught(
      []<class S>(const S& space) {
        const rf::View<int**, typename S::Memory> grid(space, "grid", 4, 5);
        int sum = -1;
        rf::parallel_reduce(space, "row", 6, [=](Index j, int& s) { s += grid(0, j); }, sum);
        return sum == 0;
      },
      R"(kernel "row": View "grid": the index (0, 5) is out of bounds, as it holds 4 x 5 elements)");
  check_caught(
      []<class S>(const S& space) {
        const auto part = rf::subview(Ints<S>(space, "x", 10), rf::Range(2, 5));
        rf::parallel_for(space, "shift", 3, [=](Index i) { part(i - 1) = 1; });
        return download(space, part)[0] == 1;
      },
      R"(View "x": the index (-1) is out of bounds)");

  const Space space;
  for (const auto& [size, at] : {std::pair{100, 100}, {101, 101}, {101, -1}}) {
    const Ints<Space> x(space, "x", size);
    rf::parallel_for(space, "raw", 1, [p = x.data() + at](Index) { *p = 0; });
    CHECK_ERROR(space.fence(), R"(kernel "raw": a pointer went out of the bounds of View "x")");
  }
}

TEST_CASE_TEMPLATE("a missing deep_copy leaves each side with its own values", Space, Checked) {
  const auto arrives_at_host = []<class S>(const S& space) {
    const Ints<S> x(space, "x", 10);
    const auto host = rf::create_mirror_view(x);
    rf::parallel_for(space, "set", 10, [=](Index i) { x(i) = 7; });
    space.fence();
    return host(9) == 7;
  };
  const auto arrives_in_space = []<class S>(const S& space) {
    const Ints<S> x(space, "x", 10);
    rf::create_mirror_view(x)(9) = 7;
    return download(space, x)[9] == 7;
  };
  CHECK(arrives_at_host(rf::OpenMP{}));
  CHECK(arrives_in_space(rf::OpenMP{}));
  CHECK_FALSE(arrives_at_host(Space{}));
  CHECK_FALSE(arrives_in_space(Space{}));
}

TEST_CASE_TEMPLATE("host code that indexes the space's memory is told the View", Space, Checked) {
  check_caught([]<class S>(const S& space) { return Ints<S>(space, "x", 3)(0) == 0; },
               R"(View "x": host code cannot index device memory)");
  check_caught(
      []<class S>(const S& space) {
        const test::Scalar<S, int> limit(space, "limit", 2), count(space, "count");
        rf::run(space, count,
                rf::repeat_while([=](int n) { return n < limit(); },
                                 rf::update_step("count", [](int& n) { ++n; })));
        return count.get() == 2;
      },
      R"(View "limit": host code cannot index device memory)");
}

TEST_CASE_TEMPLATE("host code that follows a pointer into it ends, after a line that names it",
                   Space, Checked) {
  const auto [text, status] = in_child([] {
    const Ints<Space> x(Space{}, "velocity", 3);
    _exit(*static_cast<volatile int*>(x.data()));
  });
  CHECK(WIFSIGNALED(status));
  CHECK(text.starts_with(R"(refrain: View "velocity": host code touched)"));
}

TEST_CASE_TEMPLATE("an error in work that nothing waits for fails the program", Space, Checked) {
  for (const bool own_queue : {false, true}) {
    const auto [text, status] = in_child([=] {
      const Space space = own_queue ? Space(typename Space::Options{}) : Space();
      const Ints<Space> x(space, "x", 3);
      rf::parallel_for(space, "too far", 4, [=](Index i) { x(i) = 1; });
    });
    CHECK(WIFEXITED(status));
    CHECK(WEXITSTATUS(status) == 1);
    CHECK(text.starts_with(
        R"(refrain: in work that nothing waited for, kernel "too far": View "x": the index (3))"));
  }
}

TEST_CASE_TEMPLATE("a kernel that reads host memory is named, however it got there", Space,
                   Checked) {
  const std::vector<int> ones(10, 1);
  const auto sums_to_ten = [](const auto& space, const auto& body) {
    int sum = 0;
    rf::parallel_reduce(space, "sum", 10, body, sum);
    return sum == 10;
  };
  const rf::View<int*, rf::Host> table("table", 10);
  std::fill_n(table.data(), 10, 1);
  const std::string by_pointer = R"(kernel "sum": it followed a pointer to memory that is not)";
  check_caught(
      [&](const auto& space) {
        return sums_to_ten(space, [=](Index i, int& s) { s += table(i); });
      },
      R"(kernel "sum": View "table": a kernel cannot index this memory)");
  check_caught(
      [&](const auto& space) {
        return sums_to_ten(space, [p = ones.data()](Index i, int& s) { s += p[i]; });
      },
      by_pointer);
  check_caught(
      [&](const auto& space) { return sums_to_ten(space, [&](Index i, int& s) { s += ones[i]; }); },
      by_pointer);
  check_caught(
      [&](const auto& space) { return sums_to_ten(space, [=](Index i, int& s) { s += ones[i]; }); },
      by_pointer);
  check_caught(
      [&]<class S>(const S& space) {
        const test::Vector<S, const int> borrowed(ones.data(), 10);
        return sums_to_ten(space, [=](Index i, int& s) { s += borrowed(i); });
      },
      by_pointer);
  check_caught(
      [&]<class S>(const S& space) {
        const Ints<S> x(space, "x", 10);
        rf::deep_copy(space, x, test::Vector<S, const int>(ones.data(), 10));
        return download(space, x) == ones;
      },
      "is over memory that is not the space's");
  check_caught(
      [&]<class S>(const S& space) {
        rf::parallel_for(
            space, "lanes", rf::Teams(2, 4),
            [p = static_cast<const volatile int*>(ones.data())](const typename S::Team& team) {
              team.barrier();
              if (team.lane() == team.size() - 1 && *p != 1) team.barrier();
              team.barrier();
            });
        space.fence();
        return true;
      },
      R"(kernel "lanes": it followed a pointer)");
}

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

TEST_CASE_TEMPLATE("a condition or an update that uses host memory is named", Space, Checked) {
  const int two = 2;
  const rf::View<int, rf::Host> one("one");
  one() = 1;
  const auto counts_to_two = [](const auto& condition, const auto& update) {
    return [=]<class S>(const S& space) {
      const test::Scalar<S, int> count(space, "count");
      rf::run(space, count, rf::repeat_while(condition, rf::update_step("next", update)));
      return count.get() == 2;
    };
  };
  check_caught(counts_to_two([limit = &two](int n) { return n < *limit; }, [](int& n) { ++n; }),
               R"(kernel "condition": it followed a pointer)");
  check_caught(counts_to_two([](int n) { return n < 2; }, [=](int& n) { n += one(); }),
               R"(kernel "next": View "one": a kernel cannot index this memory)");
}

TEST_CASE_TEMPLATE("a missing team barrier names the kernel", Space, Checked) {
  const auto with_teams = [](const auto& body) {
    return [body]<class S>(const S& space) {
      const Ints<S> out(space, "out", 32), staged(space, "staged", 32);
      rf::parallel_for(space, "tile", rf::Teams(1, 32).with_scratch<int>(32),
                       [=](const typename S::Team& team) { body(team, out, staged); });
      return download(space, out)[0] == 32;
    };
  };
  const auto reverse = [](const auto& team, const auto& out, const auto& through) {
    team.for_each(32, [&](int k) { through(k) = k + 1; });
    team.for_each(32, [&](int k) { out(k) = through(31 - k); });
  };
  const std::string lanes_order =
      R"(kernel "tile": what it leaves in View "out" depends on the order of a team's threads)";
  check_caught(with_teams(reverse), lanes_order);
  check_caught(with_teams([=](const auto& team, const auto& out, const auto&) {
                 reverse(team, out, team.template scratch<int>(32));
               }),
               lanes_order);
  check_caught(with_teams([](const auto& team, const auto& out, const auto&) {
                 const auto sum = team.template scratch<int>();
                 team.single([&] { sum() = 0; });
                 team.barrier();
                 team.for_each(32, [&](int) { ++sum(); });
                 team.barrier();
                 team.single([&] { out(0) = sum(); });
               }),
               "two threads of a team changed the same element of scratch memory");
  check_caught(with_teams([](const auto& team, const auto& out, const auto&) {
                 team.for_each(32, [&](int) { ++out(0); });
               }),
               R"(two threads of a team changed the same element of View "out")");
  check_caught(with_teams([](const auto& team, const auto& out, const auto& counter) {
                 const auto found = team.template scratch<int>();
                 team.single([&] { found() = rf::atomic_add(&counter(0), 1); });
                 team.for_each(32, [&](int k) { out(k) = found() + 32; });
               }),
               "depends on scratch memory that no lane had written; is a team.barrier() missing?");
  check_caught(with_teams([](const auto& team, const auto& out, const auto&) {
                 if (team.lane() == 0) team.barrier(), out(0) = 32;
               }),
               "threads 0 and 1 of a team did not reach the same barrier");
}

TEST_CASE_TEMPLATE("what each vector lane would repeat names the kernel", Space, Checked) {
  const auto in_each_thread = [](const auto& body) {
    return [body]<class S>(const S& space) {
      const Ints<S> out(space, "out", 4);
      rf::parallel_for(space, "rows", rf::Teams(1, 4, 8), [=](const typename S::Team& team) {
        team.for_each(4, [&](int row) {
          body(out(row), team.reduce(9, rf::Sum<int>{}, [](int, int& sum) { ++sum; }));
        });
      });
      return download(space, out)[3] == 9;
    };
  };
  check_caught(in_each_thread([](int& out, int sum) { out += sum; }),
               R"(kernel "rows": two lanes of a thread changed the same element of View "out")");
  check_caught(in_each_thread([](int& out, int sum) { rf::atomic_add(&out, sum); }),
               "repeats the atomic there; put it in a team.single");
  CHECK(in_each_thread([](int& out, int sum) { out = sum; })(Checked{}));
}

TEST_CASE_TEMPLATE("what each thread of a team would repeat names the kernel and the View", Space,
                   Checked) {
  // Only one team of many errs, after a meeting, in a View too large to look at after each turn.
  const auto in_one_team = [](const auto& body, int vector_length = 1) {
    return [=]<class S>(const S& space) {
      const Ints<S> out(space, "out", 200'000), visits(space, "visits", 1);
      rf::parallel_for(space, "rows", rf::Teams(40, 8, vector_length),
                       [=](const typename S::Team& team) {
                         int& own = out(team.index());
                         team.barrier();
                         if (team.index() == 7) body(team, own, visits(0));
                       });
      return download(space, out)[7] == 16;
    };
  };
  const std::string atomic = R"(runs the code around an atomic on View "out", and so repeats)";
  const std::string plain = R"(two threads of a team changed the same element of View "out")";
  const auto add = [](const auto&, int& own, int&) { rf::atomic_add(&own, 16); };
  const auto by_hand = [](const auto& team, int& own, int&) {
    for (int k = team.lane(); k < 16; k += team.size()) rf::atomic_add(&own, 1);
  };
  check_caught(in_one_team(add), R"(kernel "rows": each thread of a team )" + atomic);
  check_caught(in_one_team(by_hand, 4), R"(kernel "rows": each lane of a thread )" + atomic);
  check_caught(in_one_team([=](const auto& team, int& own, int& visits) {
                 by_hand(team, visits, own), add(team, own, visits);
               }),
               atomic);
  check_caught(in_one_team([](const auto&, int& own, int&) { own += 16; }), plain);
  check_caught(in_one_team([](const auto& team, int& own, int& visits) {
                 own += 16;
                 team.single([&] { rf::atomic_add(&visits, 1); });
               }),
               plain);

  const Space space(typename Space::Options{});
  CHECK(in_one_team(by_hand)(space));
  CHECK(in_one_team([](const auto&, int& own, int&) { rf::atomic_max(&own, 16); }, 4)(space));
  CHECK(in_one_team([](const auto& team, int& own, int&) {
    int share = 0;
    team.for_each(16, [&](int) { ++share; });
    rf::atomic_add(&own, share);
  })(space));
  CHECK(in_one_team([](const auto&, int& own, int& tickets) {
    while (rf::atomic_add(&tickets, 1) < 16) rf::atomic_add(&own, 1);
  })(space));
}

TEST_CASE_TEMPLATE("a View is checked through a table", Space, Checked) {
  const Space space(typename Space::Options{});
  const Ints<Space> block(space, "block", 4);
  const test::Vector<Space, rf::UnmanagedView<int*, typename Space::Memory>> table(space, "table",
                                                                                   1);
  rf::parallel_for(space, "enter", 1, [=](Index) { table(0) = block; });
  rf::parallel_for(space, "fill", 5, [=](Index i) { table(0)(i) = 1; });
  CHECK_ERROR(space.fence(), R"(kernel "fill": View "block": the index (4) is out of bounds)");
  rf::deep_copy(space, block, 1);
  rf::parallel_for(space, "shift", 3, [=](Index i) { table(0)(i) += table(0)(i + 1); });
  CHECK_ERROR(space.fence(), R"(what it leaves in View "block" depends on the order)");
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

TEST_CASE_TEMPLATE("a use of a freed View names it, however the work got there", Space, Checked) {
  using Unmanaged = rf::UnmanagedView<int*, typename Space::Memory>;
  const Space space(typename Space::Options{});
  const Ints<Space> y(space, "y", 10);
  const test::Vector<Space, Unmanaged> table(space, "table", 1);
  const auto copy_from = [&](const auto& from) {
    rf::parallel_for(space, "copy", 10, [=](Index i) { y(i) = from[i]; });
  };
  Unmanaged gone;
  {
    const Ints<Space> temporary(space, "temporary", 10);
    gone = temporary;
    rf::deep_copy(space, temporary, 7);
    rf::deep_copy(space, table, gone);
    copy_from(gone);  // which is queued in time
  }
  CHECK(download(space, y)[9] == 7);

  const Ints<Space> next(space, "next", 10);  // which the system would put in its place
  const std::string cause =
      R"(a pointer or an unmanaged View leads into View "temporary", which has been freed)";
  CHECK_ERROR((copy_from(gone), space.fence()), R"(kernel "copy": )" + cause);
  CHECK_ERROR((copy_from(gone.data()), space.fence()), R"(kernel "copy": )" + cause);
  rf::parallel_for(space, "look up", 10, [=](Index i) { table(0)(i) = 1; });
  CHECK_ERROR(space.fence(), R"(kernel "look up": )" + cause);
  CHECK_ERROR((rf::deep_copy(space, y, gone), space.fence()), "deep_copy: " + cause);
  CHECK_ERROR(rf::create_mirror_view_and_copy(space, gone), "deep_copy: " + cause);

  const auto behind_waiting_work = [&] {
    const Ints<Space> temporary(space, "temporary", 10);
    copy_from(temporary);
    return temporary.data();
  };
  CHECK_ERROR((copy_from(behind_waiting_work()), space.fence()), cause);
  rf::parallel_for(space, "unused", 10, [=](Index i) { y(i) = i < 10 ? 1 : gone(i); });
  CHECK(download(space, y)[9] == 1);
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

TEST_CASE_TEMPLATE("a local variable that only some lanes have set is named", Space, Checked) {
  const auto with_team = [](const auto& body) {
    return [body]<class S>(const S& space) {
      const test::Vector<S, double> y(space, "y", 64);
      rf::parallel_for(space, "scale", rf::Teams(1, 32),
                       [=](const typename S::Team& team) { body(team, y); });
      return download(space, y).back() == 64;
    };
  };
  const std::string cause =
      R"(kernel "scale": what it leaves in View "y" is not what a team of one gives, as )";
  check_caught(with_team([](const auto& team, const auto& y) {
                 double pivot = 0;
                 team.single([&] { pivot = 64; });
                 for (int k = team.lane(); k < 64; k += team.size()) y(k) = pivot;
               }),
               cause + "a local variable");
  check_caught(with_team([](const auto& team, const auto& y) {
                 double pivot = 0;
                 team.single([&] { pivot = 1; });
                 y(63) = team.reduce(64, rf::Sum<double>{}, [&](int, double& s) { s += pivot; });
               }),
               cause + "a local variable");
  check_caught(with_team([](const auto& team, const auto& y) {
                 double sum = 0;
                 team.for_each(64, [&](int) { sum += 1; });
                 team.single([&] { y(63) = sum; });
               }),
               cause + "a local variable");
  check_caught(with_team([](const auto& team, const auto& y) {
                 y(63) = team.reduce(65, rf::Sum<double>{},
                                     [](int k, double& most) { most = k > most ? k : most; });
               }),
               cause + "the body of a team.reduce does not add");

  // A sum that is all rounding, the team's size, and a variable that only singles use.
  CHECK(with_team([](const auto& team, const auto& y) {
    const double noise = team.reduce(200, rf::Sum<double>{}, [](int k, double& s) {
      s += k < 100 ? 0.1 * k : -0.1 * (k - 100);
    });
    double kept = 0;
    team.single([&] { kept = 64; });
    team.single([&] { y(0) = noise, y(1) = team.size(), y(63) = kept; });
  })(Space{}));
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

TEST_CASE_TEMPLATE("a read of what was never written names the View", Space, Checked) {
  using Reals = test::Vector<Space, double>;
  const Space space(typename Space::Options{});
  const Reals y(space, "y", 8);
  const auto with_raw = [&](Index written, const auto& body) {
    const Reals raw(space, rf::without_zeroing, "raw", 8);
    rf::deep_copy(space, rf::subview(raw, rf::Range(0, written)), 1.0);
    rf::parallel_for(space, "use", 8, [=](Index i) { body(i, raw); });
    space.fence();
  };
  const std::string cause =
      R"(kernel "use": it reads elements of View "raw" that were never written)";
  CHECK_ERROR(with_raw(0, [](Index i, const Reals& raw) { raw(i) += 1; }), cause);
  CHECK_ERROR(with_raw(0, [](Index i, const Reals& raw) { raw(i) = 1 + 0 * raw(i); }), cause);
  CHECK_ERROR(with_raw(7, [=](Index i, const Reals& raw) { y(i) = raw(i); }), cause);
  CHECK_ERROR(with_raw(7, [=](Index i, const Reals& raw) { y(raw(i) > 8 ? 8 : i) = 1; }), cause);
  CHECK_ERROR(with_raw(0, [](Index, const Reals& raw) { rf::atomic_add(&raw(0), 1); }), cause);
  CHECK_ERROR(download(space, Reals(space, rf::without_zeroing, "raw", 8)),
              R"(deep_copy: it reads View "raw", which was allocated without zeroing and never)");

  struct Pair {
    int first, second;
  };
  const Reals raw(space, rf::without_zeroing, "raw", 8), copy(space, "copy", 8);
  const test::Vector<Space, char> letters(space, rf::without_zeroing, "letters", 8);
  const test::Vector<Space, Pair> pairs(space, rf::without_zeroing, "pairs", 8);
  rf::parallel_for(space, "some", 4, [=](Index i) {
    raw(2 * i) = 0, letters(i) = 'z', pairs(i).first = 1;  // a 'z' looks like the rubbish
  });
  rf::deep_copy(space, copy, raw);
  rf::parallel_for(space, "those", 4,
                   [=](Index i) { y(i) = copy(2 * i) + letters(i) + pairs(i).first; });
  CHECK(download(space, y)[3] == 'z' + 1);
  rf::parallel_for(space, "others", 4, [=](Index i) { y(i) = copy(2 * i + 1); });
  CHECK_ERROR(space.fence(), R"(kernel "others": it reads elements of View "copy")");

  const test::Vector<Space, Pair> moved(space, "moved", 4);
  rf::parallel_for(space, "move", 4, [=](Index i) { moved(i) = pairs(i); });
  CHECK(download(space, moved)[3].first == 1);
  rf::parallel_for(space, "member", 4, [=](Index i) { y(i) = moved(i).second; });
  CHECK_ERROR(space.fence(), R"(kernel "member": it reads elements of View "moved")");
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
