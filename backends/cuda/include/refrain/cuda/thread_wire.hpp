#pragma once

#include <cstdint>

#include <refrain/core/backend/detail/queue.hpp>

namespace refrain::detail::cuda {

/// Notices this thread's calls to CUDA's runtime, on any stream, and so those of cuBLAS and its
/// kin.
///
/// It takes away the thread's current context. The runtime is documented to make one current again
/// at the first call that needs it, so the call works as ever, and other threads notice nothing.
class ThreadWire final : public Tripwire {
 public:
  ThreadWire();
  ThreadWire(const ThreadWire&) = delete;
  ThreadWire& operator=(const ThreadWire&) = delete;
  ~ThreadWire() override;

  bool tripped() override;

 private:
  bool was_watching_;
  std::uint64_t calls_before_ = 0;
};

}  // namespace refrain::detail::cuda
