#pragma once

// What `refrain solve` tells of a solve.

#include <string>

#include "backends.hpp"
#include "history.hpp"

namespace refrain::cli {

/// The summary of all columns: the worst one's result, with the iterations of all.
Finished summary_of(const Solved& solved);

void print_json(const System& system, const Backend& backend, const Solved& solved);
void print_text(const System& system, const Backend& backend, const Solved& solved);

/// The recurrence's residuals, and for the last iteration the true one.
History history_of(const std::string& matrix, const Solved& solved);

}  // namespace refrain::cli
