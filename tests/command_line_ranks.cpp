// The program under mpirun.

#include <csignal>

#include "command_line.hpp"
#include "systems.hpp"

TEST_SUITE_BEGIN("command line");

namespace {

test::Ran on_ranks(int ranks, const std::string& arguments) {
  return test::refrain_with(arguments, "timeout 120 " LAUNCHER " -n " + std::to_string(ranks));
}

/// The launcher adds lines of its own.
void check_refused_once(const test::Ran& ran, const std::string& cause) {
  test::check_refused(ran, cause);
  CHECK(ran.errors.find(cause) == ran.errors.rfind(cause));
}

}  // namespace

TEST_CASE_TEMPLATE("mpirun solves with the same flags, one report and one file", Space,
                   ALL_SPACES) {
  const test::TemporaryFolder folder;
  const rf::HostMatrix a = rf::poisson2d(21);
  const Doubles b = test::random_vector(a.rows);
  rf::write_matrix_market(folder.path("a.mtx"), a);
  rf::write_matrix_market(folder.path("b.mtx"), b);
  const std::string file = folder.path("a.mtx"),
                    rest = " --json --backend " + std::string(Space::name()) + " --rhs " +
                           folder.path("b.mtx") + " --out " + folder.path("x.mtx");
  std::vector<std::pair<int, std::string>> runs{{2, "poisson2d:21 --precond chebyshev"},
                                                {5, file + " --precond block-jacobi"},
                                                {3, "- --solver bicgstab --precond none <" + file}};
  if (Space::name() != "openmp") runs.emplace_back(4, file + " --product cusparse");
  for (const auto& [ranks, flags] : runs) {
    const nlohmann::json alone = test::refrain_with("solve " + flags + rest).json();
    std::filesystem::remove(folder.path("x.mtx"));
    const test::Ran ran = on_ranks(ranks, "solve " + flags + rest);
    REQUIRE_MESSAGE(ran.status == 0, flags, ran.errors);
    const nlohmann::json report = ran.json();
    CHECK(report.at("ranks") == ranks);
    CHECK(report.at("lowering") == "host");
    for (const char* key : {"status", "rows", "nonzeros", "backend"})
      CHECK(report.at(key) == alone.at(key));
    CHECK(report.at("iterations").get<double>() ==
          doctest::Approx(alone.at("iterations").get<double>()).epsilon(0.15));
    CHECK(test::true_residual(a, b, rf::read_matrix_market(folder.path("x.mtx")).values) <= 1e-8);
  }
}

TEST_CASE_TEMPLATE("mpirun optimizes as one process does", Space, ALL_SPACES) {
  const test::TemporaryFolder folder;
  for (const std::string flags : {"--particles 50", "--particles 3 --topology ring"}) {
    const std::string command = "optimize rastrigin --iterations 60 --seed 4 --json --backend " +
                                std::string(Space::name()) + ' ' + flags + " --history ";
    const nlohmann::json alone = test::refrain_with(command + folder.path("one.csv")).json();
    const nlohmann::json spread = on_ranks(4, command + folder.path("four.csv")).json();
    for (const char* key : {"status", "best_value", "best_position", "evaluations"})
      CHECK(spread.at(key) == alone.at(key));
    CHECK(test::contents(folder.path("four.csv")) == test::contents(folder.path("one.csv")));
  }
}

TEST_CASE("ranks build the same generated system, even with fewer rows than ranks") {
  const test::TemporaryFolder folder;
  for (const std::string system : {"tridiagonal:2", "poisson3d:4 --rhs random"}) {
    const std::string command = "solve " + system + " --backend checked --rtol 1e-12 --out ";
    CHECK(test::refrain_with(command + folder.path("one.mtx")).status == 0);
    CHECK(on_ranks(3, command + folder.path("three.mtx")).status == 0);
    CHECK(test::distance(rf::read_matrix_market(folder.path("three.mtx")).values,
                         rf::read_matrix_market(folder.path("one.mtx")).values) < 1e-10);
  }
}

