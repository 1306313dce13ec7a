#pragma once

// Tests across backends, for any test framework.

#include <complex>
#include <concepts>
#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <refrain/core/testing/agreement.hpp>
#include <refrain/refrain.hpp>

namespace refrain {
namespace detail {

template <class T>
concept ComplexNumber = std::same_as<T, Complex<typename T::value_type>> ||
                        std::same_as<T, std::complex<typename T::value_type>>;

template <class T>
concept Comparable = std::is_arithmetic_v<T> || ComplexNumber<T>;

template <class T>
void append_to(Numbers& numbers, const T& value) {
  static_assert(Comparable<T>,
                "compare_spaces needs a function that gives a number, or a View or a Scalar of "
                "numbers");
  if constexpr (ComplexNumber<T>) {
    numbers.parts = 2;
    append_to(numbers, value.real());
    append_to(numbers, value.imag());
  } else if constexpr (Comparable<T>) {
    if constexpr (std::floating_point<T>)
      numbers.kind = sizeof(T) == 4 ? Numbers::Kind::float32 : Numbers::Kind::float64;
    numbers.values.push_back(static_cast<long double>(value));
  }
}

template <class Space, class Result>
Numbers numbers_of(const Space& space, const Result& result) {
  Numbers numbers;
  if constexpr (IsView<Result>) {
    if (result.size() == 0) return numbers;
    using Data =
        typename Starred<std::remove_const_t<typename Result::value_type>, Result::rank>::Data;
    const auto host = ViewAccess::allocate<Data, Host, LayoutRight>(
        nullptr, Contents::any, result.label(), shape_of(result).extents);
    deep_copy(space, host, result);
    numbers.label = result.label();
    for (int k = 0; k < Result::rank; ++k) numbers.extents.push_back(result.extent(k));
    for (Index k = 0; k < host.size(); ++k) append_to(numbers, host.data()[k]);
  } else if constexpr (requires { result.detail_address(); }) {
    append_to(numbers, result.get());
  } else {
    append_to(numbers, result);
  }
  return numbers;
}

inline Attempt skipped(std::string_view space, std::string_view setting, std::string why) {
  return {{std::string(space), std::string(setting), Agreement::Outcome::skipped, std::move(why)}};
}

/// Runs the function on a new queue, and waits for all that it has queued.
template <class Space, class Function>
Attempt attempt(const Function& function, std::string_view setting,
                const typename Space::Options& options) {
  if (const Availability backend = Space::available(); !backend)
    return skipped(Space::name(), setting, backend.reason);
  Attempt attempt{{std::string(Space::name()), std::string(setting), Agreement::Outcome::failed}};
  const auto note_error = [&attempt](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      attempt.result.reset();
      attempt.run.detail += words(attempt.run.detail.empty() ? "" : "; and ", error.what());
    }
  };
  note_error([&] {
    const Space space(options);
    note_error([&] {
      const auto result = function(space);
      if (!space.queue().was_used())
        throw Error("the function did not use the space that it was given");
      attempt.result = numbers_of(space, result);
    });
    space.fence();
  });
  return attempt;
}

}  // namespace detail

// Only a file that nvcc compiles can launch on a GPU, so its instances need names of their own.
#ifdef __CUDACC__
inline namespace with_nvcc {
#else
inline namespace without_nvcc {
#endif

/// Runs a function on every space, and compares the results. It calls `function(space)` with a new
/// queue of each space and lowering that this file can launch. The function returns a number, or a
/// View or a Scalar of numbers in any layout. The reference is OpenMP with one thread.
///
/// A `std::exception` fails its run. Checked runs first, and if it fails no other space runs, as a
/// bug that it names might crash them. It throws an Error only for a bad option.
template <class Function>
[[nodiscard]] Agreement compare_spaces(const Function& function,
                                       const CompareOptions& options = {}) {
  detail::Comparison comparison(options);
  detail::Attempt checked = detail::attempt<Checked>(function, "host", {});
  const bool is_safe = checked.result.has_value();
  const auto add = [&]<class Space>(std::type_identity<Space>, std::string_view setting,
                                    const typename Space::Options& its_options) {
    detail::Attempt attempt =
        is_safe ? detail::attempt<Space>(function, setting, its_options)
                : detail::skipped(Space::name(), setting, "the checked run failed");
    if (setting == "fused" && attempt.run.detail.starts_with("Lowering::fused: "))
      attempt.run.outcome = Agreement::Outcome::skipped;
    comparison.add(std::move(attempt));
  };

  add(std::type_identity<OpenMP>{}, "1 thread", {.threads = 1});
  add(std::type_identity<OpenMP>{}, "5 threads", {.threads = 5});
  comparison.add(std::move(checked));
#if defined(REFRAIN_HAS_CUDA) && defined(__CUDACC__)
  add(std::type_identity<Cuda>{}, "stream", {});
  add(std::type_identity<CudaGraph>{}, "automatic", {.lowering = Lowering::automatic});
  add(std::type_identity<CudaGraph>{}, "graph", {.lowering = Lowering::graph});
  add(std::type_identity<CudaGraph>{}, "fused", {.lowering = Lowering::fused});
#else
#ifdef REFRAIN_HAS_CUDA
  constexpr const char* obstacle = "nvcc did not compile this file; see refrain_compile's BACKEND";
#else
  constexpr const char* obstacle = "Refrain was built without CUDA";
#endif
  comparison.add(detail::skipped("cuda", "stream", obstacle));
  for (const char* lowering : {"automatic", "graph", "fused"})
    comparison.add(detail::skipped("cuda-graph", lowering, obstacle));
#endif
#ifdef REFRAIN_DETAIL_DEFAULT_IS_KOKKOS
  add(std::type_identity<KokkosSpace>{}, "host", {});
#endif
  return comparison.agreement();
}

}  // namespace with_nvcc or without_nvcc
}  // namespace refrain
