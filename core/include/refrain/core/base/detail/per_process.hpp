#pragma once

// Declares a variable of which a process has one, though the program and each plugin that it loads
// may have a copy of the library. A program exports the symbols with this tag (see
// core/CMakeLists.txt), and g++ makes them unique among plugins.
#define REFRAIN_DETAIL_PER_PROCESS \
  inline __attribute__((visibility("default"), abi_tag("refrain_per_process")))

namespace refrain::detail {

/// The process's one `T`. It is never destroyed, as a static View may go last.
template <class T>
__attribute__((visibility("default"), abi_tag("refrain_per_process"))) T& the() {
  static T* const only = new T;
  return *only;
}

}  // namespace refrain::detail
