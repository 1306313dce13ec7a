#include "../job.hpp"

#include <refrain/core/base/error.hpp>

#include "../launcher.hpp"
#include "world.hpp"

namespace refrain::cli {

World& world() {
  static World all;
  return all;
}

namespace job {
namespace {

/// Initialises MPI, and finalises it at exit, after the leader has printed any error.
void start_mpi() {
  const Launch launched = launch();  // before MPI sets variables of its own
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  if (std::atexit([] { MPI_Finalize(); }) != 0) throw Error("cannot arrange for MPI to finish");
  if (launched.ranks > size())
    throw Error(launched.text() +
                ", but MPI does not find them: use the launcher of the MPI that "
                "Refrain was built with");
}

void require_same_arguments(int count, char** words) {
  std::string own;
  for (int k = 1; k < count; ++k) own.append(k > 1 ? " " : "").append(words[k]);
  std::string leading = own;
  leading.resize(world().ranks.gather(own.size()).front());
  world().ranks.transport().broadcast(std::as_writable_bytes(std::span(leading)), 0);
  if (own != leading)
    throw Error("every rank needs the same arguments, but this has " + detail::in_quotes(own) +
                " and rank 0 has " + detail::in_quotes(leading) +
                "; with REFRAIN_NO_MPI=1 each works alone");
  world().all_gather();
}

}  // namespace

Exit run(int count, char** words, Exit (*command)(int, char**)) {
  start_mpi();
  Exit exit = Exit::bad_input;
  try {
    world().ranks.collectively([&] {
      require_same_arguments(count, words);
      exit = command(count, words);
    });
  } catch (const Error&) {
    if (leads()) throw;
    return Exit::bad_input;
  }
  return exit;
}

int size() { return world().ranks.size(); }
bool leads() { return world().ranks.rank() == 0; }
Structure from_leader(const Structure& own) { return world().ranks.gather(own).front(); }

}  // namespace job
}  // namespace refrain::cli
