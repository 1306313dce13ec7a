// Mistakes in which memory is reached, and when.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "planted.hpp"

using namespace planted;

namespace {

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
