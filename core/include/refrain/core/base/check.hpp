#pragma once

#include <refrain/core/base/detail/kernel_exit.hpp>

#define REFRAIN_DETAIL_QUOTE(text) #text
#define REFRAIN_DETAIL_QUOTE_VALUE(macro) REFRAIN_DETAIL_QUOTE(macro)

/// Unless `condition` holds, ends the body and its program, and has an Error thrown with `message`,
/// a string literal. On the host that is at once. On a GPU the next wait throws, the results of the
/// work between are meaningless, and the space goes on.
#define REFRAIN_CHECK(condition, message)                                                          \
  (__builtin_expect(static_cast<bool>(condition), 1)                                               \
       ? void()                                                                                    \
       : ::refrain::detail::check_failed("check failed: " message " (" #condition ", at " __FILE__ \
                                         ":" REFRAIN_DETAIL_QUOTE_VALUE(__LINE__) ")"))
