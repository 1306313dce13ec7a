// CUB's radix sort. The job's `room` holds the second buffer of the keys, that of the values, and
// CUB's own storage.

#include <cub/device/device_radix_sort.cuh>

#include <cstdint>

#include <refrain/cuda/cuda_space.hpp>
#include <refrain/cuda/device_scope.hpp>

namespace refrain::detail::cuda {
namespace {

std::size_t buffer_bytes(Index count, std::size_t each) {
  return (static_cast<std::size_t>(count) * each + 255) / 256 * 256;
}

/// Gives the bytes of room that the job needs, and queues it if it has room.
template <class Key, class Value>
std::size_t sort_as(const SortJob& job, Stream stream) {
  const std::size_t values_at = buffer_bytes(job.count, job.key_bytes);
  const std::size_t storage_at = values_at + buffer_bytes(job.count, job.value_bytes);
  const auto in_room = [&](std::size_t at) -> void* {
    return job.room != nullptr ? job.room + at : nullptr;
  };
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(job.keys), static_cast<Key*>(in_room(0)));
  cub::DoubleBuffer<Value> values(static_cast<Value*>(job.values),
                                  static_cast<Value*>(in_room(values_at)));
  std::size_t storage_bytes = job.room != nullptr ? job.room_bytes - storage_at : 0;
  check(cub::DeviceRadixSort::SortPairs(in_room(storage_at), storage_bytes, keys, values,
                                        static_cast<std::uint32_t>(job.count), 0, 8 * sizeof(Key),
                                        stream),
        "sorting");
  if (keys.selector != 0) copy_on(stream, job.keys, keys.Current(), job.count * job.key_bytes);
  if (values.selector != 0 && job.value_bytes > 0)
    copy_on(stream, job.values, values.Current(), job.count * job.value_bytes);
  return storage_at + storage_bytes;
}

template <class Key>
std::size_t sort_by(const SortJob& job, Stream stream) {
  if (job.value_bytes == 0) return sort_as<Key, cub::NullType>(job, stream);
  return job.value_bytes == 4 ? sort_as<Key, std::uint32_t>(job, stream)
                              : sort_as<Key, std::uint64_t>(job, stream);
}

template <class Narrow, class Wide>
std::size_t sort_by_either(const SortJob& job, Stream stream) {
  return job.key_bytes == 4 ? sort_by<Narrow>(job, stream) : sort_by<Wide>(job, stream);
}

std::size_t sort_by_any(const SortJob& job, Stream stream) {
  if (job.kind == KeyKind::floating_point) return sort_by_either<float, double>(job, stream);
  return job.kind == KeyKind::signed_integer
             ? sort_by_either<std::int32_t, std::int64_t>(job, stream)
             : sort_by_either<std::uint32_t, std::uint64_t>(job, stream);
}

}  // namespace

std::size_t CudaSpace::sort_room(const SortJob& job) const {
  const DeviceScope scope(queue_->gpu());
  return sort_by_any(job, nullptr);
}

void CudaSpace::launch_sort(const SortJob& job) const { sort_by_any(job, queue_->stream()); }

}  // namespace refrain::detail::cuda
