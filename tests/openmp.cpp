#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <future>
#include <stdexcept>

#include "files.hpp"
#include "large_state.hpp"
#include "systems.hpp"

namespace {

/// A loop whose result shows the order of its additions.
double rounding_witness(const rf::OpenMP& space) {
  const test::Scalar<rf::OpenMP, double> state(space, "witness");
  rf::run(space, state,
          rf::repeat_while([](double s) { return s < 5; },
                           rf::reduce_step(
                               "add", 10'007, rf::Sum<double>{},
                               [](Index i, double s, double& sum) {
                                 sum += std::sin(static_cast<double>(i) + s);
                               },
                               [](double& s, double sum) { s += 1 + sum / 10; })));
  return state.get();
}

}  // namespace

TEST_CASE_TEMPLATE("the bits depend on the threads requested, not granted", Space, rf::OpenMP) {
  const Space space({.threads = 8});
  const double usual = rounding_witness(space);
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);  // every region now gets one thread
  const double starved = rounding_witness(space);
  omp_set_max_active_levels(levels);
  CHECK(usual == starved);
}

TEST_CASE_TEMPLATE("a narrow kernel keeps the whole team of threads alive", Space, rf::OpenMP) {
  const Space space({.threads = 8});
  const auto team_for = [&](Index n) {
    int threads = 0;
    rf::parallel_reduce(
        space, "team", n, rf::Max<int>{}, [](Index, int& most) { most = omp_get_num_threads(); },
        threads);
    return threads;
  };
  bool kept = false;  // a busy machine may change the team between two kernels
  for (int trial = 0; trial < 20 && !kept; ++trial) kept = team_for(2) == team_for(1000);
  CHECK(kept);
}

TEST_CASE_TEMPLATE("an exception in one thread of a program reaches the caller", Space,
                   rf::OpenMP) {
  const Space space({.threads = 4});
  const test::Scalar<Space, int> state(space, "state");
  const auto step = rf::for_step("throws", 10'000, [](Index i, int) {
    if (i == 9999) throw std::domain_error("the user's own");
  });
  CHECK_THROWS_AS(rf::run(space, state, rf::repeat_while([](int) { return true; }, step)),
                  std::domain_error);
  CHECK(rounding_witness(space) >= 5);
}

TEST_CASE_TEMPLATE("a program is one region, split fewer ways for small, light work unless told",
                   Space, rf::OpenMP) {
  const auto plan_for = [](const Space& space, const auto& step) {
    return rf::plan(space, test::Scalar<Space, int>(space, "state"), step);
  };
  const auto narrow = rf::for_step("idle", 100, rf::light([](Index, int) {}));
  CHECK(plan_for(Space{}, narrow).lowering == "region");
  CHECK(plan_for(Space{}, narrow).reason.ends_with("split 1 way"));
  const std::string all = std::to_string(std::min(100, std::stoi(Space::available().reason)));
  CHECK(plan_for(Space{}, rf::for_step("unmarked", 100, [](Index) {}))
            .reason.find("split " + all + " way") != std::string::npos);
  CHECK(plan_for(Space({.threads = 8}), narrow).reason.ends_with("split 8 ways"));
  CHECK(plan_for(Space{}, rf::record(Space{}, "nothing", [] {})).lowering == "host");
  CHECK_ERROR(Space({.threads = -1}), "threads must be between 0 and 4096, not -1");
}

TEST_CASE_TEMPLATE("a kernel may copy Views without owning them, but not allocate", Space,
                   rf::OpenMP) {
  const Space space;
  const test::Vector<Space, int> x(space, "x", 1000);
  rf::parallel_for(space, "copy", x.size(), [&](Index i) {
    const test::Vector<Space, int> copy = x;  // NOLINT(performance-unnecessary-copy-initialization)
    copy(i) = copy.label() == "unlabelled" ? 1 : 2;
  });
  CHECK(test::download(space, x) == std::vector<int>(1000, 1));
  CHECK(x.label() == "x");
  const auto allocating = [](Index) { const rf::View<int*, rf::Host> inner("inner", 1); };
  CHECK_ERROR(rf::parallel_for(space, "allocate", 1, allocating), "a kernel cannot allocate");
}

