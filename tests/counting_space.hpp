#pragma once

#include <map>

#include "support.hpp"

namespace test {

/// Keeps count of the memory in use, and a log of the profiler's ranges.
class CountingQueue final : public rf::detail::Queue {
 public:
  std::size_t bytes_held = 0, most_held = 0, allocations = 0;
  /// Memory runs out once there have been this many allocations.
  std::size_t most_allocations = SIZE_MAX;
  mutable std::string ranges;

  void* allocate(std::size_t bytes) override {
    if (allocations == most_allocations) return nullptr;
    void* memory = host_.allocate(bytes);
    bytes_held += sizes_[memory] = bytes;
    most_held = std::max(most_held, bytes_held);
    ++allocations;
    return memory;
  }
  void release(void* memory) noexcept override {
    bytes_held -= sizes_.find(memory)->second;
    host_.release(memory);
  }
  void copy(void* to, const void* from, std::size_t bytes) override { host_.copy(to, from, bytes); }
  void copy_strided(const rf::detail::StridedCopy& copy) override { host_.copy_strided(copy); }
  void copy_and_wait(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }
  void fill(void* to, const void* value, std::size_t bytes, Index count) override {
    host_.fill(to, value, bytes, count);
  }
  void wait() override {}
  void* result_slot() override { return host_.result_slot(); }
  void open_range(std::string_view label) const override { ranges.append(label).append("("); }
  void close_range() const noexcept override { ranges += ')'; }

 private:
  Queue& host_ = rf::OpenMP{}.queue();
  std::map<void*, std::size_t> sizes_;
};

/// A backend with no more than the concept asks: it has no lowering of its own.
class Counting : private rf::OpenMP {
 public:
  using OpenMP::available, OpenMP::fence, OpenMP::launch_for, OpenMP::launch_reduce,
      OpenMP::launch_scan, OpenMP::Memory, OpenMP::name, OpenMP::Team;

  CountingQueue& queue() const { return *counting_; }

 private:
  std::shared_ptr<CountingQueue> counting_ = std::make_shared<CountingQueue>();
};

}  // namespace test
