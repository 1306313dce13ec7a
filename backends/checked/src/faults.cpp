#include "faults.hpp"

#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <utility>

#include <refrain/core/base/detail/per_process.hpp>

namespace refrain::detail::checked {

REFRAIN_DETAIL_PER_PROCESS thread_local FaultHandler* fault_handler = nullptr;
REFRAIN_DETAIL_PER_PROCESS thread_local sigjmp_buf* recovery_point = nullptr;
REFRAIN_DETAIL_PER_PROCESS thread_local const void* faulty_address = nullptr;

struct Handlers {
  void (*ours)(int, siginfo_t*, void*) = nullptr;
  std::array<struct sigaction, 3> earlier{};
};

namespace {

struct sigaction& earlier_action(int signal) {
  return the<Handlers>().earlier[signal == SIGSEGV ? 0 : signal == SIGBUS ? 1 : 2];
}

// A signal that was raised again by the earlier handler must not go back to it.
void pass_on(int signal, siginfo_t* info, void* context) {
  const struct sigaction& earlier = earlier_action(signal);
  if (info->si_code <= 0 || earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    if (info->si_code <= 0) std::raise(signal);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
}

/// Says whether the access can be tried again. It may allocate, as a fault in a block interrupts
/// the user's own instruction, and not the allocator.
bool resolve_fault(const void* address) {
  const std::shared_ptr<Block> block = Block::around(address);
  if (recovery_point != nullptr)
    return block && fault_handler != nullptr && fault_handler->try_open(block);
  const std::optional<std::string> label = block ? block->label : Block::freed_around(address);
  if (!label) return false;
  const std::string line = words(
      "refrain: View ", in_quotes(*label),
      ": host code touched the Checked space's memory through a pointer",
      block ? "; deep_copy it to create_mirror_view(view)\n" : ", and the View has been freed\n");
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
  return false;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (info->si_code > 0) {
    if (signal != SIGFPE && resolve_fault(info->si_addr)) return;
    faulty_address = info->si_addr;
    if (recovery_point != nullptr) siglongjmp(*recovery_point, signal);
  }
  pass_on(signal, info, context);
}

}  // namespace

void watch_for_faults() {
  auto& handler = the<Handlers>().ours;
  if (handler == nullptr) handler = on_fault;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) {
    struct sigaction ours{};
    struct sigaction found{};
    ours.sa_sigaction = handler;
    ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    sigaction(signal, &ours, &found);
    if (found.sa_sigaction != handler) earlier_action(signal) = found;
  }
}

FaultHandler::FaultHandler() { fault_handler = this; }
FaultHandler::~FaultHandler() { fault_handler = nullptr; }

void catching_faults(FunctionRef<void()> work) {
  sigjmp_buf here;
  const Finally restore([outer = std::exchange(recovery_point, &here)] { recovery_point = outer; });
  switch (sigsetjmp(here, 0)) {
    case 0: return work();
    case SIGFPE: throw Error("it divided an integer by zero");
    default: break;
  }
  if (const std::shared_ptr<Block> block = Block::around(faulty_address))
    throw Fault::out_of_bounds(*block);
  if (const std::optional<std::string> label = Block::freed_around(faulty_address))
    throw Fault::freed(*label);
  throw Fault(
      "it followed a pointer to memory that is not the space's; that is the host's, as behind a "
      "std::vector or a capture by reference, or it was freed, or the pointer is null");
}

void across_stacks(FunctionRef<void()> leave) {
  const Finally restore([own = recovery_point] { recovery_point = own; });
  leave();
}

}  // namespace refrain::detail::checked
