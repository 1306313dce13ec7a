#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <refrain/core/base/error.hpp>
#include <refrain/openmp/openmp.hpp>

namespace refrain {
namespace {

using detail::openmp::Split;

constexpr int most_threads = 4096;

/// `threads`, or OpenMP's setting for 0.
int requested(int threads) {
  return threads > 0 ? threads : std::min(omp_get_max_threads(), most_threads);
}

/// As many parts as leave each at least `grain` of the work. The team keeps all its threads:
/// libgomp ends those that it leaves out, and starting them again costs far more than a small
/// kernel.
Split split_of(Index work, Index grain, int threads) {
  const int most = requested(threads);
  return {static_cast<int>(std::clamp<Index>(work / grain, 1, most)), most};
}

class HostQueue final : public detail::Queue {
 public:
  explicit HostQueue(int threads) : Queue(Sharing::at_once), threads_(threads) {}

  /// Zeroing in parallel puts each page near the thread that will work on it.
  void* allocate(std::size_t bytes) override {
    auto* memory = static_cast<std::byte*>(detail::allocate_on_host(bytes));
    if (memory != nullptr)
      in_parallel(static_cast<Index>(bytes), 1, [&](std::size_t begin, std::size_t end) {
        std::memset(memory + begin, 0, end - begin);
      });
    return memory;
  }

  void* allocate_unzeroed(std::size_t bytes) override { return detail::allocate_on_host(bytes); }

  void release(void* memory) noexcept override { detail::release_on_host(memory); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    in_parallel(static_cast<Index>(bytes), 1, [&](std::size_t begin, std::size_t end) {
      std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin,
                  end - begin);
    });
  }

  void copy_strided(const detail::StridedCopy& copy) override {
    const auto word_bytes = static_cast<std::size_t>(copy.word_bytes);
    in_parallel(copy.count, word_bytes, [&](std::size_t begin, std::size_t end) {
      copy.run(static_cast<Index>(begin / word_bytes), static_cast<Index>(end / word_bytes));
    });
  }

  void copy_and_wait(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }

  /// Each thread writes one value, then doubles what it has written until that fills the cache.
  void fill(void* to, const void* value, std::size_t value_bytes, Index count) override {
    in_parallel(count, value_bytes, [&](std::size_t begin, std::size_t end) {
      constexpr std::size_t cached_bytes = 16384;
      std::byte* first = static_cast<std::byte*>(to) + begin;
      std::memmove(first, value, value_bytes);
      for (std::size_t done = value_bytes, piece = done; done < end - begin; done += piece) {
        piece = std::min(done <= cached_bytes ? done : piece, end - begin - done);
        std::memcpy(first + done, first, piece);
      }
    });
  }

  void wait() override {}

  void* result_slot() override {
    alignas(64) thread_local std::array<std::byte, detail::max_reduction_bytes> result{};
    return result.data();
  }

 private:
  /// Shares out `count` items as ranges of bytes, none of them empty.
  void in_parallel(Index count, std::size_t item_bytes,
                   detail::FunctionRef<void(std::size_t, std::size_t)> work) const {
    constexpr std::size_t bytes_per_thread = 65536;
    if (count == 0) return;
    const Split split =
        split_of(count, static_cast<Index>(bytes_per_thread / item_bytes + 1), threads_);
    detail::openmp::Region(split, 0).share([&](detail::openmp::Parts parts) {
      work(static_cast<std::size_t>(parts.start_of(parts.first, count)) * item_bytes,
           static_cast<std::size_t>(parts.start_of(parts.end, count)) * item_bytes);
    });
  }

  int threads_;
};

}  // namespace

OpenMP::OpenMP()
    : queue_(detail::default_queue(name(), []() -> std::shared_ptr<detail::Queue> {
        return std::make_shared<HostQueue>(0);
      })) {}

OpenMP::OpenMP(const Options& options)
    : queue_(std::make_shared<HostQueue>(options.threads)), threads_(options.threads) {
  detail::in_range("OpenMP", {}, "threads", threads_, 0, most_threads);
}

Availability OpenMP::available() {
  const int threads = requested(0);
  return {true, std::to_string(threads) + (threads == 1 ? " thread" : " threads")};
}

detail::Capacity OpenMP::capacity() const { return {.threads = requested(threads_)}; }

void OpenMP::launch_sort(const detail::SortJob& job) const {
  constexpr Index keys_per_thread = 1024;
  detail::sort_on_host(job, split_of(job.count, keys_per_thread, threads_).parts,
                       [this](int count, detail::FunctionRef<void(int)> work) {
                         launch_for("sort", detail::Extent{count},
                                    [&](Index k) { work(static_cast<int>(k)); });
                       });
}

// A lone pattern may have a costly body, so it gets every thread that it has indices for.
Split OpenMP::pattern_split(Index count) const { return split_of(count, 1, threads_); }

// A program pays a barrier per step. On a Xeon and an EPYC, CG on 1,024 rows was slower on two
// threads than on one. Narrow steps that may be as light are timed.
Split OpenMP::program_split(Index width, Cost cost) const {
  constexpr Index light_grain = 1024;
  const bool light = cost == Cost::light && threads_ == 0;
  const int parts = split_of(width, light ? light_grain : 1, threads_).parts;
  // Seven idle threads beside nine made CG half as slow again.
  return {parts, parts, cost >= Cost::unknown && threads_ == 0 && parts > 1};
}

Plan OpenMP::plan_region(Split split) {
  const int parts = split.parts;
  return {"region",
          "one parallel region, split " + std::to_string(parts) + (parts == 1 ? " way" : " ways")};
}

}  // namespace refrain