TEST_CASE_TEMPLATE("one idle restart does not end a solve" * doctest::test_suite("data"), Space,
                   rf::OpenMP) {
  const rf::HostMatrix a = rf::read_matrix_market(test::data_file("matrices/nos7.mtx"));
  const std::vector<double> b(a.rows, 1.0);
  const Space space({.threads = 1});
  const test::Vector<Space, double> x(space, "x", a.rows);
  rf::ConjugateGradient cg(space, rf::to_csr_view(space, a),
                           {.rtol = 1e-7, .max_iterations = 30'000});
  CHECK(cg.solve(test::upload(space, b), x).status == rf::SolveStatus::converged);
  CHECK(test::true_residual(a, b, test::download(space, x)) <= 1e-7);
}

TEST_CASE_TEMPLATE("a kernel may itself reduce on the space", Space, rf::OpenMP) {
  const Space space;
  const auto inner_total = [&](Index i) {
    Index total = 0;
    rf::parallel_reduce(space, "inner", 2, [i](Index, Index& sum) { sum += i; }, total);
    return total;
  };
  int wrong = -1;
  rf::parallel_reduce(
      space, "outer", 20'000, [&](Index i, int& count) { count += inner_total(i) != 2 * i; },
      wrong);
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("an update and a condition are called once, whatever they capture", Space,
                   rf::OpenMP) {
  const Space space({.threads = 4});
  const test::Scalar<Space, int> state(space, "state");
  static std::vector<int> history;
  history.clear();
  rf::run(space, state,
          rf::repeat_while(
              [](int) { return history.size() < 3; }, rf::for_step("idle", 100, [](Index, int) {}),
              rf::update_step("log", [](int& passes) { history.push_back(++passes); })));
  CHECK(history == std::vector{1, 2, 3});
}

TEST_CASE_TEMPLATE("beside a recording, all of a program sees the State through its Scalar", Space,
                   rf::OpenMP) {
  const Space space;
  const test::Scalar<Space, int> state(space, "state");
  int by_update = 0, by_body = 0;
  rf::run(space, state,
          rf::repeat_while([&](int) { return state() < 3; }, rf::record(space, "idle", [] {}),
                           rf::update_step("next", [](int& passes) { ++passes; }),
                           rf::update_step("log", [&](int&) { by_update += state(); }),
                           rf::for_step("log", rf::up_to(9, [&](int) { return Index{state()}; }),
                                        [&](Index, int) { by_body += state(); })));
  CHECK(by_update == 6);
  CHECK(by_body == 14);
}

TEST_CASE_TEMPLATE("the child of a fork gets its parent's bits", Space, rf::OpenMP) {
  const Space space({.threads = 4});
  const double expected = rounding_witness(space);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(rounding_witness(space) == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE_TEMPLATE("a helper that a busy recording polls for gets an error", Space, rf::OpenMP) {
  const Space space(typename Space::Options{});
  const auto work = [&] { rf::parallel_for(space, "idle", 1, [](Index) {}); };
  const auto body = [&] {
    auto helper = std::async(std::launch::async, work);
    while (helper.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) work();
    helper.get();
  };
  CHECK_ERROR(rf::record(space, "step", body), "seems to be waiting for this one");
}

TEST_CASE_TEMPLATE("the child of a fork gets an error from a queue that was in use", Space,
                   rf::OpenMP) {
  const rf::Checked space(rf::Checked::Options{});
  std::promise<void> in_use, forked;
  const auto user = std::async(std::launch::async, [&] {
    const rf::detail::Turn turn(space.queue(), "use", {});
    in_use.set_value();
    forked.get_future().wait();
  });
  in_use.get_future().wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      space.fence();
    } catch (const rf::Error& error) {
      _exit(std::string_view(error.what()).find("forked") == std::string_view::npos ? 2 : 0);
    }
    _exit(1);
  }
  forked.set_value();
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE_TEMPLATE("a body that sets a large State by reference is handed the old one", Space,
                   rf::OpenMP) {
  const Space space;
  const test::Scalar<Space, test::Table<20'000>> state(space, "table", {.pass = 7});
  int seen = 0;
  rf::run(space, state, rf::for_step("set", 1, [&](Index, const test::Table<20'000>& table) {
            ++state().pass;
            seen = table.pass;
          }));
  CHECK(seen == 7);
  CHECK(state.get().pass == 8);
}
