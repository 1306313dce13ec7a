#pragma once

#include <algorithm>
#include <concepts>
#include <map>
#include <string>
#include <string_view>

#include <refrain/algorithms/linear/detail/derive.hpp>

namespace refrain {
namespace statements {
template <ExecutionSpace Space, std::floating_point T>
class Vectors;
}  // namespace statements

namespace detail::algebra {

/// The kind of vector that an id names.
struct Role {
  /// The columns of a Basis, or 0 for a Vector.
  int columns = 0;
  bool twinned = false, bound = false, read_only = false;
};

/// Throws unless a vector that is `held` can serve as `wanted`.
void check_role(std::string_view label, int id, const Role& held, const Role& wanted, bool written);
/// Throws unless a View to bind has the right length and lies apart from `other`.
void check_binding(std::string_view label, Index rows, const Footprint& view,
                   const Footprint& other);

template <class Name>
concept IsTwinned = Name::is_twinned;

/// Whether a statement names a Twinned vector.
template <class S>
inline constexpr bool has_twin = false;
template <Statement S>
inline constexpr bool has_twin<S> = has_twin<typename S::Names>;
template <class Tree, class A, class In>
inline constexpr bool has_twin<Multiplied<Tree, A, In>> = has_twin<Tree> || has_twin<Set<In>>;
template <class... Names>
inline constexpr bool has_twin<Set<Names...>> = (IsTwinned<Names> || ...);

/// What `derive` needs of Vectors.
template <class S, class T, bool is_dry_run>
struct Scope {
  using Space = S;
  using Entry = T;
  using Memory = typename S::Memory;
  static constexpr bool dry_run = is_dry_run;
  statements::Vectors<S, T>& vectors;
  const S& space;
  Index rows;
  std::string_view label;

  template <int id, bool twinned>
  auto slot(const statements::Vector<id, twinned>&, bool written) const {
    View<T*, Memory> view = vectors.find(id, {.twinned = twinned}, written);
    if constexpr (twinned && !Memory::host_accessible)
      return TwinViews<View<T*, Memory>>{view, vectors.find(id + 32, {}, written)};
    else
      return view;
  }
  template <int id, int count>
  auto slot(const statements::Basis<id, count>&, bool) const {
    const View<T*, Memory> all = vectors.find(id, {.columns = count}, true);
    return ViewAccess::make<View<T**, Memory, LayoutLeft>>(
        ViewAccess::address(all), {.extents = {{rows, count}}}, ViewAccess::owner(all));
  }
};

}  // namespace detail::algebra

namespace statements {

/// The storage behind the Vector names in statements, and the maker of their steps.
///
/// All the vectors have one length, and lie in the space's memory. One that is not bound to a View
/// is allocated, as zeros, when it is first named. On an Mpi space they are this rank's parts.
/// If they are made inside a recording, those that it names are zeroed at each of its launches.
template <ExecutionSpace Space, std::floating_point T = double>
class Vectors {
 public:
  /// The type of an entry.
  using value_type = T;
  /// The View that holds one vector.
  using Storage = View<T*, typename Space::Memory>;

  /// Makes an empty set of vectors of `rows` entries. `label` names them in errors.
  Vectors(const Space& space, std::string_view label, Index rows)
      : space_(space), label_(label), rows_(rows) {
    detail::check_files_agree(label);
  }

  /// The space that holds the vectors.
  const Space& space() const { return space_; }

  /// Makes a name stand for your own View in the steps that are made from now on.
  ///
  /// Throws if the View has the wrong length or overlaps another of the vectors, or if the name's
  /// vector has been allocated already. Statements cannot assign to a View of const.
  template <int id, class Element>
    requires std::same_as<const Element, const T>
  void bind(const Vector<id>&, const View<Element*, typename Space::Memory>& view) {
    using detail::footprint_of, detail::ViewAccess;
    detail::algebra::check_binding(label_, rows_, footprint_of(view), footprint_of(Storage{}));
    for (const auto& [number, other] : held_)
      if (number != id)
        detail::algebra::check_binding(label_, rows_, footprint_of(view), footprint_of(other.view));
      else if (!other.role.bound)
        detail::fail("Vectors", label_, "number ", id,
                     " is in use already; bind it before steps name it");
    // In a template, nvcc drops the designators from a braced list that is assigned.
    const detail::algebra::Role role{.bound = true, .read_only = std::is_const_v<Element>};
    T* const data = const_cast<T*>(ViewAccess::address(view));
    held_[id] = {ViewAccess::make<Storage>(data, detail::shape_of(view), ViewAccess::owner(view)),
                 role};
  }

  /// The View behind a name, which is allocated if this is its first use.
  template <int id>
  Storage operator[](const Vector<id>&) {
    return find(id, {}, true);
  }

  /// Derives the steps that execute the statements in order, fusing as many as it can into each.
  ///
  /// It may allocate, and over ranks it is collective. Throws if an operator is not square, or has
  /// another number of rows than the vectors.
  template <class... Statements>
  Step auto steps(std::string_view label, const Statements&... statements) {
    // The State says which buffer is current, so a run from another State would read the wrong one.
    static_assert(!(detail::algebra::has_twin<Statements> || ...),
                  "a Twinned vector is for a solver's method: use a Vector here");
    return detail::algebra::derive(detail_scope<false>(label), detail::algebra::Draft<>{},
                                   statements...);
  }

  template <bool dry_run>
  detail::algebra::Scope<Space, T, dry_run> detail_scope(std::string_view label) {
    return {*this, space_, rows_, label};
  }

 private:
  template <class, class, bool>
  friend struct detail::algebra::Scope;

  struct Held {
    Storage view;
    detail::algebra::Role role;
  };

  Storage find(int id, const detail::algebra::Role& role, bool written) {
    if (!held_.contains(id))  // or a recording that first names it would zero it at each launch
      detail::Recorder::as_before(recorders_before_, [&, this] {
        const Index size = rows_ * std::max(role.columns, 1);
        held_[id] = {Storage(space_, detail::words(label_, " vector ", id), size), role};
      });
    const Held& held = held_.at(id);
    detail::algebra::check_role(label_, id, held.role, role, written);
    return held.view;
  }

  Space space_;
  std::string label_;
  Index rows_;
  std::uint64_t recorders_before_ = detail::Recorder::count();
  std::map<int, Held> held_;
};

}  // namespace statements
}  // namespace refrain
