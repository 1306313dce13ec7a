#pragma once

// Reads a View's template arguments.

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <refrain/core/backend/memory.hpp>
#include <refrain/core/base/layout.hpp>

namespace refrain::detail {

/// Reads `double**[3]` as rank 3 of `double`, with two extents that are given at run time.
template <class Data>
struct DataTraits {
  using Element = Data;
  using Mutable = std::remove_const_t<Data>;
  static constexpr int rank = 0, dynamic_rank = 0;
  /// The extent that the type fixes for a dimension, or 0.
  REFRAIN_FUNCTION static constexpr Index fixed(int) { return 0; }
};
template <class Data>
struct DataTraits<Data*> : DataTraits<Data> {
  static_assert(!std::is_array_v<Data>, "a View's fixed extents come last, as in double*[3]");
  using Mutable = typename DataTraits<Data>::Mutable*;
  static constexpr int rank = DataTraits<Data>::rank + 1, dynamic_rank = rank;
};
template <class Data, std::size_t extent>
struct DataTraits<Data[extent]> : DataTraits<Data> {
  using Mutable = typename DataTraits<Data>::Mutable[extent];
  static constexpr int rank = DataTraits<Data>::rank + 1;
  REFRAIN_FUNCTION static constexpr Index fixed(int k) {
    return k == DataTraits<Data>::dynamic_rank ? Index{extent} : DataTraits<Data>::fixed(k - 1);
  }
};

/// Writes rank 2 of `double` as `double**`.
template <class Element, int rank>
struct Starred {
  using Data = typename Starred<Element, rank - 1>::Data*;
};
template <class Element>
struct Starred<Element, 0> {
  using Data = Element;
};

/// `Data` with no fixed extents.
template <class Data>
using Dynamic = typename Starred<typename DataTraits<Data>::Element, DataTraits<Data>::rank>::Data;

template <class Layout>
concept AnyLayout = DenseLayout<Layout> || std::same_as<Layout, LayoutStride>;

/// The default for a View's `Second`, given its `First`: a memory's layout, or after a layout the
/// default memory, which only <refrain.hpp> knows.
template <class Data, class First>
struct DefaultArgument {
  using Type = void;
};
/// Ranks 0 and 1 have the same layout everywhere, so that a vector has one type in each memory.
template <class Data, MemoryKind Memory>
struct DefaultArgument<Data, Memory> {
  using Type =
      std::conditional_t<DataTraits<Data>::rank <= 1, LayoutRight, typename Memory::Layout>;
};

/// Sorts a View's `First` and `Second` into its memory and its layout.
template <class First, class Second>
struct Placement {
  static constexpr bool in_order = MemoryKind<First> && AnyLayout<Second>;
  static constexpr bool swapped = AnyLayout<First> && MemoryKind<Second>;
  static_assert(
      in_order || swapped,
      "a View names a memory, such as rf::Host or Space::Memory, a layout, or one of each");

  using Memory = std::conditional_t<in_order, First, std::conditional_t<swapped, Second, Host>>;
  using Layout =
      std::conditional_t<in_order, Second, std::conditional_t<swapped, First, LayoutRight>>;
};

template <class From, class To>
concept SameOrLessConst =
    std::same_as<From, To> || std::same_as<From, typename DataTraits<To>::Mutable>;

/// Whether a View of one type converts to another.
template <class FromData, class FromLayout, class Data, class Layout>
concept ViewConvertible =
    (SameOrLessConst<FromData, Data> || SameOrLessConst<Dynamic<FromData>, Data>) &&
    (std::same_as<FromLayout, Layout> || std::same_as<Layout, LayoutStride> ||
     (DataTraits<Data>::rank <= 1 && DenseLayout<FromLayout>));

}  // namespace refrain::detail
