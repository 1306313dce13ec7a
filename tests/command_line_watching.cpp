// The progress line, Ctrl-C and --history.

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>

#include "command_line.hpp"
#include "systems.hpp"

TEST_SUITE_BEGIN("command line");

namespace {

/// Runs the program with a terminal as its standard error, and interrupts it once it shows
/// that progress.
test::Ran interrupt(const std::string& arguments, const std::string& progress = "iteration ") {
  const test::TemporaryFolder folder;
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  std::string shell = "sh", flag = "-c";
  std::string command = "exec '" + test::program_path() + "' " + arguments + " >" +
                        folder.path("out") + " 2>" + ptsname(terminal);
  char* words[] = {shell.data(), flag.data(), command.data(), nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawnp(&child, words[0], nullptr, nullptr, words, environ) == 0);

  std::string shown;
  bool sent = false;
  pollfd waiting{terminal, POLLIN, 0};
  for (char text[256]; poll(&waiting, 1, 60'000) > 0;) {
    const ssize_t count = read(terminal, text, sizeof text);
    if (count <= 0) break;
    shown.append(text, count);
    if (!sent && shown.find('\r' + progress) != std::string::npos) sent = kill(child, SIGINT) == 0;
  }
  if (shown.find("interrupted") == std::string::npos) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  close(terminal);
  REQUIRE_MESSAGE(WIFEXITED(status), shown);
  return {WEXITSTATUS(status), test::contents(folder.path("out")), shown};
}

}  // namespace

TEST_CASE_TEMPLATE("a terminal shows progress, and Ctrl-C keeps the best so far", Space,
                   ALL_SPACES) {
  const test::TemporaryFolder folder;
  const std::string flags = " --json --backend " + std::string(Space::name());
  const rf::HostMatrix a = rf::tridiagonal(600'000);
  const Doubles b = test::product(a, Doubles(a.rows, 1));
  for (const std::string solver : {"cg", "bicgstab"}) {
    const test::Ran ran = interrupt("solve tridiagonal:600000 --precond jacobi --solver " + solver +
                                    " --out " + folder.path("x.mtx") + flags);
    CHECK(ran.status == 1);
    CHECK(ran.errors.find("   residual ") != std::string::npos);
    CHECK(ran.json().at("status") == "cancelled");
    const double residual =
        test::true_residual(a, b, rf::read_matrix_market(folder.path("x.mtx")).values);
    CHECK(residual <= 1);
    CHECK(ran.json().at("relative_residual").get<double>() / residual == doctest::Approx(1));
  }
  const test::Ran swarm = interrupt("optimize rastrigin --iterations 1000000000" + flags);
  CHECK(swarm.status == 1);
  CHECK(swarm.json().at("status") == "cancelled");
  CHECK(swarm.json().at("best_position").size() == 10);
}

TEST_CASE("Ctrl-C keeps the columns that are done, and runs no more") {
  const test::TemporaryFolder folder;
  const Index rows = 200'000;
  const Doubles zeros(rows), ones(rows, 1);
  rf::detail::write_columns(folder.path("b.npy"), {zeros, ones, ones});
  const test::Ran ran =
      interrupt("solve tridiagonal:200000 --precond jacobi --backend openmp --json --rhs " +
                    folder.path("b.npy") + " --out " + folder.path("x.npy") + " --history " +
                    folder.path("h.svg"),
                "column 2 of 3   iteration ");
  CHECK(ran.status == 1);
  const nlohmann::json report = ran.json();
  CHECK(report.at("status") == "cancelled");
  CHECK(report.at("columns").at(0).at("status") == "converged");
  CHECK(report.at("columns").at(2).at("status") == "not_run");
  CHECK(test::columns_in(folder.path("x.npy"), rows).at(2) == zeros);
  CHECK(test::contents(folder.path("h.svg")).ends_with(">2</text>\n</svg>\n"));
}

TEST_CASE_TEMPLATE("--history writes each iteration, and changes no result", Space, ALL_SPACES) {
  const test::TemporaryFolder folder;
  const std::string flags = " --json --backend " + std::string(Space::name());
  const auto check = [&](const std::string& command, const std::string& key) {
    const nlohmann::json report =
        test::refrain_with(command + flags + " --history " + folder.path("h.csv")).json();
    CHECK(report.at(key) == test::refrain_with(command + flags).json().at(key));
    const std::string table = test::contents(folder.path("h.csv"));
    CHECK(table.starts_with("iteration," + key + "\n0,"));
    CHECK(std::ranges::count(table, '\n') == report.at("iterations").get<int>() + 2);
    CHECK(std::stod(table.substr(table.rfind(',') + 1)) == report.at(key));
  };
  check("solve poisson2d:20", "relative_residual");
  check("optimize sphere --iterations 30", "best_value");
}

TEST_CASE("--history plots, also a run of no iterations or with an odd name") {
  const test::TemporaryFolder folder;
  rf::write_matrix_market(folder.path("a&b.mtx"), rf::poisson2d(10));
  for (const std::string& system : {"'" + folder.path("a&b.mtx") + "'", std::string("poisson2d:0"),
                                    std::string("poisson2d:1")}) {
    CHECK(test::refrain_with("solve --backend openmp " + system + " --history " +
                             folder.path("h.SVG"))
              .status == 0);
    const std::string svg = test::contents(folder.path("h.SVG"));
    CHECK((svg.starts_with("<svg ") && svg.ends_with("</svg>\n")));
    CHECK(svg.find("<polyline") != std::string::npos);
    for (const char* wrong : {"nan", "inf", "a&b"}) CHECK(svg.find(wrong) == std::string::npos);
  }
  const std::string both = folder.path("both.csv");
  test::check_refused(test::refrain_with("solve poisson2d:3 --out " + both + " --history " + both),
                      "another output");
}

TEST_SUITE_END();
