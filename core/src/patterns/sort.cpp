#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include <refrain/core/base/detail/host_memory.hpp>
#include <refrain/core/base/error.hpp>
#include <refrain/core/patterns/detail/workers.hpp>
#include <refrain/core/patterns/sort.hpp>

namespace refrain::detail {
namespace {

/// A key, as an integer of the same order, and where it was. No two are equal.
struct KeyAndIndex {
  std::uint64_t order;
  Index place;

  bool operator<(const KeyAndIndex& other) const {
    return order < other.order || (order == other.order && place < other.place);
  }
};

/// The order is that of CUB's radix sort.
template <class Word>
Word order_of(KeyKind kind, const std::byte* key) {
  constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  Word bits = 0;
  std::memcpy(&bits, key, sizeof bits);
  if (kind == KeyKind::unsigned_integer) return bits;
  if (kind == KeyKind::signed_integer) return bits ^ sign;
  return bits > sign ? ~bits : bits | sign;
}

void move_word(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes == 4)
    std::memcpy(to, from, 4);
  else
    std::memcpy(to, from, 8);
}

/// Throws unless the host has memory for the sort, and for `extra_bytes` more for each key.
void require_memory(const SortJob& job, std::size_t extra_bytes) {
  require_host_bytes(words("a sort of ", job.count, " keys"),
                     static_cast<double>(job.count * (2 * sizeof(KeyAndIndex) + extra_bytes)));
}

}  // namespace

void check_sort(const Footprint& keys, const Footprint* values) {
  const std::string_view operation = values != nullptr ? "sort_by_key" : "sort";
  in_range(operation, keys.label, "the number of keys", keys.size, 0, UINT32_MAX);
  if (values == nullptr) return;
  if (values->size != keys.size)
    fail(operation, {}, in_quotes(keys.label), " holds ", keys.size, " keys but ",
         in_quotes(values->label), " holds ", values->size, " values");
  if (overlap(keys, *values))
    fail(operation, {}, in_quotes(keys.label), " overlaps ", in_quotes(values->label));
}

void sort_on_host(const SortJob& job, int parts, ForParts for_parts) {
  require_memory(job, 0);
  const auto both = std::make_unique_for_overwrite<KeyAndIndex[]>(2 * job.count);
  KeyAndIndex *ranked = both.get(), *spare = ranked + job.count;
  const auto start = [&](int part) {
    return part < parts ? run_of(part, parts, job.count).begin : job.count;
  };

  for_parts(parts, [&](int part) {
    const Range run(start(part), start(part + 1));
    for (Index i = run.begin; i < run.end; ++i) {
      const std::byte* key = static_cast<std::byte*>(job.keys) + i * job.key_bytes;
      ranked[i] = {job.key_bytes == 4 ? order_of<std::uint32_t>(job.kind, key)
                                      : order_of<std::uint64_t>(job.kind, key),
                   i};
    }
    std::sort(ranked + run.begin, ranked + run.end);
  });
  for (int width = 1; width < parts; width *= 2, std::swap(ranked, spare))
    for_parts((parts - 1) / (2 * width) + 1, [&](int pair) {
      const Index first = start(2 * pair * width), middle = start((2 * pair + 1) * width);
      std::merge(ranked + first, ranked + middle, ranked + middle,
                 ranked + start((2 * pair + 2) * width), spare + first);
    });

  const auto permute = [&](void* words, std::size_t bytes) {
    auto *own = static_cast<std::byte*>(words), *moved = reinterpret_cast<std::byte*>(spare);
    for_parts(parts, [&](int part) {
      for (Index i = start(part), end = start(part + 1); i < end; ++i)
        move_word(moved + i * bytes, own + ranked[i].place * bytes, bytes);
    });
    for_parts(parts, [&](int part) {
      const Index first = start(part);
      std::memcpy(own + first * bytes, moved + first * bytes, (start(part + 1) - first) * bytes);
    });
  };
  permute(job.keys, job.key_bytes);
  if (job.value_bytes > 0) permute(job.values, job.value_bytes);
}

void sort_on_host(const SortJob& job) {
  sort_on_host(job, 1, [](int, FunctionRef<void(int)> work) { work(0); });
}

void sort_through_host(Queue& queue, const SortJob& job) {
  require_memory(job, job.key_bytes + job.value_bytes);
  std::vector<std::byte> keys(job.count * job.key_bytes), values(job.count * job.value_bytes);
  queue.copy_and_wait(keys.data(), job.keys, keys.size());
  queue.copy_and_wait(values.data(), job.values, values.size());
  sort_on_host({job.kind, keys.data(), job.key_bytes, values.data(), job.value_bytes, job.count});
  queue.copy_and_wait(job.keys, keys.data(), keys.size());
  queue.copy_and_wait(job.values, values.data(), values.size());
}

}  // namespace refrain::detail
