#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace refrain::detail::cuda {

/// `count` large partial results, stored word by word (a structure of arrays), so that a warp's
/// loads coalesce.
template <class T, int count>
class InterleavedPartials {
 public:
  __device__ explicit InterleavedPartials(void* memory) : words_(static_cast<Word*>(memory)) {}

  __device__ void put(unsigned k, const T& value) const {
    Word own[words];
    memcpy(own, &value, sizeof(T));
    for (int word = 0; word < words; ++word) words_[word * count + k] = own[word];
  }
  __device__ T operator[](unsigned k) const {
    Word own[words];
    for (int word = 0; word < words; ++word) own[word] = words_[word * count + k];
    T value;
    memcpy(static_cast<void*>(&value), own, sizeof(T));
    return value;
  }

 private:
  static_assert(sizeof(T) % 8 == 0);
  using Word = std::conditional_t<sizeof(T) % 16 == 0, ulonglong2, unsigned long long>;
  static constexpr int words = sizeof(T) / sizeof(Word);

  Word* words_;
};

}  // namespace refrain::detail::cuda
