#include "deferring_queue.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <new>
#include <utility>

#include "faults.hpp"
#include "replay/replay.hpp"

namespace refrain::detail::checked {

struct AllQueues {
  std::vector<DeferringQueue*> alive;
  /// The errors of queues that were destroyed before a wait.
  std::vector<std::exception_ptr> unreported;
  bool has_exit_handler = false;

  /// Running one queue's work may drop another.
  std::vector<std::shared_ptr<DeferringQueue>> held() const {
    std::vector<std::shared_ptr<DeferringQueue>> all;
    for (DeferringQueue* queue : alive)
      if (const std::shared_ptr<Queue> owner = queue->weak_from_this().lock())
        all.emplace_back(owner, queue);
    return all;
  }
};

namespace {

constexpr std::size_t most_tasks = 1024;

/// Whether a job may reach a block that it has no View of, directly or through a table.
bool may_use_unmanaged(const Job& job, const Blocks& named) {
  const std::vector<const Resource*> owned = job.resources();
  return std::ranges::any_of(named, [&](const auto& block) {
    return block->element.kind == ElementType::Kind::other ||
           std::ranges::none_of(owned, [&](const Resource* resource) {
             const auto* allocation = dynamic_cast<const Allocation*>(resource);
             return allocation != nullptr && allocation->data() == block->bytes().data();
           });
  });
}

/// A kernel may hold a pointer into a freed block, as long as it does not follow it.
Blocks not_freed(Blocks blocks) {
  std::erase_if(blocks, [](const auto& block) { return block->freed(); });
  return blocks;
}

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "a kernel threw an exception";
  }
}

}  // namespace

DeferringQueue::DeferringQueue(bool replay)
    : replay_(replay), slot_(Block::make(max_reduction_bytes)) {
  if (!slot_) throw std::bad_alloc();
  const auto lock = lock_everything();
  the<AllQueues>().alive.push_back(this);
  if (!std::exchange(the<AllQueues>().has_exit_handler, true)) std::atexit(at_exit);
}

DeferringQueue::~DeferringQueue() {
  const auto lock = lock_everything();
  std::erase(the<AllQueues>().alive, this);
  if (failure_) the<AllQueues>().unreported.push_back(failure_);
}

// Nothing can be thrown now, and only ending the process here changes its status.
void DeferringQueue::at_exit() {
  const auto lock = try_to_lock_everything();
  if (!lock || running_kernel != Kernel::none) return;
  auto& queues = the<AllQueues>();
  for (const auto& queue : queues.held()) {
    queue->catch_up(Occasion::wait);
    if (queue->failure_) queues.unreported.push_back(std::exchange(queue->failure_, nullptr));
  }
  if (queues.unreported.empty()) return;
  std::cout.flush();
  std::fflush(nullptr);
  for (const std::exception_ptr& failure : queues.unreported)
    std::fprintf(stderr, "refrain: in work that nothing waited for, %s\n",
                 message_of(failure).c_str());
  std::_Exit(EXIT_FAILURE);
}

void* DeferringQueue::allocate(std::size_t bytes) {
  const auto lock = lock_everything();
  catch_up(Occasion::early);
  watch_for_faults();
  const std::shared_ptr<Block> block = Block::make(bytes);
  if (!block) return nullptr;
  allocated_[block->bytes().data()] = block;
  return block->bytes().data();
}

void* DeferringQueue::allocate_unzeroed(std::size_t bytes) {
  const auto lock = lock_everything();
  void* const memory = allocate(bytes);
  if (memory == nullptr) return nullptr;
  const std::shared_ptr<Block>& block = allocated_[memory];
  Access access;
  access.open(block);
  block->unwritten = ByteRanges({0, bytes});
  block->never_used = true;
  return std::memset(memory, std::to_integer<int>(poison), bytes);
}

void DeferringQueue::release(void* memory) noexcept {
  const auto lock = lock_everything();
  std::shared_ptr<Block> block = std::move(allocated_.extract(memory).mapped());
  // As on a GPU, the memory outlasts the work that any queue has been given so far.
  if (running_kernel == Kernel::none)
    for (const auto& other : the<AllQueues>().held())
      if (other.get() != this && other->waits_to_use({block})) other->catch_up(Occasion::early);
  if (tasks_.empty())
    block->free();
  else
    tasks_.push_back({{}, {}, {}, std::move(block)});
}

void DeferringQueue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  add({"deep_copy", Side(from, bytes), {Side(to, bytes)}, [=] { std::memcpy(to, from, bytes); }});
}

void DeferringQueue::copy_strided(const StridedCopy& copy) {
  add({"deep_copy", Side::strided(copy, false), {Side::strided(copy, true)}, [copy] {
         copy.run(0, copy.count);
       }});
}

