#include <algorithm>
#include <cstring>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include <refrain/checked/checked.hpp>
#include <refrain/checked/job.hpp>
#include <refrain/core/backend/detail/queue.hpp>

#include "blocks.hpp"
#include "faults.hpp"
#include "trials/trials.hpp"

namespace refrain::detail::checked {

/// Holds work back until a wait. To bound what it holds, it also catches up at an allocation and
/// when the list grows long, but keeps any error for the wait. So it does before work that may use
/// memory which it does not own, since a waiting kernel would keep alive a View that has gone.
class DeferringQueue final : public Queue {
 public:
  explicit DeferringQueue(bool trials);

  void* allocate(std::size_t bytes) override;
  void* allocate_unzeroed(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_strided(const StridedCopy& copy) override;
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override;
  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override;
  void wait() override;
  void* result_slot() override { return slot_->bytes().data(); }
  bool has_fault() const override {
    const auto lock = lock_everything();
    return failure_ != nullptr;
  }
  bool open_to_kernels() const override { return false; }

  void sort(const SortJob& job);
  void launch(std::unique_ptr<Job> job);
  void check_together(std::vector<std::unique_ptr<Job>> jobs, const void* state);
  void catch_up() noexcept;

 private:
  struct Task {
    Blocks blocks;
    std::function<void(const Blocks&, Access&)> work;
    /// A block whose last View went at this point of the queue.
    std::shared_ptr<Block> released = nullptr;
  };

  void add(Task task);
  void add_copy(Blocks blocks, std::function<void()> work);

  bool trials_;
  std::shared_ptr<Block> slot_;
  std::map<const void*, std::shared_ptr<Block>> allocated_;
  std::vector<Task> tasks_;
  std::exception_ptr failure_;
};

namespace {

constexpr std::size_t most_tasks = 1024;

/// The block that holds a run of the space's memory.
std::shared_ptr<Block> block_of(const void* start, std::size_t bytes) {
  std::shared_ptr<Block> block = Block::around(start);
  if (!block) fail("deep_copy", {}, "an unmanaged View is over memory that is not the space's");
  if (!block->holds(start, bytes))
    fail("deep_copy", {}, "an unmanaged View goes out of the bounds of View ",
         in_quotes(block->label));
  return block;
}

/// Whether a job may reach a block that it has no View of, directly or through a table.
bool may_borrow(const Job& job, const Blocks& named) {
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

}  // namespace

DeferringQueue::DeferringQueue(bool trials)
    : trials_(trials), slot_(Block::make(max_reduction_bytes)) {
  if (!slot_) throw std::bad_alloc();
}

void* DeferringQueue::allocate(std::size_t bytes) {
  const auto lock = lock_everything();
  catch_up();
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
  Access access;
  access.open(allocated_[memory]);
  return std::memset(memory, std::to_integer<int>(rubbish), bytes);
}

void DeferringQueue::release(void* memory) noexcept {
  const auto lock = lock_everything();
  std::shared_ptr<Block> block = std::move(allocated_.extract(memory).mapped());
  if (tasks_.empty())
    Block::retire(std::move(block));
  else
    tasks_.push_back({{}, {}, std::move(block)});
}

void DeferringQueue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  add_copy({block_of(to, bytes), block_of(from, bytes)}, [=] { std::memcpy(to, from, bytes); });
}

void DeferringQueue::copy_strided(const StridedCopy& copy) {
  Index last_to = 0, last_from = 0;
  copy.locate(copy.count - 1, last_to, last_from);
  const auto through = [&](Index last) {
    return static_cast<std::size_t>((last + 1) * copy.word_bytes);
  };
  add_copy({block_of(copy.to, through(last_to)), block_of(copy.from, through(last_from))},
           [copy] { copy.run(0, copy.count); });
}

void DeferringQueue::copy_and_wait(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) {
    Blocks blocks;
    for (const void* side : {static_cast<const void*>(to), from})
      if (Block::around(side)) blocks.push_back(block_of(side, bytes));
    add_copy(std::move(blocks), [=] { std::memcpy(to, from, bytes); });
  }
  wait();
}

void DeferringQueue::fill(void* to, const void* value, std::size_t value_bytes, Index count) {
  if (count == 0) return;
  const auto* first = static_cast<const std::byte*>(value);
  const std::size_t bytes = value_bytes * static_cast<std::size_t>(count);
  add_copy({block_of(to, bytes)}, [to, bytes, kept = std::vector(first, first + value_bytes)] {
    for (std::size_t done = 0; done < bytes; done += kept.size())
      std::memcpy(static_cast<std::byte*>(to) + done, kept.data(), kept.size());
  });
}

void DeferringQueue::sort(const SortJob& job) {
  const auto count = static_cast<std::size_t>(job.count);
  Blocks blocks{block_of(job.keys, count * job.key_bytes)};
  if (job.value_bytes > 0) blocks.push_back(block_of(job.values, count * job.value_bytes));
  add_copy(std::move(blocks), [job] { sort_on_host(job); });
}

void DeferringQueue::wait() {
  std::exception_ptr failure;
  {
    const auto lock = lock_everything();
    catch_up();
    failure = std::exchange(failure_, nullptr);
  }
  end_wait(failure);
}

void DeferringQueue::launch(std::unique_ptr<Job> job) {
  Blocks named = blocks_named_in(job->captures());
  if (may_borrow(*job, named)) catch_up();
  add({std::move(named), [trials = trials_, kept = std::shared_ptr(std::move(job))](
                             const Blocks& blocks, Access& access) {
         run_job(*kept, not_freed(blocks), access, trials);
       }});
}

void DeferringQueue::check_together(std::vector<std::unique_ptr<Job>> jobs, const void* state) {
  if (!trials_) return;
  Blocks named;
  for (const auto& job : jobs) {
    for (auto& block : blocks_named_in(job->captures()))
      if (std::ranges::count(named, block) == 0) named.push_back(std::move(block));
  }
  add({std::move(named), [state, kept = std::make_shared<decltype(jobs)>(std::move(jobs))](
                             const Blocks& blocks, Access& access) {
         check_independence(*kept, not_freed(blocks), access, state);
       }});
}

void DeferringQueue::add_copy(Blocks touched, std::function<void()> copy) {
  catch_up();
  add({std::move(touched), [call = std::move(copy)](const Blocks& blocks, Access& access) {
         for (const auto& block : blocks)
           if (block->freed()) fail("deep_copy", {}, Fault::freed(*block).what());
         access.open_only(blocks);
         call();
       }});
}

void DeferringQueue::add(Task task) {
  const auto lock = lock_everything();
  tasks_.push_back(std::move(task));
  if (tasks_.size() >= most_tasks) catch_up();
}

void DeferringQueue::catch_up() noexcept {
  const auto lock = lock_everything();
  if (tasks_.empty()) return;
  const std::vector<Task> tasks = std::exchange(tasks_, {});
  watch_for_faults();
  Access access;
  for (const Task& task : tasks) {
    try {
      if (task.work && !failure_) task.work(task.blocks, access);
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (task.released) {
      access.open_only({});
      Block::retire(task.released);
    }
  }
}

void enqueue(Queue& queue, std::unique_ptr<Job> job) {
  static_cast<DeferringQueue&>(queue).launch(std::move(job));
}

void enqueue_independence_check(Queue& queue, std::vector<std::unique_ptr<Job>> jobs,
                                const void* state) {
  static_cast<DeferringQueue&>(queue).check_together(std::move(jobs), state);
}

}  // namespace refrain::detail::checked

namespace refrain {

using detail::checked::DeferringQueue;

Checked::Checked()
    : queue_(detail::default_queue(name(), []() -> std::shared_ptr<detail::Queue> {
        return std::make_shared<DeferringQueue>(true);
      })) {}

// Waiting kernels hold Views, which hold the queue. The last copy of the space runs them, which
// breaks that ring and leaves their results to any View that outlives it.
Checked::Checked(const Options& options) {
  auto queue = std::make_shared<DeferringQueue>(options.trials);
  queue_ = {queue.get(), [queue](DeferringQueue*) mutable {
              queue->catch_up();
              queue.reset();
            }};
}

void Checked::launch_sort(const detail::SortJob& job) const {
  static_cast<DeferringQueue&>(*queue_).sort(job);
}

}  // namespace refrain
