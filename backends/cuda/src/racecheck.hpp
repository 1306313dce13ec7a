#pragma once

#include <cstdlib>

namespace refrain::detail::cuda {

/// Whether to avoid what compute-sanitizer's racecheck cannot follow: conditional nodes, and the
/// barriers of teams that are wider than a warp but not a whole block.
inline bool under_racecheck() { return std::getenv("REFRAIN_RACECHECK") != nullptr; }

}  // namespace refrain::detail::cuda
