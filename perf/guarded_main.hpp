#pragma once

#include <cstdio>
#include <exception>

namespace refrain::perf {

/// Calls `run`, and turns an exception into a message and an exit status of 1.
inline int guarded_main(int (*run)(int, char**), int count, char** words) {
  try {
    return run(count, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", words[0], error.what());
    return 1;
  }
}

}  // namespace refrain::perf
