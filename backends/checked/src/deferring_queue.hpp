#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include <refrain/checked/job.hpp>
#include <refrain/core/backend/detail/queue.hpp>
#include <refrain/core/backend/detail/sorting.hpp>

#include "blocks.hpp"
#include "overlaps.hpp"
#include "transfers.hpp"

namespace refrain::detail::checked {

/// Holds work back until a wait. It catches up early, and keeps any error for the wait:
/// - at an allocation and when the list grows long, to bound what it holds;
/// - before work that may use memory that it does not own, as a waiting kernel would keep alive a
///   View that has gone;
/// - before another queue's work on the same memory, which is then the one to be refused;
/// - before another queue frees memory that the pending work uses.
///
/// An error that no wait has thrown fails the program when that ends.
class DeferringQueue final : public Queue {
 public:
  explicit DeferringQueue(bool replay);
  ~DeferringQueue() override;

  void* allocate(std::size_t bytes) override;
  void* allocate_unzeroed(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_strided(const StridedCopy& copy) override;
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override;
  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override;
  void wait() override;
  void* result_slot() override { return slot_->bytes().data(); }
  bool has_fault() const override;
  bool open_to_kernels() const override { return false; }
  void run_branches(std::size_t count, FunctionRef<void(std::size_t)> branch) override;
  void call_branches(Index count, FunctionRef<void(Index)> branch) override;

  void sort(const SortJob& job);
  void launch(std::unique_ptr<Job> job);
  void check_together(std::vector<std::unique_ptr<Job>> jobs, const void* state);
  /// Runs all the work, as a wait does, and keeps any error.
  void drain() noexcept;

 private:
  /// It is given its moment if other work may overlap it.
  using Work = std::function<void(const Blocks&, Access&, const Moment*)>;

  struct Task {
    Blocks blocks;
    Work work;
    Moment when;
    /// A block whose last View went at this point of the queue.
    std::shared_ptr<Block> released = nullptr;
  };

  /// Work that runs early may yet be overlapped by what another queue is given.
  enum class Occasion : bool { early, wait };

  static void at_exit();

  void add(Blocks blocks, Work work);
  void add(Transfer transfer);
  bool waits_to_use(const Blocks& blocks) const;
  void catch_up(Occasion occasion) noexcept;

  bool replay_;
  std::shared_ptr<Block> slot_;
  std::map<const void*, std::shared_ptr<Block>> allocated_;
  std::vector<Task> tasks_;
  Timeline timeline_;
  std::exception_ptr failure_;
};

}  // namespace refrain::detail::checked