void DeferringQueue::copy_and_wait(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) {
    Transfer transfer{"deep_copy", {}, {}, [=] { std::memcpy(to, from, bytes); }};
    if (Block::around(from)) transfer.source.emplace(from, bytes);
    if (Block::around(to)) transfer.targets.emplace_back(to, bytes);
    if (transfer.blocks().empty())
      for (const void* side : {from, static_cast<const void*>(to)}) refuse_if_freed(side);
    catch_up(Occasion::wait);
    add(std::move(transfer));
  }
  wait();
}

void DeferringQueue::fill(void* to, const void* value, std::size_t value_bytes, Index count) {
  if (count == 0) return;
  const auto* first = static_cast<const std::byte*>(value);
  const std::size_t bytes = value_bytes * static_cast<std::size_t>(count);
  const auto move = [to, bytes, kept = std::vector(first, first + value_bytes)] {
    for (std::size_t done = 0; done < bytes; done += kept.size())
      std::memcpy(static_cast<std::byte*>(to) + done, kept.data(), kept.size());
  };
  add({"deep_copy", {}, {Side(to, bytes)}, move});
}

void DeferringQueue::sort(const SortJob& job) {
  const auto count = static_cast<std::size_t>(job.count);
  std::vector<Side> sides{Side(job.keys, count * job.key_bytes)};
  if (job.value_bytes > 0) sides.emplace_back(job.values, count * job.value_bytes);
  add({"sort", {}, std::move(sides), [job] { sort_on_host(job); }});
}

void DeferringQueue::launch(std::unique_ptr<Job> job) {
  const auto lock = lock_everything();
  Blocks named = blocks_named_in(job->captures());
  if (may_use_unmanaged(*job, named)) catch_up(Occasion::early);
  add(std::move(named), [replay = replay_, kept = std::shared_ptr(std::move(job))](
                            const Blocks& blocks, Access& access, const Moment* when) {
    run_job(*kept, not_freed(blocks), access, replay, when);
  });
}

void DeferringQueue::check_together(std::vector<std::unique_ptr<Job>> jobs, const void* state) {
  if (!replay_) return;
  Blocks named;
  for (const auto& job : jobs) {
    for (auto& block : blocks_named_in(job->captures()))
      if (std::ranges::count(named, block) == 0) named.push_back(std::move(block));
  }
  add(std::move(named), [state, kept = std::make_shared<decltype(jobs)>(std::move(jobs))](
                            const Blocks& blocks, Access& access, const Moment*) {
    check_independence(*kept, not_freed(blocks), access, state);
  });
}

void DeferringQueue::run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) {
  call_branches(static_cast<Index>(count), [&](Index k) { branch(static_cast<std::size_t>(k)); });
}

void DeferringQueue::call_branches(Index count, FunctionRef<void(Index)> branch) {
  Timeline::fork(count, branch);
}

bool DeferringQueue::has_fault() const {
  const auto lock = lock_everything();
  return failure_ != nullptr;
}

void DeferringQueue::drain() noexcept {
  const auto lock = lock_everything();
  catch_up(Occasion::wait);
  timeline_.end_epoch();
}

void DeferringQueue::wait() {
  std::exception_ptr failure;
  {
    const auto lock = lock_everything();
    drain();
    failure = std::exchange(failure_, nullptr);
  }
  end_wait(failure);
}

void DeferringQueue::add(Transfer transfer) {
  catch_up(Occasion::early);
  Blocks blocks = transfer.blocks();
  add(std::move(blocks),
      [kept = std::move(transfer)](const Blocks&, Access& access, const Moment* when) {
        kept.run(access, when);
      });
}

void DeferringQueue::add(Blocks blocks, Work work) {
  const auto lock = lock_everything();
  if (replay_)
    for (const auto& other : the<AllQueues>().held())
      if (other.get() != this && other->replay_ && other->waits_to_use(blocks))
        other->catch_up(Occasion::early);
  tasks_.push_back({std::move(blocks), std::move(work), timeline_.now()});
  if (tasks_.size() >= most_tasks) catch_up(Occasion::early);
}

bool DeferringQueue::waits_to_use(const Blocks& blocks) const {
  return std::ranges::any_of(tasks_, [&](const Task& task) {
    return std::ranges::find_first_of(task.blocks, blocks) != task.blocks.end();
  });
}

void DeferringQueue::catch_up(Occasion occasion) noexcept {
  const auto lock = lock_everything();
  if (occasion == Occasion::wait) Timeline::order_branches();
  if (tasks_.empty()) return;
  const std::vector<Task> tasks = std::exchange(tasks_, {});
  const bool exposed = occasion == Occasion::early;
  watch_for_faults();
  Access access;
  for (const Task& task : tasks) {
    try {
      if (task.work && !failure_)
        task.work(task.blocks, access,
                  replay_ && (exposed || task.when.is_overlapped()) ? &task.when : nullptr);
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (task.released) {
      access.open_only({});
      task.released->free();
    }
  }
}

}  // namespace refrain::detail::checked
