#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <refrain/core/base/detail/owner.hpp>
#include <refrain/core/base/layout.hpp>

#if defined(__has_builtin) && !defined(__NVCC__)
#if __has_builtin(__builtin_clear_padding)
#define REFRAIN_DETAIL_KNOWS_PADDING
#endif
#endif

namespace refrain {
namespace detail::checked {

/// For each byte of a type, the bits that hold its value; or nothing, if all do. The others may
/// differ between two runs of a correct kernel.
using ValueBits = std::span<const std::byte>;

/// Where the compiler cannot tell a struct's padding from its members, none of its bits counts.
template <class T>
ValueBits value_bits() {
  if constexpr (std::has_unique_object_representations_v<T> ||
                (std::is_floating_point_v<T> && sizeof(T) <= 8)) {
    return {};
  } else {
    static const auto bits = [] {
      alignas(T) std::array<std::byte, sizeof(T)> mask{};
#ifdef REFRAIN_DETAIL_KNOWS_PADDING
      mask.fill(std::byte{0xFF});
      __builtin_clear_padding(reinterpret_cast<std::remove_const_t<T>*>(mask.data()));
#endif
      return mask;
    }();
    return bits;
  }
}

/// What the checks need to know of a View's elements.
struct ElementType {
  enum class Kind : std::uint8_t { integer, float32, float64, other };

  template <class T>
  static ElementType of() {
    const Kind kind = std::integral<T> || std::is_enum_v<T> ? Kind::integer
                      : std::same_as<T, float>              ? Kind::float32
                      : std::same_as<T, double>             ? Kind::float64
                                                            : Kind::other;
    return {kind, sizeof(T), value_bits<T>()};
  }

  Kind kind = Kind::integer;
  std::size_t bytes = 1;
  ValueBits bits = {};
};

/// While it lives, it is told of each arithmetic element that a kernel indexes, to read or to
/// write. One kernel runs at a time, and has at most one of these.
class ElementObserver : Immovable {
 public:
  ElementObserver();
  virtual ~ElementObserver();

  virtual void indexed(const void* address, std::size_t bytes, bool writable) = 0;
};

REFRAIN_DETAIL_PER_PROCESS ElementObserver* element_observer = nullptr;

inline ElementObserver::ElementObserver() { element_observer = this; }
inline ElementObserver::~ElementObserver() { element_observer = nullptr; }

void describe_block(const void* data, std::string_view label, const ElementType& element);

}  // namespace detail::checked

/// The memory of the Checked space. As on a GPU, host code reaches it only through `deep_copy`.
struct CheckedMemory {
  /// The default layout of its Views: column-major, as on a GPU.
  using Layout = LayoutLeft;
  /// Host code may not index its Views.
  static constexpr bool host_accessible = false;

  /// For core to call with each new View.
  template <class T>
  static void detail_describe(T* data, std::string_view label) {
    detail::checked::describe_block(data, label,
                                    detail::checked::ElementType::of<std::remove_const_t<T>>());
  }
  /// For core to call with each element that a kernel indexes. A struct is not reported, as the
  /// kernel may use only part of it.
  template <class T>
  [[gnu::always_inline]] static void detail_indexed([[maybe_unused]] T* element) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8)
      if (detail::checked::element_observer != nullptr)
        detail::checked::element_observer->indexed(element, sizeof(T), !std::is_const_v<T>);
  }
  /// For core's errors: the label of a View, or for an unmanaged one that of the allocation that it
  /// points into.
  static std::string_view detail_label(const detail::Owner& owner, const void* data);
};

}  // namespace refrain
