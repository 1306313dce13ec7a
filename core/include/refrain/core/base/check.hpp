#pragma once

#include <refrain/core/base/detail/kernel_exit.hpp>

#define REFRAIN_DETAIL_QUOTE(text) #text
#define REFRAIN_DETAIL_QUOTE_VALUE(macro) REFRAIN_DETAIL_QUOTE(macro)

/// An assertion for kernels, which throws an Error with `message`, a string literal, unless
/// `condition` holds. A failure ends the body and its program. The host throws at once. On a GPU
/// the next wait throws, and the results of the work in between are meaningless; the space remains
/// usable.
#define REFRAIN_CHECK(condition, message)                                                          \
  (__builtin_expect(static_cast<bool>(condition), 1)                                               \
       ? void()                                                                                    \
       : ::refrain::detail::check_failed("check failed: " message " (" #condition ", at " __FILE__ \
                                         ":" REFRAIN_DETAIL_QUOTE_VALUE(__LINE__) ")"))
