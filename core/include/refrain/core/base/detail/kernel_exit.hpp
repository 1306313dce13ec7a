#pragma once

// How a GPU thread reports a failed REFRAIN_CHECK and exits. The macro is passed no context, so it
// finds one in shared memory.

#include <cstdint>

#include <refrain/core/base/detail/kernel_fault.hpp>

namespace refrain::detail {

/// A check takes this much stack, which is how the host tells that a kernel may hold one.
inline constexpr int check_stack_bytes = 256;

/// The bit that opens a grid's barrier for good, as some threads will never arrive.
inline constexpr unsigned barrier_abandoned = 1;

#ifdef __CUDA_ARCH__

/// What a block knows of its kernel.
struct RunningKernel {
  FaultRecord* fault;
  int* halted;
  /// Null unless it is a fused kernel.
  unsigned* barrier;
  /// Identifies the launch, as shared memory may still hold another kernel's values.
  std::uint64_t stamp;
};

__device__ inline RunningKernel& running() {
  __shared__ RunningKernel kernel;
  return kernel;
}

__device__ inline std::uint64_t stamp_of_launch() {
  std::uint64_t number = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(number));
  return number ^ 0x9E37'79B9'7F4A'7C15;
}

#endif

#ifdef __CUDACC__

/// Whether a fused kernel's block must exit before its next step. As long as it is static, and only
/// a failed check stores a nonzero value, nvcc drops every test of it from a source file that has
/// no check. Those tests can cost a fused stencil 14 registers and 14% of its speed.
#ifdef __CUDACC_RDC__
inline __shared__ int asked_to_leave;
#else
static __shared__ int asked_to_leave;
#endif

/// How many of the block's threads have exited.
__device__ inline unsigned& threads_gone() {
  __shared__ unsigned gone;
  return gone;
}

/// Ends this thread. A cluster's blocks write to each other's shared memory, so the last thread of
/// each stays for one more barrier, after which the others have all been asked to leave.
[[noreturn]] __device__ inline void leave_kernel() {
#if __CUDA_ARCH__ >= 900
  if (__clusterSizeInBlocks() > 1 && atomicAdd(&threads_gone(), 1) + 1 == blockDim.x) {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  }
#endif
  asm volatile("exit;" ::: "memory");
  __builtin_unreachable();
}

__device__ inline void leave_if_asked(const Alarm& alarm) {
  if (alarm.expects_checks && asked_to_leave != 0) leave_kernel();
}

#endif

/// Every thread of a GPU kernel calls this before it runs a user's code, and if possible before it
/// waits for the previous kernel under programmatic dependent launch.
REFRAIN_FUNCTION inline void arm_checks([[maybe_unused]] const Alarm& alarm,
                                        [[maybe_unused]] unsigned* barrier = nullptr) {
#ifdef __CUDA_ARCH__
  running() = {alarm.fault, alarm.halted, barrier, stamp_of_launch()};
#endif
}

#ifdef __CUDA_ARCH__

__device__ inline void record_failed_check(FaultRecord& record, const char* message) {
  if (*static_cast<volatile int*>(&record.claimed) != 0 || atomicExch(&record.claimed, 1) != 0)
    return;
  if (record.kind == KernelFault::Kind::none) record.kind = KernelFault::Kind::check;
  for (int k = 0; k + 1 < FaultRecord::message_bytes && message[k] != '\0'; ++k)
    record.message[k] = message[k];
  for (int* const halted : record.halted)
    if (halted != nullptr) *halted = 1;
}

/// Tells a fused kernel's block or cluster to exit, and through its barrier the rest of a grid.
__device__ inline void ask_all_to_leave(unsigned* barrier) {
  if (atomicExch(&asked_to_leave, 1) != 0) return;
  atomicOr(barrier, barrier_abandoned);
#if __CUDA_ARCH__ >= 900
  if (__clusterSizeInBlocks() > 1)
    for (unsigned block = 0; block < __clusterSizeInBlocks(); ++block)
      atomicExch(static_cast<int*>(__cluster_map_shared_rank(&asked_to_leave, block)), 1);
#endif
}

#endif

/// Throws on the host. A device records the message for the next wait, and exits the thread. In a
/// kernel that is not Refrain's, such as one of Kokkos's, other threads may wait for that one, so
/// it asserts instead, which destroys the context.
REFRAIN_FUNCTION inline void check_failed([[maybe_unused]] const char* message) {
#if defined(__CUDA_ARCH__)
  [[maybe_unused]] volatile char mark[check_stack_bytes];
  mark[threadIdx.x % check_stack_bytes] = 0;
  const RunningKernel kernel = running();
  if (kernel.stamp != stamp_of_launch() || kernel.fault == nullptr) {
    __assert_fail(message, "", 0, "");
    __builtin_unreachable();
  }
  if (atomicExch(kernel.halted, 1) == 0) record_failed_check(*kernel.fault, message);
  if (kernel.barrier != nullptr) ask_all_to_leave(kernel.barrier);
  __threadfence();
  leave_kernel();
#elif defined(REFRAIN_DETAIL_ON_DEVICE)
  Alarm::end_context();
#else
  fail_check(message);
#endif
}

}  // namespace refrain::detail
