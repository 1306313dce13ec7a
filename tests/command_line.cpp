#include "command_line.hpp"

#include "systems.hpp"

using test::Ran, test::check_refused, test::refrain_with;

TEST_SUITE_BEGIN("command line");

namespace {

const char* const indefinite =
    "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n2 2 -1\n";

}  // namespace

TEST_CASE_TEMPLATE("solve reports in JSON and writes a true answer", Space, ALL_SPACES) {
  const test::TemporaryFolder folder;
  const rf::HostMatrix a = rf::poisson2d(12);
  const std::vector<double> b = test::random_vector(a.rows);
  rf::write_matrix_market(folder.path("a.mtx"), a);
  rf::write_matrix_market(folder.path("b.mtx"), b);
  const std::string system = "solve " + folder.path("a.mtx") + " --json --rhs " +
                             folder.path("b.mtx") + " --backend " + std::string(Space::name());

  const Ran ran = refrain_with(system + " --rtol 1e-10 --out " + folder.path("x.mtx"));
  CHECK(ran.status == 0);
  const nlohmann::json report = ran.json();
  CHECK(report.at("status") == "converged");
  CHECK(report.at("rows") == 144);
  CHECK(report.at("nonzeros") == 672);
  CHECK(report.at("backend") == std::string(Space::name()));
  CHECK(report.at("ranks") == 1);
  CHECK(report.at("lowering").is_string());
  CHECK(report.at("setup_seconds") > 0);
  CHECK(report.at("solve_seconds") > 0);
  CHECK(report.at("relative_residual") <= 1e-10);
  CHECK(test::true_residual(a, b, rf::read_matrix_market(folder.path("x.mtx")).values) <= 1e-10);

  CHECK(refrain_with(system + " --x0 " + folder.path("x.mtx")).json().at("iterations") == 0);
}

TEST_CASE_TEMPLATE("solve takes each solver with each preconditioner", Space, ALL_SPACES) {
  const auto iterations = [](const std::string& solver, const std::string& preconditioner) {
    const Ran ran = refrain_with("solve poisson2d:30 --rhs random --json --backend " +
                                 std::string(Space::name()) + " --solver " + solver +
                                 " --precond " + preconditioner);
    CHECK(ran.status == 0);
    CHECK(ran.errors.empty());
    return ran.json().at("iterations").get<int>();
  };
  for (const char* solver : {"cg", "bicgstab", "minres", "gmres"}) {
    const int plain = iterations(solver, "none");
    CHECK(iterations(solver, "block-jacobi") < plain);
    CHECK(iterations(solver, "chebyshev") < plain / 2);
    CHECK(iterations(solver, "multigrid") < plain / 5);
  }
}

