#pragma once

#include <algorithm>
#include <vector>

#include <refrain/algorithms/swarm/detail/state.hpp>
#include <refrain/core/view/copy.hpp>

namespace refrain::detail::swarm {

/// The best value after each iteration. A slice writes to a buffer in the space's memory, and the
/// host keeps those of earlier slices, so a run's length is not bound by the buffer's.
template <class T, class Space>
class History {
 public:
  using Buffer = View<T*, typename Space::Memory>;

  /// Keeps nothing unless `wanted`. Up to a limit, the buffer holds a run of `iterations`.
  History(const Space& space, bool wanted, Index iterations) : space_(space) {
    if (wanted)
      buffer_ = Buffer(space, "swarm history", std::clamp<Index>(iterations, 1024, 1'000'000) + 1);
  }

  const Buffer& buffer() const { return buffer_; }
  /// The most iterations of one slice.
  Index longest_slice() const { return buffer_.size() > 0 ? buffer_.size() - 1 : highest<Index>; }

  /// Empties the buffer for the slice that follows `s`.
  void keep(const State& s) { extend(earlier_, s); }

  /// All the values up to `s`, which is the State that the last slice left.
  std::vector<T> values(const State& s) const {
    std::vector<T> all = earlier_;
    extend(all, s);
    return all;
  }

 private:
  void extend(std::vector<T>& all, const State& s) const {
    if (buffer_.size() == 0 || s.round() == 0 || s.asked()) return;  // nothing is in the buffer
    const Index count = s.round() - s.slice_start();
    all.resize(s.round());
    deep_copy(space_, View<T*, Host>(all.data() + s.slice_start(), count),
              Buffer(buffer_.data(), count));
  }

  Space space_;
  Buffer buffer_;
  std::vector<T> earlier_;
};

}  // namespace refrain::detail::swarm
