// Patterns, recordings and programs over ranks.

#include "affine_maps.hpp"
#include "ranks_support.hpp"

namespace {

using test::Compose, test::Map;

REFRAIN_FUNCTION Map map_at(Index i) {
  return {static_cast<std::uint64_t>(2 * i + 3), static_cast<std::uint64_t>(i + 1)};
}

/// Too large for one status.
struct Histogram {
  Index counts[7] = {};
  REFRAIN_FUNCTION friend Histogram operator+(Histogram a, const Histogram& b) {
    for (int k = 0; k < 7; ++k) a.counts[k] += b.counts[k];
    return a;
  }
};

struct Countdown {
  Index left = 3, total = 0;
};

}  // namespace

TEST_CASE_TEMPLATE("a reduction is over all ranks, with the same bits on each", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  for (const Index n : {0, 1, 3, 1001}) {
    const rf::Range own = space.share(n);
    const auto add = REFRAIN_LAMBDA(Index i, double& sum) {
      sum += 1 / static_cast<double>(i + 1);
    };
    double total = -1, local = -1, expected = 0;
    rf::parallel_reduce(space, "harmonic", own, add, total);
    rf::parallel_reduce(space.local(), "own part", own, add, local);
    for (const double part : test::joined({local})) expected += part;
    CHECK(total == expected);
    CHECK(std::ssize(test::joined(Doubles(own.end - own.begin))) == n);

    const test::Scalar<Space, Histogram> counts(space, "counts");
    const rf::Recording count = rf::record(space, "count", [&] {
      rf::parallel_reduce(
          space, "count", own, REFRAIN_LAMBDA(Index i, Histogram & h) { ++h.counts[i % 7]; },
          counts);
    });
    CHECK(count.plan().host_driven);
    count.launch();
    const Histogram got = counts.get();
    for (int k = 0; k < 7; ++k) CHECK(got.counts[k] == (n + 6 - k) / 7);
  }
}

TEST_CASE_TEMPLATE("several totals and arrays of them are over all ranks, and a sort is not", Space,
                   ALL_SPACES) {
  using Bins = rf::Partials<Index, typename Space::Memory>;
  const rf::Mpi<Space> space = test::world<Space>();
  const rf::Range own = space.share(3000);
  const test::Scalar<Space, Index> count(space, "count"), sum(space, "sum");
  rf::parallel_reduce(
      space, "two", own, REFRAIN_LAMBDA(Index i, Index & n, Index & s) { ++n, s += i; }, count,
      sum);
  CHECK((count.get() == 3000 && sum.get() == 4'498'500));

  const auto tally = REFRAIN_LAMBDA(Index i, const Bins& bins) { ++bins(i % 300); };
  const test::Vector<Space, Index> by_pattern(space, "bins", 300), by_step(space, "bins", 300);
  rf::parallel_reduce(space, "tally", own, tally, by_pattern);
  rf::run(space, count, rf::reduce_step(space, "tally", own, rf::Sum<Index>{}, tally, by_step));
  CHECK(test::download(space, by_pattern) == std::vector<Index>(300, 10));
  CHECK(test::download(space, by_step) == std::vector<Index>(300, 10));

  const auto keys = rf::detail::upload<int>(space, "keys", std::vector{space.rank(), -1});
  rf::sort(space, keys);
  CHECK(test::download(space, keys) == std::vector{-1, space.rank()});
}

TEST_CASE_TEMPLATE("a scan goes on from the ranks before", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  for (const Index n : {0, 2, 9001}) {
    const rf::Range own = space.share(n);
    const test::Vector<Space, Map> prefixes(space, "prefixes", own.end - own.begin);
    Map total{}, expected = Compose::identity();
    rf::parallel_scan(space, "compose", own, Compose{},
                      rf::exclusive(
                          REFRAIN_LAMBDA(Index i, Map & m) { m = Compose::join(m, map_at(i)); },
                          REFRAIN_LAMBDA(Index i, Map m) { prefixes(i - own.begin) = m; }),
                      total);
    std::vector<Map> before;
    for (Index i = 0; i < n; ++i) {
      if (own.begin <= i && i < own.end) before.push_back(expected);
      expected = Compose::join(expected, map_at(i));
    }
    CHECK(test::download(space, prefixes) == before);
    CHECK(total == expected);
  }
}

