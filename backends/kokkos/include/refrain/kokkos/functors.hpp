#pragma once

// Each pattern as a functor of Kokkos's.

#include <concepts>
#include <new>
#include <type_traits>

#include <refrain/kokkos/workers.hpp>

namespace refrain::detail::kokkos {

template <class D>
using Worker = std::conditional_t<std::same_as<D, Teams>, const Member&, Index>;

template <class D, class Body>
struct ForFunctor {
  D domain;
  Workers workers;
  Body body;

  REFRAIN_FUNCTION void operator()(Worker<D> worker) const {
    TeamContext context;
    const auto visit = [&, this](const auto&... member) { body.visit(member...); };
    in_kernel(workers.failure,
              [&, this] { work_through(domain, workers, worker, context, visit); });
  }
};

/// Any value in a form that Kokkos can reduce: whole words, with no constructor.
template <class T>
struct Words {
  alignas(T) alignas(unsigned) std::byte bytes[(sizeof(T) + 3) / 4 * 4];

  REFRAIN_FUNCTION const T& get() const { return *reinterpret_cast<const T*>(bytes); }
  REFRAIN_FUNCTION void set(const T& value) { new (bytes) T(value); }
};

/// What Kokkos asks of a functor that joins values.
template <class R>
struct Joining {
  using Value = typename R::value_type;
  using value_type = Words<Value>;

  R reducer;

  REFRAIN_FUNCTION void init(value_type& words) const { words.set(reducer.identity()); }
#if KOKKOS_VERSION < 30700
  REFRAIN_FUNCTION void join(volatile value_type& to, const volatile value_type& from) const {
    add(const_cast<value_type&>(to), const_cast<const value_type&>(from).get());
  }
#else
  REFRAIN_FUNCTION void join(value_type& to, const value_type& from) const { add(to, from.get()); }
#endif
  REFRAIN_FUNCTION void add(value_type& to, const Value& value) const {
    to.set(reducer.join(to.get(), value));
  }
};

template <class D, class R, class Body>
struct ReduceFunctor : Joining<R> {
  using Value = typename R::value_type;
  using value_type = Words<Value>;

  D domain;
  Workers workers;
  Body body;
  Value* result;

  REFRAIN_FUNCTION void operator()(Worker<D> worker, value_type& total) const {
    TeamContext context;
    LanePartial<Value> lane(this->reducer.identity());
    if constexpr (std::same_as<D, Teams>) context.of_kernel = lane;
    const auto visit = [&, this](const auto&... member) { body.add(lane.partial, member...); };
    in_kernel(workers.failure,
              [&, this] { work_through(domain, workers, worker, context, visit); });
    if constexpr (std::same_as<D, Teams>)
      this->add(total, lane.of_lane(worker.team_rank()));
    else
      this->add(total, lane.partial);
  }
  REFRAIN_FUNCTION void final(value_type& total) const {
    in_kernel(workers.failure, [&, this] { *result = total.get(); });
  }
};

/// Kokkos may swap the operands of a scan's join, so each value says which worker it reaches up to.
template <class R>
struct InOrder {
  struct value_type {
    typename R::value_type value;
    Index last;
  };
  R reducer;

  REFRAIN_FUNCTION value_type identity() const { return {reducer.identity(), -1}; }
  REFRAIN_FUNCTION value_type join(const value_type& a, const value_type& b) const {
    if (b.last < a.last) return {reducer.join(b.value, a.value), a.last};
    return {reducer.join(a.value, b.value), b.last};
  }
};

template <class R, class Body>
struct ScanFunctor : Joining<InOrder<R>> {
  using Value = typename R::value_type;
  using value_type = typename Joining<InOrder<R>>::value_type;

  Index first;
  Workers workers;
  Body body;
  Value* total;

  REFRAIN_FUNCTION void operator()(Index worker, value_type& words, bool last_pass) const {
    const Partition run = workers.run(worker);
    Value partial = words.get().value;
    in_kernel(workers.failure, [&, this] {
      for (Index i = first + run.begin; i < first + run.end; ++i)
        call_user(body, i, partial, last_pass);
    });
    words.set({partial, worker});
    if (last_pass && worker + 1 == workers.count) *total = partial;
  }
};

}  // namespace refrain::detail::kokkos
