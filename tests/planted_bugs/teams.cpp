// Mistakes among the threads and lanes of a team.

#include "planted.hpp"

using namespace planted;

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
