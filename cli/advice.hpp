#pragma once

#include <string>

#include "backends.hpp"

namespace refrain::cli {

/// Whether the method needs a symmetry that the matrix lacks, beyond rounding.
bool lacks_symmetry(const Method& method, const HostMatrix& a);

/// Why a solve did not converge, and what to try.
std::string advice(const Outcome& outcome, const Method& method, const System& system);

}  // namespace refrain::cli
