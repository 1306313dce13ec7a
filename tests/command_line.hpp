#pragma once

// Runs the refrain program, which is built beside the tests.

#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "files.hpp"
#include "support.hpp"

namespace test {

struct Ran {
  int status;
  std::string out, errors;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

inline std::string program_path() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("refrain");
}

inline Ran refrain_with(const std::string& arguments, const std::string& environment = "") {
  const TemporaryFolder folder;
  const std::string command = environment + " '" + program_path() + "' " + arguments + " >" +
                              folder.path("out") + " 2>" + folder.path("errors");
  const int status = std::system(command.c_str());
  REQUIRE(WIFEXITED(status));
  return {WEXITSTATUS(status), contents(folder.path("out")), contents(folder.path("errors"))};
}

inline rf::detail::ColumnList columns_in(const std::string& path, Index rows) {
  std::ifstream file(path);
  const auto table = rf::detail::read_columns(file, path, {.size = rows, .most = 100});
  rf::detail::ColumnList columns(table.count);
  for (Index k = 0; k < std::ssize(table.values); ++k)
    columns[k % table.count].push_back(table.values[k]);
  return columns;
}

inline void check_refused(const Ran& ran, const std::string& cause) {
  CHECK(ran.status == 2);
  CHECK(ran.out.empty());
  CHECK_MESSAGE(ran.errors.find(cause) != std::string::npos, "got: ", ran.errors);
}

}  // namespace test
