#pragma once

namespace refrain::detail::cuda {

/// How to launch a kernel.
struct LaunchShape {
  int blocks = 1;
  int threads = 1;
  /// It begins with `await_previous_kernel`, so it could be overlapped.
  bool awaits = false;
  /// It may start before the previous kernel ends.
  bool overlapped = false;
  bool cooperative = false;
  bool one_cluster = false;
};

}  // namespace refrain::detail::cuda