TEST_CASE("bad input ends every rank, and is reported once") {
  const test::TemporaryFolder folder;
  const std::string solve = "solve --backend openmp ";
  rf::write_matrix_market(folder.path("a.mtx"), test::diagonal_matrix({1, 2, 3, 4, 5, 6, 7, 0}));
  check_refused_once(on_ranks(2, solve + "--precond jacobi " + folder.path("a.mtx")),
                     "rank 1: Jacobi: the diagonal entry of row 7 ");
  check_refused_once(on_ranks(3, solve + folder.path("absent.mtx")), "absent.mtx");
  check_refused_once(on_ranks(2, solve + "poisson3d:100000"), "does not fit in memory");
  check_refused_once(on_ranks(2, solve + "poisson2d:3 --rtol soon"), "--rtol");
  check_refused_once(on_ranks(2, solve + "poisson2d:90 --out /dev/full"), "No space left");
  check_refused_once(on_ranks(1, solve + "poisson2d:3 : -n 1 '" + test::program_path() + "' " +
                                     solve + "absent.mtx"),
                     "rank 1: every rank needs the same arguments");
}

TEST_CASE("ranks read a vector from standard input, and write what the suffix says") {
  const test::TemporaryFolder folder;
  const test::Ran ran =
      on_ranks(2, "solve tridiagonal:4 --backend openmp --rhs - --out " + folder.path("x.npy") +
                      " <" + folder.write("b.csv", "load\n1.5\n0\n0\n1.5\n"));
  CHECK(ran.status == 0);
  CHECK(test::contents(folder.path("x.npy")).starts_with("\x93NUMPY"));
  for (const double x : rf::read_vector(folder.path("x.npy"), 4)) CHECK(x == doctest::Approx(1.5));
}

TEST_CASE("ranks solve several columns, and write them in the order of each format") {
  const test::TemporaryFolder folder;
  const rf::HostMatrix a = rf::poisson2d(7);
  const rf::detail::ColumnList b{test::random_vector(a.rows), Doubles(a.rows, 1)};
  rf::write_matrix_market(folder.path("a.mtx"), a);
  rf::detail::write_columns(folder.path("b.txt"), b);
  const auto iterations = [&](const std::string& system, const std::string& out) {
    const test::Ran ran = on_ranks(3, "solve " + system + " --backend openmp --json --rhs " +
                                          folder.path("b.txt") + " --out " + folder.path(out));
    REQUIRE_MESSAGE(ran.status == 0, ran.errors);
    const rf::detail::ColumnList x = test::columns_in(folder.path(out), a.rows);
    for (const int k : {0, 1}) CHECK(test::true_residual(a, b[k], x.at(k)) <= 1e-8);
    return ran.json().at("iterations").get<int>();
  };
  CHECK(iterations(folder.path("a.mtx") + " --precond multigrid", "x.mtx") > 0);
  CHECK(iterations("poisson2d:7 --x0 " + folder.path("x.mtx"), "x.csv") == 0);
}

TEST_CASE("a signal to one rank cancels all, and x is kept") {
  const test::TemporaryFolder folder;
  const std::string solve =
      "solve tridiagonal:600000 --precond jacobi --json --backend openmp --out " +
      folder.path("x.mtx");
  // The second rank has a child, which signals it as soon as it catches SIGTERM.
  const std::string second = folder.write(
      "second.sh", "(until [ $((0x$(awk '/^SigCgt/ { print substr($2, 13) }' /proc/$$/status) >> " +
                       std::to_string(SIGTERM - 1) +
                       " & 1)) = 1 ]; do sleep 0.1; done; kill $$) &\nexec '" +
                       test::program_path() + "' " + solve);
  const test::Ran ran = on_ranks(1, solve + " : -n 1 sh " + second);
  CHECK(ran.status == 1);
  CHECK(ran.json().at("status") == "cancelled");
  CHECK(rf::read_matrix_market(folder.path("x.mtx")).rows == 600'000);
}

TEST_CASE("one rank, or a rank told to, works alone") {
  const std::string solve = "solve poisson2d:5 --backend openmp --json";
  CHECK(on_ranks(1, solve).json().at("lowering") == "region");
  CHECK(test::refrain_with(solve, "PMI_SIZE=2 REFRAIN_NO_MPI=1").json().at("ranks") == 1);
}

TEST_CASE("a launcher that tells only a rank's number is not taken for none") {
  for (const std::string name : {"PMI_ID", "PALS_RANKID", "PMIX_RANK"}) {
    CAPTURE(name);
    const auto outcome = test::refrain_with("solve poisson2d:5 --backend openmp", name + "=1");
    CHECK(outcome.status != 0);
    CHECK(outcome.out.find("converged") == std::string::npos);
  }
}

TEST_SUITE_END();
