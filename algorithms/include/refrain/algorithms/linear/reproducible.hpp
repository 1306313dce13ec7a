#pragma once

// CMake's option REFRAIN_REPRODUCIBLE. Refrain's own sources are compiled alike with it and
// without, so only templates may depend on it.

#include <string_view>

#if defined(REFRAIN_DETAIL_REPRODUCIBLE) && \
    (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__))
#error "REFRAIN_REPRODUCIBLE needs exact rounding: remove -ffast-math, -Ofast and their parts"
#endif

namespace refrain {

/// Whether this file is compiled with REFRAIN_REPRODUCIBLE, which makes solves bitwise reproducible
/// across backends.
#ifdef REFRAIN_DETAIL_REPRODUCIBLE
constexpr bool reproducible = true;
#else
constexpr bool reproducible = false;
#endif

namespace detail {

/// Notes that the program has a file with the option, or one without it.
bool note_file(bool is_reproducible) noexcept;
/// Throws if it has both. They share templates, of which the linker keeps either.
void check_files_agree(std::string_view operation);

}  // namespace detail
}  // namespace refrain
