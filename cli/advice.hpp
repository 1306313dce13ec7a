#pragma once

#include <optional>
#include <string>

#include "backends.hpp"

namespace refrain::cli {

/// What is worth saying before a solve that may still converge, or take very long not to.
std::optional<std::string> warning(const Method& method, const System& system);

/// Why the solve of a column did not converge, and what to try.
std::string advice(const Outcome& outcome, const Method& method, const System& system,
                   Index column);

}  // namespace refrain::cli
