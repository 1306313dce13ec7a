#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <refrain/algorithms/io/vector_file.hpp>
#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/error.hpp>

#include "inputs.hpp"
#include "job.hpp"
#include "launcher.hpp"

namespace refrain::cli::job {
namespace {

/// Replaces this process by `refrain-mpi`. Only that program links MPI, so this one starts quickly,
/// and runs where MPI is not installed.
[[noreturn]] void become_a_rank(char** words) {
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("refrain-mpi");
  words[0] = program.data();
  execv(program.c_str(), words);
  const std::string cause = std::generic_category().message(errno);
  throw Error(launch().text() + ", but " + program + " cannot run: " + cause +
              ". Build Refrain with MPI, or set REFRAIN_NO_MPI=1 for each to work alone");
}

}  // namespace

Exit run(int count, char** words, Exit (*command)(int, char**)) {
  if (launch().may_have_others()) become_a_rank(words);
  return command(count, words);
}

int size() { return 1; }
bool leads() { return true; }
Structure from_leader(const Structure& own) { return own; }

System load_system(const SolveArguments& arguments, const Backend& backend) {
  const auto require_room = [&](Index rows, Index nonzeros, double more) {
    detail::require_host_bytes(arguments.matrix + ": the solve",
                               more + solve_bytes(rows, nonzeros, arguments.method, backend));
  };
  System system = load_square_matrix(arguments.matrix, [&](Index rows, Index nonzeros) {
    require_room(rows, nonzeros, matrix_bytes(rows, nonzeros));
  });
  require_room(system.rows, system.nonzeros, 0);
  load_vectors(arguments, system,
               solve_bytes(system.rows, system.nonzeros, arguments.method, backend));
  system.near_null = load_near_null(arguments, system.rows);
  return system;
}

void write_solution(const std::string& path, const System& system) {
  detail::write_columns(path, system.x);
}

}  // namespace refrain::cli::job
