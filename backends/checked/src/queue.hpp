#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include <refrain/checked/job.hpp>
#include <refrain/core/backend/detail/queue.hpp>

#include "blocks.hpp"

namespace refrain::detail::checked {

/// Holds work back until a wait. To bound what it holds, it also catches up at an allocation and
/// when the list grows long, but keeps any error for the wait.
class DeferringQueue final : public Queue {
 public:
  explicit DeferringQueue(bool trials);

  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_strided(const StridedCopy& copy) override;
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override;
  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override;
  void wait() override;
  void* result_slot() override { return slot_->bytes().data(); }
  bool open_to_kernels() const override { return false; }

  void launch(std::unique_ptr<Job> job);
  void check_together(std::vector<std::unique_ptr<Job>> jobs);
  void catch_up() noexcept;

 private:
  struct Task {
    /// They outlive their Views for as long as this waits.
    Blocks blocks;
    std::function<void(const Blocks&, Access&)> work;
  };

  void add(Task task);
  void add_copy(Blocks blocks, std::function<void()> work);

  bool trials_;
  std::shared_ptr<Block> slot_;
  std::map<const void*, std::shared_ptr<Block>> allocated_;
  std::vector<Task> tasks_;
  std::exception_ptr failure_;
};

}  // namespace refrain::detail::checked
