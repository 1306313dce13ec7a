#pragma once

// The processes that carry out a command. In `refrain` that is this one alone, and in `refrain-mpi`
// the ranks that a launcher started. Each program has its own definitions of these functions.

#include <string>

#include "commands.hpp"

namespace refrain::cli::job {

/// Calls `command` on every process. If it throws on any, this throws the cause on the leader, and
/// gives Exit::bad_input on the others.
Exit run(int count, char** words, Exit (*command)(int, char**));

int size();
/// Whether this is the process that reads and writes the files, and reports.
bool leads();

/// What the leader has, on every process.
Structure from_leader(const Structure& own);

System load_system(const SolveArguments& arguments, const Backend& backend);
void write_solution(const std::string& path, const System& system);

}  // namespace refrain::cli::job