TEST_CASE("auto turns to multigrid where Jacobi is slow, at an iteration that repeats") {
  const auto attempts = [](const std::string& arguments) {
    const Ran ran = refrain_with("solve --rhs random --json --backend openmp " + arguments);
    CHECK(ran.status == 0);
    return ran.json().at("attempts");
  };
  CHECK(attempts("poisson3d:20").size() == 1);
  const nlohmann::json slow = attempts("poisson2d:300");
  REQUIRE(slow.size() == 2);
  CHECK((slow[0].at("preconditioner") == "jacobi" && slow[1].at("preconditioner") == "multigrid"));
  CHECK((slow[0].at("iterations") < 250 && slow[1].at("iterations") < 16));
  const test::TemporaryFolder folder;
  CHECK(attempts("poisson2d:300 --history " + folder.path("h.csv")) == slow);
  CHECK(attempts("poisson2d:300 --precond jacobi").size() == 1);

  const test::Known rod = test::held_rod(20'000, 1e30);
  rf::write_matrix_market(folder.path("a.mtx"), rod.a);
  const Ran held = refrain_with("solve --json --backend openmp " + folder.path("a.mtx"));
  CHECK(held.json().at("preconditioner") == "multigrid");
}

TEST_CASE("near-null vectors and a block size go to multigrid") {
  const test::TemporaryFolder folder;
  std::string table;
  for (int i = 0; i < 900; ++i) table += "1 " + std::to_string(i % 30) + ".0\n";
  const std::string modes = " --near-null " + folder.write("modes.txt", table);
  const Ran ran = refrain_with("solve poisson2d:30 --json --block-size 2" + modes);
  CHECK((ran.status == 0 && ran.json().at("preconditioner") == "multigrid"));
  CHECK(ran.json().at("iterations") < 16);
  check_refused(refrain_with("solve poisson2d:31" + modes),
                "the file has 900 rows, where the vector has 961");
  check_refused(refrain_with("solve poisson2d:30 --precond jacobi" + modes),
                "is for --precond multigrid");
  check_refused(refrain_with("solve poisson2d:30 --precond none --block-size 2"),
                "multigrid or block-jacobi");
  check_refused(refrain_with("solve poisson2d:31 --block-size 2"), "no multiple of the block size");
}

TEST_CASE("a failure says what to try") {
  const test::TemporaryFolder folder;
  const auto errors_for = [&](const std::string& values, const std::string& flags) {
    const Ran ran = refrain_with(
        "solve --backend openmp --rhs random " + flags + " " +
        folder.write("a.mtx", "%%MatrixMarket matrix array real general\n2 2\n" + values));
    CHECK(ran.status == 1);
    return doctest::String(ran.errors.c_str());
  };
  using doctest::Contains;
  CHECK(errors_for("1\n5\n-5\n1", "--solver cg") == Contains("not symmetric: leave out --solver"));
  CHECK(errors_for("1\n1e-17\n0\n-9", "--solver cg --precond none") ==
        Contains("not positive definite, which CG needs"));
  CHECK(errors_for("2\n-3\n0\n2", "--solver cg") ==
        Contains(R"(triangular: if the file holds half of a symmetric matrix, change "general")"));
  CHECK(errors_for("1\n3\n2\n6", "") == Contains("use a direct solver"));
  CHECK(errors_for("1\n2\n2\n4", "") == Contains("x is a least-squares solution"));
  CHECK(errors_for("1e30\n1\n1\n2", "--precond none --max-iterations 1") ==
        Contains("the rows differ in scale"));
  CHECK(errors_for("1\n0\n1\n0", "--solver bicgstab --precond none") ==
        Contains("row 2 of the file is all zeros"));
  CHECK(errors_for("1\n-1\n-1\n1", "") == Contains("every row adds up to 0"));
  CHECK(errors_for("2\n1\n1\n3", "--max-iterations 1") == Contains("try --precond block-jacobi"));
}

TEST_CASE("solve writes the right x for rows of very different scales" *
          doctest::test_suite("data")) {
  const test::TemporaryFolder folder;
  const auto x_for = [&](const std::string& name, const std::string& flags, int status) {
    const std::string system = test::data_file("systems/" + name + ".mtx");
    CHECK(refrain_with("solve " + system + " --rhs " +
                       test::data_file("systems/" + name + "_b.mtx") + " --out " +
                       folder.path("x.mtx") + flags)
              .status == status);
    return rf::read_matrix_market(folder.path("x.mtx")).values;
  };
  for (const char* solver : {"", " --solver bicgstab", " --solver minres", " --solver gmres"}) {
    CHECK(x_for("penalty", solver, 0).at(2) == doctest::Approx(3));
    CHECK(x_for("si_units", solver, 0).at(2) == doctest::Approx(1e7));
    const std::vector<double> free = x_for("neumann_rounded", solver, 1);
    CHECK(free.at(0) - free.at(3) == doctest::Approx(2).epsilon(1e-5));
  }
}

TEST_CASE_TEMPLATE("with no flags, solve finds a method that works, and says which", Space,
                   ALL_SPACES) {
  const test::TemporaryFolder folder;
  const auto report_for = [&](const std::string& values, const std::string& flags = "") {
    return refrain_with(
               "solve --json --rhs random --backend " + std::string(Space::name()) + flags + " " +
               folder.write("a.mtx", "%%MatrixMarket matrix array real general\n2 2\n" + values))
        .json();
  };
  const auto check = [](const nlohmann::json& report, const std::string& status,
                        const std::string& solver, const std::string& preconditioner) {
    CHECK(report.at("status") == status);
    CHECK(report.at("solver") == solver);
    CHECK(report.at("preconditioner") == preconditioner);
    int iterations = 0;
    for (const auto& attempt : report.at("attempts"))
      iterations += attempt.at("iterations").get<int>();
    CHECK(report.at("iterations") == iterations);
  };
  check(report_for("2\n1\n1\n2"), "converged", "cg", "jacobi");
  check(report_for("-2\n1\n1\n-2"), "converged", "minres", "jacobi");
  check(report_for("0\n1\n1\n0"), "converged", "minres", "jacobi");
  check(report_for("1\n5\n-5\n1"), "converged", "bicgstab", "jacobi");
  check(report_for("1\n2\n2\n4"), "least_squares", "minres", "none");
  // The limit cuts short the GMRES that follows.
  check(report_for("-1\n-2\n-2\n-4", " --max-iterations 4"), "least_squares", "minres", "none");
  check(report_for("2\n1\n1\n2", " --solver gmres --precond none"), "converged", "gmres", "none");

  const nlohmann::json second = report_for("1\n3\n3\n1");
  check(second, "converged", "minres", "jacobi");
  CHECK(second.at("attempts").at(0).at("status") == "matrix_not_positive_definite");
  CHECK(report_for("1\n3\n3\n1", " --solver cg").at("attempts").size() == 1);
}

TEST_CASE("with no flags, solve gives the right x of awkward systems" *
          doctest::test_suite("data")) {
  const test::TemporaryFolder folder;
  const auto x_for = [&](const std::string& name, const std::string& status) {
    const Ran ran = refrain_with("solve --json " + test::data_file("systems/" + name + ".mtx") +
                                 " --rhs " + test::data_file("systems/" + name + "_b.mtx") +
                                 " --out " + folder.path("x.mtx"));
    CHECK(ran.json().at("status") == status);
    CHECK(ran.status == (status == "converged" ? 0 : 1));
    return rf::read_matrix_market(folder.path("x.mtx")).values;
  };
  CHECK(test::distance(x_for("dirichlet_rows", "converged"), {1, 2.5, 3, 2.5, 1}) < 1e-7);
  CHECK(test::distance(x_for("negative_definite", "converged"), {1, 1, 1, 1}) < 1e-7);
  CHECK(test::distance(x_for("saddle", "converged"), {1, 1, 1}) < 1e-7);
  CHECK(test::distance(x_for("unused_node", "converged"), {1, 1, 1, 0}) < 1e-7);
  const Doubles free = x_for("neumann_rounded", "least_squares");
  CHECK(free.at(0) - free.at(3) == doctest::Approx(1.9999995).epsilon(1e-9));
  for (const std::string name : {"jpwh_991", "bcspwr10"})
    CHECK(refrain_with("solve " + test::data_file("matrices/" + name + ".mtx")).status == 0);
}

TEST_CASE("a solve that diverges leaves a good guess no worse" * doctest::test_suite("data")) {
  const test::TemporaryFolder folder;
  const std::string solve = "solve " + test::data_file("matrices/msc01050.mtx") +
                            " --backend openmp --rhs random --json --out " + folder.path("x.mtx");
  REQUIRE(refrain_with(solve + " --rtol 1e-4").status == 0);
  const Ran ran = refrain_with(solve + " --solver bicgstab --x0 " + folder.path("x.mtx"));
  CHECK(ran.json().at("relative_residual") <= 1e-4);
}

TEST_CASE("checked and kokkos solve and optimize, or say why not") {
  const nlohmann::json backends = refrain_with("info --json").json().at("backends");
  REQUIRE(backends.size() == 5);
  CHECK(backends.at(4).at("available") == true);
  for (const nlohmann::json& backend : {backends.at(3), backends.at(4)}) {
    const std::string name = backend.at("name"), flags = " --json --backend " + name;
    const Ran solved = refrain_with("solve poisson2d:12" + flags);
    if (backend.at("available") == false) {
      check_refused(solved, backend.at("reason"));
      continue;
    }
    CHECK(solved.json().at("backend") == name);
    CHECK(solved.json().at("relative_residual") <= 1e-8);
    CHECK(refrain_with("optimize sphere --dimensions 2 --iterations 100" + flags)
              .json()
              .at("best_value") < 1e-6);
    check_refused(refrain_with("solve poisson2d:3 --product cusparse" + flags), "not " + name);
  }
}

#ifdef REFRAIN_HAS_CUDA
TEST_CASE_TEMPLATE("--lowering picks the lowering", Space, rf::CudaGraph) {
  for (const std::string lowering : {"graph", "fused"}) {
    const auto report = refrain_with("solve poisson3d:8 --json --lowering " + lowering).json();
    CHECK(report.at("backend") == std::string(Space::name()));
    CHECK(report.at("lowering") == lowering);
    CHECK(report.at("status") == "converged");
  }
}

TEST_CASE_TEMPLATE("--product cusparse solves as the native product does", Space, CUDA_SPACES) {
  const std::string solve = "solve poisson2d:20 --json --backend " + std::string(Space::name());
  for (const std::string preconditioner : {" --precond none", " --precond jacobi",
                                           " --precond block-jacobi", " --precond chebyshev"}) {
    const auto report = refrain_with(solve + preconditioner + " --product cusparse").json();
    CHECK(report.at("status") == "converged");
    CHECK(report.at("lowering") == (std::same_as<Space, rf::Cuda> ? "stream" : "graph"));
    CHECK(report.at("iterations") == refrain_with(solve + preconditioner).json().at("iterations"));
    CHECK(refrain_with(solve + preconditioner + " --product cusparse --solver bicgstab").status ==
          0);
  }
}
#endif

TEST_CASE("without a GPU the program uses OpenMP, and says why it cannot use CUDA") {
  const std::string no_gpu = "CUDA_VISIBLE_DEVICES=";
  CHECK(refrain_with("solve tridiagonal:9 --json", no_gpu).json().at("backend") == "openmp");
  check_refused(refrain_with("solve tridiagonal:9 --backend cuda", no_gpu), "cuda cannot run: ");
  const auto report = refrain_with("info --json", no_gpu).json();
  CHECK(report.at("default_backend") == "openmp");
  CHECK(report.at("backends").at(0).at("available") == false);
}

TEST_CASE("a solve that does not converge exits with 1 and says why") {
  const test::TemporaryFolder folder;
  const Ran cut =
      refrain_with("solve poisson2d:30 --backend openmp --rhs random --max-iterations 010 --json");
  CHECK(cut.status == 1);
  CHECK(cut.json().at("status") == "iteration_limit");
  CHECK(cut.json().at("iterations") == 10);

  const Ran broken =
      refrain_with("solve - --backend openmp --solver cg --precond none --rhs ones <" +
                   folder.write("a.mtx", indefinite));
  CHECK(broken.status == 1);
  CHECK(broken.errors.find("not positive definite") != std::string::npos);

  const std::string vast = "%%MatrixMarket matrix array real symmetric\n2 2\n1e308\n1e308\n1e308\n";
  const Ran overflowed =
      refrain_with("solve --json --backend openmp " + folder.write("vast.mtx", vast));
  CHECK(overflowed.status == 1);
  CHECK(overflowed.json().at("relative_residual").is_null());
}

TEST_CASE("bad input exits with 2, names the cause and leaves --out alone") {
  const test::TemporaryFolder folder;
  const std::string out = folder.write("x.mtx", "before");
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const std::string malformed = folder.write("bad.mtx", banner + "2 2 1\n3 1 1\n");
  const std::string wide = folder.write("wide.mtx", banner + "2 3 0\n");
  const std::string hollow = folder.write("hollow.mtx", banner + "2 2 1\n1 1 1\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {malformed, "bad.mtx:3: the row index"},
           {folder.path("absent.mtx"), "absent.mtx: cannot open"},
           {wide, "wide.mtx: the matrix must be square"},
           {hollow + " --precond jacobi", "is zero or absent: leave out --precond jacobi"},
           {hollow + " --precond block-jacobi", "is singular: leave out --precond"},
           {"poisson2d:3 --solver qmr", "--solver"},
           {"poisson2d:3 --history h.png", "ends in .csv"},
           {"poisson2d:3 --history " + folder.path("no/h.csv"), "cannot write"},
           {out, "would replace an input"},
           {"", "MATRIX"},
           {"poisson2d:many", "whole number"},
           {"poisson4d:3", "the generated matrices are"},
           {"poisson2d:3 --rhs " + wide, "--rhs needs a vector of 9 values"},
           {"poisson2d:3 --x0 ''", "--x0"},
           {"poisson2d:3 --tolerance 1", "--tolerance"},
           {"poisson2d:3 --rtol -1", "--rtol"},
           {"poisson2d:3 --atol nan", "--atol"},
           {"poisson2d:3 --max-iterations 1.5", "--max-iterations"},
           {"poisson2d:3 --precond ilu", "--precond"},
           {"poisson2d:3 --product mkl", "--product"},
           {"poisson2d:3 --product cusparse", "cuda-graph cannot run"},
           {"poisson2d:3 --product cusparse --backend openmp", "is for --backend cuda or"},
           {"poisson2d:3 --product cusparse --lowering fused", "cannot be fused"},
           {"poisson2d:3 --backend hip", "no backend \"hip\""},
           {"poisson2d:3 --backend openmp --lowering fused", "is for --backend cuda-graph"}}) {
    const std::string command = "solve " + arguments + " --out " + out;
    CAPTURE(command);
    check_refused(refrain_with(command, "CUDA_VISIBLE_DEVICES="), cause);
    CHECK(test::contents(out) == "before");
  }
  CHECK(folder.entries() == 4);
  check_refused(refrain_with("solve poisson2d:3 --out " + folder.path("no/x.mtx")), "cannot write");
  check_refused(refrain_with("solve poisson2d:3 --out /dev/stdout"), "would replace the file");
  check_refused(refrain_with("solve poisson2d:3 --out " + folder.path("x.mtx.gz")), "plain text");
  check_refused(refrain_with(""), "solve, optimize or info");
  CHECK(refrain_with("solve --help").status == 0);
}

TEST_CASE("--version gives the headers' number") {
  const auto run = refrain_with("--version");
  CHECK(run.status == 0);
  CHECK(run.out == "refrain " + std::to_string(REFRAIN_VERSION_MAJOR) + "." +
                       std::to_string(REFRAIN_VERSION_MINOR) + "." +
                       std::to_string(REFRAIN_VERSION_PATCH) + "\n");
}

TEST_CASE("info describes a matrix") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write(
      "a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 3\n2 1 -4\n2 2 0\n");
  CHECK(refrain_with("info --json " + path).json() == nlohmann::json::parse(R"({
      "rows": 2, "columns": 2, "nonzeros": 3, "symmetric": false, "zero_diagonals": 1,
      "shortest_row": 1, "mean_row": 1.5, "longest_row": 2, "sum": -1, "frobenius_norm": 5})"));
  CHECK(refrain_with("info poisson2d:3 --json").json().at("symmetric") == true);
}

TEST_SUITE_END();
