#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#include <refrain/core/base/error.hpp>
#include <refrain/core/base/portability.hpp>

namespace refrain {

/// 128 random bits.
struct RandomBits {
  std::uint32_t words[4];

  /// The k-th of the two doubles, or four floats, that the bits hold, uniform in [0, 1).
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

  /// The k-th of as many independent draws from the standard normal distribution, by Box and
  /// Muller's transform of the uniform ones. Their last bits may differ between backends.
  template <class T = double>
    requires std::same_as<T, double> || std::same_as<T, float>
  REFRAIN_FUNCTION T normal(int k = 0) const {
    const T radius = std::sqrt(-2 * std::log(1 - uniform<T>(k & ~1)));
    const T angle = T(6.283185307179586) * uniform<T>(k | 1);
    return radius * (k % 2 == 0 ? std::cos(angle) : std::sin(angle));
  }
};

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (SC 2011). It has no state: a draw
/// is a function of the seed and of two counters, such as an index and a time step. So a kernel may
/// capture it, and draws the same bits on every backend, in any order.
class Philox {
 public:
  /// Any seed will do.
  REFRAIN_FUNCTION constexpr explicit Philox(std::uint64_t seed) : seed_(seed) {}

  /// The published counter is the low and high words of `first`, then those of `second`. The key is
  /// the low and high words of the seed.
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
