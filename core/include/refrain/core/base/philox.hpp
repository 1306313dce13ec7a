#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#include <refrain/core/base/error.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {

/// The 128 random bits of one Philox draw, and the numbers that they make.
struct RandomBits {
  /// The bits.
  std::uint32_t words[4];

  /// Returns number `k`, uniform in [0, 1). The bits hold two doubles or four floats. Any other `k`
  /// throws on the host, and is not checked on a GPU.
  template <class T = double>
    requires std::same_as<T, double> || std::same_as<T, float>
  REFRAIN_FUNCTION constexpr T uniform(int k = 0) const {
#ifndef REFRAIN_DETAIL_ON_DEVICE
    constexpr int count = std::same_as<T, float> ? 4 : 2;
    if (k < 0 || k >= count)
      detail::fail("RandomBits", {}, "they hold the draws 0 to ", count - 1,
                   " of this type; for more, call the generator with another counter");
#endif
    if constexpr (std::same_as<T, float>) {
      return static_cast<float>(words[k] >> 8) * 0x1p-24F;
    } else {
      const std::uint64_t bits = std::uint64_t{words[2 * k]} << 32 | words[2 * k + 1];
      return static_cast<double>(bits >> 11) * 0x1p-53;
    }
  }

  /// Returns number `k` from the standard normal distribution, for the same `k` as `uniform`. They
  /// come from the uniform numbers by the Box-Muller transform, and their last bits may differ
  /// between backends.
  template <class T = double>
    requires std::same_as<T, double> || std::same_as<T, float>
  REFRAIN_FUNCTION T normal(int k = 0) const {
    const T radius = std::sqrt(-2 * std::log(1 - uniform<T>(k & ~1)));
    const T angle = T(6.283185307179586) * uniform<T>(k | 1);
    return radius * (k % 2 == 0 ? std::cos(angle) : std::sin(angle));
  }
};

/// A counter-based random number generator: Philox4x32-10 of Salmon, Moraes, Dror and Shaw (SC
/// 2011). It has no state. A draw is a function of the seed and of two counters, such as an index
/// and a time step, so a kernel may capture it, and gets the same bits on every backend and in any
/// order.
class Philox {
 public:
  /// Makes a generator. All seeds are equally good.
  REFRAIN_FUNCTION constexpr explicit Philox(std::uint64_t seed) : seed_(seed) {}

  /// Returns the random bits for a pair of counters. In the paper's terms, the counter is the low
  /// and high words of `first` and then of `second`, and the key is those of the seed.
  REFRAIN_FUNCTION RandomBits operator()(std::uint64_t first, std::uint64_t second = 0) const {
    RandomBits bits{{low(first), high(first), low(second), high(second)}};
    for (std::uint32_t round = 0; round < 10; ++round)
      bits = mix(bits, low(seed_) + round * 0x9E3779B9U, high(seed_) + round * 0xBB67AE85U);
    return bits;
  }

 private:
  using Word = std::uint32_t;

  REFRAIN_FUNCTION static constexpr Word low(std::uint64_t pair) { return static_cast<Word>(pair); }
  REFRAIN_FUNCTION static constexpr Word high(std::uint64_t pair) { return low(pair >> 32); }

  /// nvcc would spend a third instruction on each 64-bit product.
  REFRAIN_FUNCTION static Word high_product(Word a, Word b) {
#ifdef __CUDA_ARCH__
    return __umulhi(a, b);
#else
    return high(std::uint64_t{a} * b);
#endif
  }

  REFRAIN_FUNCTION static RandomBits mix(const RandomBits& in, Word key0, Word key1) {
    constexpr Word m0 = 0xD2511F53U, m1 = 0xCD9E8D57U;
    return {{high_product(m1, in.words[2]) ^ in.words[1] ^ key0, m1 * in.words[2],
             high_product(m0, in.words[0]) ^ in.words[3] ^ key1, m0 * in.words[0]}};
  }

  std::uint64_t seed_;
};

}  // namespace refrain
