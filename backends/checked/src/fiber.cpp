// A fiber starts through <ucontext.h>, and then switches by jumps, which make no system call. The C
// library's fortified jump refuses to change stacks, and AddressSanitizer makes its plain one many
// times slower, so it is used only where the compiler has none of its own. CMakeLists.txt has the
// flags that this needs.

#include "fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <vector>

#include <refrain/core/base/error.hpp>

#include "blocks.hpp"

#if defined(__x86_64__) || !defined(__clang__)
#define REFRAIN_DETAIL_MARK(place) __builtin_setjmp(reinterpret_cast<void**>(place))
#define REFRAIN_DETAIL_JUMP(place) __builtin_longjmp(reinterpret_cast<void**>(place), 1)
#else
#define REFRAIN_DETAIL_MARK(place) sigsetjmp(place, 0)
#define REFRAIN_DETAIL_JUMP(place) siglongjmp(place, 1)
#endif

namespace refrain::detail::checked {

// These exist if the program has AddressSanitizer, however this file was compiled.
[[gnu::weak]] void start_switch(void** saved, const void* bottom,
                                std::size_t bytes) __asm__("__sanitizer_start_switch_fiber");
[[gnu::weak]] void finish_switch(void* saved, const void** bottom,
                                 std::size_t* bytes) __asm__("__sanitizer_finish_switch_fiber");
[[gnu::weak]] void unpoison(const void* start,
                            std::size_t bytes) __asm__("__asan_unpoison_memory_region");

namespace {

/// As much as CUDA lets a thread have. Only the pages that are touched take memory.
constexpr std::size_t stack_bytes = std::size_t{512} << 10;

Fiber* starting = nullptr;

[[gnu::noinline, gnu::no_sanitize_address]] void jump(sigjmp_buf place) {
  REFRAIN_DETAIL_JUMP(place);
}

std::vector<std::byte*>& spare_stacks() {
  static auto* const stacks = new std::vector<std::byte*>;
  return *stacks;
}

std::span<std::byte> take_stack() {
  if (spare_stacks().empty()) {
    void* start = mmap(nullptr, page_bytes() + stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw Error("there is not enough memory for the stacks of its lanes");
    mprotect(start, page_bytes(), PROT_NONE);
    return {static_cast<std::byte*>(start) + page_bytes(), stack_bytes};
  }
  std::byte* stack = spare_stacks().back();
  spare_stacks().pop_back();
  return {stack, stack_bytes};
}

}  // namespace

[[gnu::noinline, gnu::no_sanitize_address]] void scrub_stack() {
  std::array<std::byte, 32768> below{};
  asm volatile("" : : "r"(below.data()) : "memory");
}

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)), stack_(take_stack()) {}

Fiber::~Fiber() {
  if (unpoison != nullptr) unpoison(stack_.data(), stack_.size());
  spare_stacks().push_back(stack_.data());
}

void Fiber::enter() {
  Fiber& fiber = *starting;
  if (finish_switch != nullptr) finish_switch(nullptr, &fiber.outer_bottom_, &fiber.outer_bytes_);
  fiber.body_();
}

[[gnu::no_sanitize_address]] void Fiber::resume() {
  void* saved = nullptr;
  if (REFRAIN_DETAIL_MARK(outside_) != 0) {
    if (finish_switch != nullptr) finish_switch(saved, nullptr, nullptr);
    return;
  }
  if (start_switch != nullptr) start_switch(&saved, stack_.data(), stack_.size());
  if (started_) jump(inside_);
  started_ = true;
  starting = this;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  makecontext(&context, enter, 0);
  setcontext(&context);
}

[[gnu::no_sanitize_address]] void Fiber::yield() {
  void* saved = nullptr;
  if (REFRAIN_DETAIL_MARK(inside_) != 0) {
    if (finish_switch != nullptr) finish_switch(saved, &outer_bottom_, &outer_bytes_);
    return;
  }
  if (start_switch != nullptr) start_switch(&saved, outer_bottom_, outer_bytes_);
  jump(outside_);
}

}  // namespace refrain::detail::checked
