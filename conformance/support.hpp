#pragma once

#include <doctest/doctest.h>

#include <concepts>
#include <limits>
#include <string>
#include <vector>

#include <refrain/refrain.hpp>

#include "spaces.hpp"  // generated: it defines ALL_SPACES

namespace rf = refrain;
using rf::Index;

/// Checks that a statement throws an Error whose message holds `text`.
#define CHECK_ERROR(statement, text)                                          \
  do {                                                                        \
    const std::string message = test::error_from([&] { statement; });         \
    CHECK_MESSAGE(message.find(text) != std::string::npos, "got: ", message); \
  } while (false)

namespace test {

/// Whether a failed REFRAIN_CHECK would end this program, as it does in Kokkos's kernels on a GPU.
#ifdef KOKKOS_VERSION
inline constexpr bool checks_are_fatal = !rf::KokkosSpace::Memory::host_accessible;
#else
inline constexpr bool checks_are_fatal = false;
#endif

template <class Function>
std::string error_from(const Function& function) {
  try {
    function();
  } catch (const rf::Error& error) {
    return error.what();
  }
  return "no error";
}

template <class Space, class T>
using Vector = rf::View<T*, typename Space::Memory>;
template <class Space, class T>
using Scalar = rf::Scalar<T, typename Space::Memory>;

using rf::detail::download;

template <class Space, class T>
Vector<Space, T> upload(const Space& space, const std::vector<T>& values) {
  return rf::detail::upload<T>(space, "uploaded", values);
}

/// A new queue. The test that calls this is run once for each way to set the space up, so it can
/// have no subcases of its own.
template <class Space>
Space each_variant() {
  typename Space::Options options;
  if constexpr (requires { options.threads; }) {
    SUBCASE("1 thread") { options.threads = 1; }
    SUBCASE("5 threads") { options.threads = 5; }
  } else if constexpr (requires { options.lowering; }) {
    using Lowering = decltype(options.lowering);
    SUBCASE("graph") { options.lowering = Lowering::graph; }
    SUBCASE("automatic") { options.lowering = Lowering::automatic; }
  }
  return Space(options);
}

/// A new queue for a test with much work, on which Checked runs each kernel only once.
template <class Space>
Space each_brisk_variant() {
  if constexpr (requires { &Space::Options::trials; })
    return Space({.trials = false});
  else
    return each_variant<Space>();
}

/// Linking with -ffast-math makes the host take them for 0.
inline bool has_subnormals() {
  const volatile double least = std::numeric_limits<double>::denorm_min();
  return least * 0x1p100 != 0;
}

/// Nothing, one, either side of a warp and of a block, and a large odd number.
inline const std::vector<Index> sizes{0, 1, 31, 33, 255, 257, 1023, 1025, 300'007};

}  // namespace test
