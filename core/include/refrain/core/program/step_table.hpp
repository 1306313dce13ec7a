#pragma once

#include <concepts>
#include <cstdint>
#include <new>

#include <refrain/core/base/error.hpp>
#include <refrain/core/program/detail/step_types.hpp>

namespace refrain {

/// A sequence of `for_step`s of one type, whose length is known only at run time. It is itself a
/// step, which fuses as its members would. It holds copies of up to `capacity` of them.
template <class ForStep, int capacity = 32>
class StepTable {
  static_assert(detail::IsForStep<ForStep>, "a StepTable holds what for_step makes");
  static_assert(1 <= capacity && capacity <= 64, "a StepTable's capacity is from 1 to 64");

 public:
  static constexpr detail::Outline outline{.has_workspace = ForStep::outline.has_workspace,
                                           .cost = ForStep::outline.cost,
                                           .kernels = capacity};

  /// Makes an empty table.
  StepTable() : room_{} {}
  REFRAIN_FUNCTION StepTable(const StepTable& other) : independent_(other.independent_), room_{} {
    for (; size_ < other.size_; ++size_) new (steps_ + size_) ForStep(other[size_]);
  }
  StepTable& operator=(const StepTable&) = delete;
  REFRAIN_FUNCTION ~StepTable() {
    for (int k = 0; k < size_; ++k) steps_[k].~ForStep();
  }

  /// Appends a step. Throws if the table is full.
  void add(const ForStep& step) {
    if (size_ == capacity)
      detail::fail("StepTable::add", step.label.text(), "the table is full at ", capacity,
                   " steps; give it a larger capacity");
    new (steps_ + size_) ForStep(step);
    ++size_;
  }

  /// Appends a step that needs no barrier before it. It must be `independent` of the last step that
  /// `add` appended, and of all since.
  void add_independent(const ForStep& step) {
    add(step);
    if (size_ > 1) independent_ |= std::uint64_t{1} << (size_ - 2);
  }

  /// The number of steps.
  REFRAIN_FUNCTION int size() const { return size_; }
  /// Step number `k`, counting from 0.
  REFRAIN_FUNCTION const ForStep& operator[](int k) const { return steps_[k]; }

  /// Whether step k needs a barrier after it.
  REFRAIN_FUNCTION bool detail_ends_group(int k) const { return (independent_ >> k & 1) == 0; }

 private:
  int size_ = 0;
  std::uint64_t independent_ = 0;
  union {
    char room_[sizeof(ForStep) * capacity];
    ForStep steps_[capacity];
  };
};

}  // namespace refrain
