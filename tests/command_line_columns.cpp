// Several right-hand sides in one run.

#include "command_line.hpp"
#include "systems.hpp"

TEST_SUITE_BEGIN("command line");

namespace {

/// Three right-hand sides for `rows` rows, in a file of the folder. The second is `middle` times
/// ones.
std::string three_columns(const test::TemporaryFolder& folder, Index rows, double middle) {
  rf::detail::write_columns(folder.path("b.csv"),
                            {test::random_vector(rows), Doubles(rows, middle), Doubles(rows, -3)});
  return " --rhs " + folder.path("b.csv");
}

void check_as_alone(const std::string& flags) {
  const test::TemporaryFolder folder;
  const std::string solve = "solve poisson2d:8 --json --out " + folder.path("x.npy") + flags;
  const test::Ran ran = test::refrain_with(solve + three_columns(folder, 64, 0));
  REQUIRE_MESSAGE(ran.status == 0, ran.errors);
  const rf::detail::ColumnList b = test::columns_in(folder.path("b.csv"), 64);
  const rf::detail::ColumnList x = test::columns_in(folder.path("x.npy"), 64);
  REQUIRE(x.size() == 3);
  for (std::size_t k = 0; k < x.size(); ++k) {
    rf::write_vector(folder.path("one.txt"), b[k]);
    const nlohmann::json alone =
        test::refrain_with(solve + " --rhs " + folder.path("one.txt")).json();
    CHECK(x[k] == rf::read_vector(folder.path("x.npy"), 64));
    for (const char* key : {"status", "iterations", "relative_residual", "attempts"})
      CHECK(ran.json().at("columns").at(k).at(key) == alone.at(key));
    CHECK(!alone.contains("columns"));
  }
}

}  // namespace

TEST_CASE_TEMPLATE("each column has the bits and the report that it would have alone", Space,
                   ALL_SPACES) {
  const std::string backend = " --backend " + std::string(Space::name());
  check_as_alone(backend);
  check_as_alone(backend + " --precond multigrid --solver gmres");
}

TEST_CASE("each column is copied to memory that the host cannot reach, and back") {
  check_as_alone(" --backend checked");
}

TEST_CASE("a column that overflows keeps its guess, and spoils no other") {
  const test::TemporaryFolder folder;
  rf::HostMatrix a = rf::poisson2d(30);
  for (double& value : a.values) value *= 1e-20;
  rf::write_matrix_market(folder.path("a.mtx"), a);
  rf::write_vector(folder.path("x0.txt"), Doubles(a.rows, 7));
  const std::string solve = "solve " + folder.path("a.mtx") + three_columns(folder, a.rows, 1e300) +
                            " --backend openmp --solver cg --x0 " + folder.path("x0.txt") +
                            " --out " + folder.path("x.mtx") + " --precond ";
  for (const std::string preconditioner : {"jacobi", "chebyshev", "multigrid"}) {
    const test::Ran ran = test::refrain_with(solve + preconditioner);
    CHECK(ran.status == 1);
    for (const char* line :
         {"\n2       non_finite  ", "\n3       converged   ", "2 of 3 converged"})
      CHECK_MESSAGE(ran.out.find(line) != std::string::npos, ran.out);
    CHECK(ran.errors.starts_with("refrain: column 2 did not converge: the numbers overflowed"));
    const rf::detail::ColumnList x = test::columns_in(folder.path("x.mtx"), a.rows);
    CHECK(x.at(1) == Doubles(a.rows, 7));
    CHECK(test::true_residual(a, Doubles(a.rows, -3), x.at(2)) <= 1e-8);
  }
}

TEST_CASE("each column has its own limit, history and guess") {
  const test::TemporaryFolder folder;
  const std::string x = folder.path("x.csv");
  const std::string solve =
      "solve poisson2d:6 --backend openmp --json" + three_columns(folder, 36, 0);
  const nlohmann::json cut =
      test::refrain_with(solve + " --max-iterations 2 --history " + folder.path("h.csv")).json();
  CHECK(cut.at("status") == "iteration_limit");
  CHECK(cut.at("iterations") == 4);
  CHECK(cut.at("columns").at(1).at("status") == "converged");
  const std::string history = test::contents(folder.path("h.csv"));
  CHECK(history.starts_with("column,iteration,relative_residual\n1,0,1\n"));
  CHECK(history.find("\n2,0,0\n3,0,1\n") != std::string::npos);
  CHECK(std::ranges::count(history, '\n') == 8);

  CHECK(test::refrain_with(solve + " --out " + x + " --history " + folder.path("h.svg")).status ==
        0);
  CHECK(test::contents(folder.path("h.svg")).find("'start'>3</text>") != std::string::npos);
  CHECK(test::refrain_with(solve + " --x0 " + x).json().at("iterations") == 0);
  rf::detail::write_columns(x, {Doubles(36), Doubles(36)});
  test::check_refused(test::refrain_with(solve + " --x0 " + x),
                      "or 3 as --rhs has: " + x + " has 2 columns");
}

TEST_CASE("a named column that counts the rows is solved, with a warning") {
  const test::TemporaryFolder folder;
  const test::Ran ran = test::refrain_with("solve tridiagonal:2 --backend openmp --json --rhs " +
                                           folder.write("b.csv", "node,u,v\n1,0.5,3\n2,1.5,4\n"));
  CHECK(ran.json().at("columns").size() == 3);
  CHECK(ran.errors.find("if it is an index, leave out its name") != std::string::npos);
}

TEST_CASE("columns that cannot fit, or are too many, are refused at their size line") {
  const test::TemporaryFolder folder;
  const auto with_size = [&](const std::string& size) {
    const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
    return test::refrain_with(
        "solve tridiagonal:10000 --backend openmp --rhs " + folder.write("b.mtx", banner + size),
        "ulimit -d 600000;");
  };
  test::check_refused(with_size("10000 100000 0"),
                      "a solve of 100000 columns does not fit in memory");
  test::check_refused(with_size("10000 100001 0"), "10000 x 1 to 100000");
}

TEST_SUITE_END();