TEST_CASE_TEMPLATE("a program's State is the same on every rank, or the run fails", Space,
                   ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  const test::Scalar<Space, Countdown> state(space, "countdown", {});
  const auto program = rf::repeat_while(
      REFRAIN_LAMBDA(const Countdown& s) { return s.left > 0; },
      rf::reduce_step(
          "add", space.share(4), rf::Sum<Index>{},
          REFRAIN_LAMBDA(Index i, const Countdown& s, Index& sum) { sum += i * s.left; },
          REFRAIN_LAMBDA(Countdown & s, Index sum) { s = {s.left - 1, s.total + sum}; }));
  CHECK(rf::plan(space, state, program).lowering == "host");
  if (space.size() > 1) {
    state.set({.left = test::is_last() ? 2 : 3});
    CHECK_ERROR(rf::run(space, state, program), "the ranks are in different collective calls");
  }
  state.set({});
  rf::run(space, state, program);
  CHECK(state.get().total == 6 * 6);
}

TEST_CASE_TEMPLATE("a scan_step runs over all ranks, after independent steps", Space, ALL_SPACES) {
  const rf::Mpi<Space> space = test::world<Space>();
  const rf::Range own = space.share(7);
  const test::Vector<Space, Index> x(space, "x", 7), y(space, "y", 7);
  const test::Scalar<Space, Countdown> state(space, "countdown", {});
  const auto add_up = REFRAIN_LAMBDA(Index i, const Countdown& s, Index& sum, bool final) {
    sum += s.left * y(i);
    if (final) x(i) += sum;
  };
  rf::run(space, state,
          rf::sequence(rf::independent(rf::for_step(
                                           "x", own, REFRAIN_LAMBDA(Index i) { x(i) = 100; }),
                                       rf::for_step(
                                           "y", own, REFRAIN_LAMBDA(Index i) { y(i) = 1; })),
                       rf::scan_step(
                           "add up", own, rf::Sum<Index>{}, add_up,
                           REFRAIN_LAMBDA(Countdown & s, Index sum) { s.total = sum; })));
  CHECK(state.get().total == 21);
  const std::vector<Index> got = test::download(space, x);
  for (Index i = own.begin; i < own.end; ++i) CHECK(got[i] == 100 + 3 * (i + 1));
}

TEST_CASE("the space keeps to its communicator, and leaves the caller's messages alone") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, test::world_rank() % 2, 0, &half);
  int sent = 7, received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);

  const rf::Mpi space(half, rf::OpenMP({.threads = 1}));
  CHECK(space.size() == (test::world_size() + 1 - test::world_rank() % 2) / 2);
  const auto a = test::Rows(rf::tridiagonal(10), space.share(10)).on(space);
  const auto ones = test::upload(space, Doubles(a.rows(), 1)),
             out = test::upload(space, Doubles(a.rows()));
  a.apply(space, ones, out);
  CHECK(test::download(space, out) ==
        test::part_of({1, 0, 0, 0, 0, 0, 0, 0, 0, 1}, space.share(10)));
  if (test::world_size() > 1)
    CHECK_ERROR(a.apply(test::world<rf::OpenMP>(), ones, out), "a communicator with other ranks");

  MPI_Send(&sent, 1, MPI_INT, space.rank(), 0, half);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == 7);
  MPI_Comm_free(&half);
  CHECK_ERROR(rf::Mpi<rf::OpenMP>{MPI_COMM_NULL}, "the communicator is MPI_COMM_NULL");
}
