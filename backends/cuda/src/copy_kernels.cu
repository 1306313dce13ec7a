// A value travels as a kernel's argument. A copy from host memory could wait, would read the value
// at each launch of a graph, and is not allowed in a conditional node.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <refrain/cuda/block.cuh>
#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/pattern_kernels.cuh>

namespace refrain::detail::cuda {
namespace {

/// A value, or a piece of a long one.
template <class Word, std::size_t bytes>
struct Piece {
  static constexpr std::size_t capacity = bytes / sizeof(Word);
  Word words[capacity];
  Index length;
};

/// Writes `piece` at the start of each of `count` values that lie `stride` words apart.
template <class Word, std::size_t bytes>
__global__ void fill_kernel(Word* to, REFRAIN_DETAIL_IN_PLACE Piece<Word, bytes> piece,
                            Index stride, Index count) {
  const Word* words = piece.words;
  if constexpr (bytes > 256) {  // a warp reads different words of a parameter one at a time
    __shared__ Word staged[Piece<Word, bytes>::capacity];
    for (Index k = threadIdx.x; k < piece.length; k += blockDim.x) staged[k] = piece.words[k];
    __syncthreads();
    words = staged;
  }
  await_previous_kernel();
  for (Index k = thread_in_grid(); k < count * piece.length; k += threads_in_grid()) {
    const Index value = piece.length == 1 ? k : k / piece.length;
    const Index word = k - value * piece.length;
    to[value * stride + word] = words[word];
  }
}

template <class Word, std::size_t piece_bytes = 256>
void fill_words(DeviceQueue& queue, void* to, const void* value, std::size_t bytes, Index count) {
  using Part = Piece<Word, piece_bytes>;
  const std::size_t stride = bytes / sizeof(Word);
  for (std::size_t done = 0; done < stride; done += Part::capacity) {
    const std::size_t length = std::min(stride - done, Part::capacity);
    Part piece{.words = {}, .length = static_cast<Index>(length)};
    std::memcpy(piece.words, static_cast<const std::byte*>(value) + done * sizeof(Word),
                length * sizeof(Word));
    const auto kernel = fill_kernel<Word, piece_bytes>;
    queue.launch("fill", kernel,
                 grid_of_threads({queue, "fill", DeviceQueue::address_of(kernel), Waves::one},
                                 count * piece.length),
                 static_cast<Word*>(to) + done, piece, static_cast<Index>(stride), count);
  }
}

}  // namespace

void DeviceQueue::fill(void* to, const void* value, std::size_t value_bytes, Index count) {
  if (count == 0) return;
  const std::uintptr_t alignment = reinterpret_cast<std::uintptr_t>(to) | value_bytes;
  if (alignment % 8 == 0 && value_bytes > 256)  // such as a solver's State, in one launch
    fill_words<std::uint64_t, 1024>(*this, to, value, value_bytes, count);
  else if (alignment % 8 == 0)
    fill_words<std::uint64_t>(*this, to, value, value_bytes, count);
  else if (alignment % 4 == 0)
    fill_words<std::uint32_t>(*this, to, value, value_bytes, count);
  else
    fill_words<std::uint8_t>(*this, to, value, value_bytes, count);
}

namespace {

// On an H100 a kernel brings a value to the host 3 microseconds sooner than cudaMemcpyAsync does.

__global__ void send_kernel(std::byte* to, const std::byte* from, unsigned bytes) {
  await_previous_kernel();
  for (unsigned k = threadIdx.x; k < bytes; k += blockDim.x) to[k] = from[k];
}

}  // namespace

void DeviceQueue::send_to_host(void* to, const void* from, std::size_t bytes) {
  launch("read", send_kernel, {.threads = 256, .overlapped = true}, static_cast<std::byte*>(to),
         static_cast<const std::byte*>(from), static_cast<unsigned>(bytes));
}

void DeviceQueue::copy_strided(const StridedCopy& copy) {
  launch_for_kernel(*this, "deep_copy", Extent{copy.count}, copy);
}

}  // namespace refrain::detail::cuda
