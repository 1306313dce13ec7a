// The program's inputs and outputs, also when a write fails or blocks.

#include <sys/stat.h>

#include <csignal>

#include "command_line.hpp"

TEST_SUITE_BEGIN("command line");

namespace {

/// Runs a shell script in the folder. In it, $solve and $optimize start the program on OpenMP.
test::Ran script_in(const test::TemporaryFolder& folder, const std::string& script) {
  const test::TemporaryFolder elsewhere;
  const std::string file = elsewhere.write(
      "script", "cd " + folder.path() + "\nsolve='./refrain solve --backend openmp'\n" +
                    "optimize='./refrain optimize --backend openmp'\nln -sf \"$1\" refrain\n" +
                    script + "\nstatus=$?; rm refrain; exit $status");
  return test::refrain_with("", "timeout -s KILL 60 sh " + file);
}

/// A script's wait until its last background job does, or does not, catch SIGTERM.
std::string until_term_is_caught(bool caught) {
  return "until [ $((0x$(awk '/^SigCgt/ { print substr($2, 13) }' /proc/$!/status) >> " +
         std::to_string(SIGTERM - 1) + " & 1)) = " + (caught ? "1" : "0") +
         " ]; do sleep 0.02; done\n";
}

void check_ones(const std::string& path, Index size) {
  for (const double x : rf::read_vector(path, size)) CHECK(x == doctest::Approx(1));
}

}  // namespace

TEST_CASE("--rhs and --x0 read plain numbers and standard input, and --out follows its suffix") {
  const test::TemporaryFolder folder;
  folder.write("b.csv", ",load\n0,1.0\n1,0.0\n2,0.0\n3,1.0\n");
  for (const std::string out : {"x.npy", "x.CSV"}) {
    CHECK(script_in(folder, "$solve tridiagonal:4 --rhs - <b.csv --out " + out).status == 0);
    check_ones(folder.path(out), 4);
    const std::string written = test::contents(folder.path(out));
    CHECK(written.starts_with("\x93NUMPY") == (out == "x.npy"));
    CHECK(written.find("MatrixMarket") == std::string::npos);
    const test::Ran again =
        script_in(folder, "$solve tridiagonal:4 --json --x0 - --out " + out + " <" + out);
    CHECK(again.json().at("iterations") == 0);
    CHECK(test::contents(folder.path(out)) == written);
  }
  test::check_refused(script_in(folder, "$solve - --rhs - <b.csv"), "only one of");
  test::check_refused(script_in(folder, "$solve tridiagonal:4 --rhs - --out b.csv <b.csv"),
                      "would replace an input");
  test::check_refused(script_in(folder, "$solve tridiagonal:4 --out x.xlsx"), "does not write");
  test::check_refused(script_in(folder, "ln -s loop loop; $solve tridiagonal:4 --out loop"),
                      "symbolic links");
}

TEST_CASE("a history or a report that cannot be written costs no other output") {
  const test::TemporaryFolder folder;
  std::filesystem::create_symlink("/dev/full", folder.path("full.csv"));
  const test::Ran solved =
      script_in(folder, "$solve poisson2d:2 --json --out x --history full.csv");
  CHECK(solved.status == 3);
  CHECK(solved.json().at("status") == "converged");
  CHECK(solved.errors == "refrain: full.csv: cannot write: No space left on device\n");
  check_ones(folder.path("x"), 4);

  const test::Ran searched =
      script_in(folder, "$optimize sphere --iterations 5 --json --history full.csv");
  CHECK(searched.status == 3);
  CHECK(searched.json().at("iterations") == 5);

  // The FIFO's only reader has left before the program starts.
  for (const std::string report : {">/dev/full", "3<>fifo >fifo 3<&-"}) {
    const std::string solve = "$solve poisson2d:2 --out x --history h.csv " + report;
    CHECK(script_in(folder, "rm -f x h.csv fifo; mkfifo fifo; " + solve).status == 3);
    check_ones(folder.path("x"), 4);
    CHECK(test::contents(folder.path("h.csv")).starts_with("iteration,"));
  }
}

TEST_CASE("an --out that is too large is left as it was") {
  const test::TemporaryFolder folder;
  folder.write("x", "before");
  const test::Ran ran = script_in(folder, "(ulimit -f 4; $solve poisson2d:30 --out x)");
  test::check_refused(ran, "x: cannot write: File too large");
  CHECK(ran.errors.find("with the status converged") != std::string::npos);
  CHECK(test::contents(folder.path("x")) == "before");
  CHECK(folder.entries() == 1);
}

TEST_CASE("SIGHUP cancels a solve and keeps x, and SIGTERM ends a wait for a FIFO's reader") {
  const test::TemporaryFolder folder;
  REQUIRE(mkfifo(folder.path("fifo.csv").c_str(), 0600) == 0);
  const auto long_solve = [&](const std::string& out, const std::string& signal) {
    return script_in(folder, "$solve tridiagonal:200000 --precond jacobi --json --out " + out +
                                 " &\n" + until_term_is_caught(true) + "kill -" + signal +
                                 " $!; wait $!");
  };
  static_cast<void>(std::signal(SIGHUP, SIG_DFL));  // the tests may run under nohup
  CHECK(long_solve("x.npy", "HUP").json().at("status") == "cancelled");
  CHECK(rf::read_vector(folder.path("x.npy"), 200'000).size() == 200'000);
  test::check_refused(long_solve("fifo.csv", "TERM"), "nothing reads this pipe");

  const test::Ran waiting = script_in(folder,
                                      "$solve poisson2d:2 --out x --history fifo.csv >report &\n"
                                      "until [ -s report ]; do sleep 0.02; done\n" +
                                          until_term_is_caught(false) + "kill $!; wait $!");
  CHECK(waiting.status == 128 + SIGTERM);
  check_ones(folder.path("x"), 4);
}

TEST_CASE("what the program echoes reaches the terminal as text") {
  for (const std::string arguments :
       {"info é\x1B.mtx", "info poisson2d:é\x1B", "optimize é\x1B", "solve poisson2d:2 --é\x1B",
        "solve poisson2d:2 --backend é\x1B", "solve poisson2d:2 --backend openmp --history é\x1B"})
    test::check_refused(test::refrain_with(arguments), "é\\x1b");
}

TEST_CASE("a solve that cannot fit is refused before its matrix is built or read") {
  const test::TemporaryFolder folder;
  std::string start = "%%MatrixMarket matrix coordinate real general\n9000000 9000000 9000000\n";
  for (int k = 0; k < 20'000; ++k) start += "1 1 1\n";
  folder.write("start.mtx", start);
  for (const std::string matrix : {"poisson2d:2500", "start.mtx"})
    test::check_refused(script_in(folder, "(ulimit -d 600000; $solve " + matrix + ")"),
                        matrix + ": the solve does not fit in memory");
}

TEST_SUITE_END();
