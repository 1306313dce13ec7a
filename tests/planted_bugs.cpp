// Mistakes that a GPU would punish. Each passes on OpenMP with one thread, and must fail on
// Checked.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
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
  std::array<int, 2> pipe_ends{};
  REQUIRE(pipe(pipe_ends.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(pipe_ends[1], STDERR_FILENO);
    std::signal(SIGSEGV, SIG_DFL);  // or doctest reports it
    const Ints<Space> x(Space{}, "velocity", 3);
    _exit(*static_cast<volatile int*>(x.data()));
  }
  close(pipe_ends[1]);
  std::array<char, 512> text{};
  CHECK(read(pipe_ends[0], text.data(), text.size() - 1) > 0);
  close(pipe_ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WIFSIGNALED(status));
  CHECK(std::string(text.data()).starts_with(R"(refrain: View "velocity": host code touched)"));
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

TEST_CASE_TEMPLATE("a View is checked through a table, and rubbish unless it is zeroed", Space,
                   Checked) {
  const Space space(typename Space::Options{});
  const Ints<Space> block(space, rf::without_zeroing, "block", 4);
  CHECK(download(space, block)[3] > 1'000'000);
  const test::Vector<Space, rf::UnmanagedView<int*, typename Space::Memory>> table(space, "table",
                                                                                   1);
  rf::parallel_for(space, "enter", 1, [=](Index) { table(0) = block; });
  rf::parallel_for(space, "fill", 5, [=](Index i) { table(0)(i) = 1; });
  CHECK_ERROR(space.fence(), R"(kernel "fill": View "block": the index (4) is out of bounds)");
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

  const auto behind_waiting_work = [&] {
    const Ints<Space> temporary(space, "temporary", 10);
    copy_from(temporary);
    return temporary.data();
  };
  CHECK_ERROR((copy_from(behind_waiting_work()), space.fence()), cause);
  rf::parallel_for(space, "unused", 10, [=](Index i) { y(i) = i < 10 ? 1 : gone(i); });
  CHECK(download(space, y)[9] == 1);
}
