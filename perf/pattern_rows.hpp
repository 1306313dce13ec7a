#pragma once

// Refrain's side of each row, written once. `Hand` is the same work by hand, on bare pointers.

#include "../examples/n_body.hpp"
#include "../examples/stencil.hpp"
#include "race.hpp"

namespace refrain::perf {

template <class Space, class T>
using Array = View<T*, typename Space::Memory>;

/// Whole numbers from 0 to 7, whose sums are exact in any order.
template <class T, ExecutionSpace Space>
Array<Space, T> digits(const Space& space, Index n, int seed) {
  const Array<Space, T> x(space, "digits", n);
  const Philox random(seed);
  parallel_for(
      space, "digits", n, REFRAIN_LAMBDA(Index i) {
        x(i) = static_cast<T>(static_cast<int>(8 * random(i).uniform()));
      });
  return x;
}

/// A sum of magnitudes that also depends on their places. It clears the values.
template <ExecutionSpace Space, class T>
double take_checksum(const Space& space, T* data, Index n) {
  const Array<Space, T> x(data, n);
  double total = 0;
  parallel_reduce(
      space, "checksum", n,
      REFRAIN_LAMBDA(Index i, double& sum) {
        sum += std::fabs(static_cast<double>(x(i))) * static_cast<double>(i % 13 + 1);
        x(i) = 0;
      },
      total);
  return total;
}

/// Races two ways to queue the writing of `out`.
template <class Space, class T, class Ours, class Baseline>
void race_to_write(const Space& space, const std::string& name, double seconds, T* out, Index n,
                   const Ours& ours, const Baseline& baseline) {
  ours();
  const double first = take_checksum(space, out, n);
  baseline();
  check_same(name, first, take_checksum(space, out, n));
  race(
      std::string(Space::name()) + " patterns", name, seconds, [&] { ours(), space.fence(); },
      [&] { baseline(), space.fence(); });
}

template <ExecutionSpace Space, class Hand>
void race_triad_and_dot(const Space& space, const Hand& hand, const Sizes& sizes) {
  const Index n = sizes.elements;
  const Array<Space, double> a(space, "a", n), b = digits<double>(space, n, 1),
                                               c = digits<double>(space, n, 2);
  const double s = 0.5;
  const auto triad = REFRAIN_LAMBDA(Index i) { a(i) = b(i) + s * c(i); };
  race_to_write(
      space, "triad", sizes.seconds, a.data(), n, [&] { parallel_for(space, "triad", n, triad); },
      [&] { hand.triad(n, a.data(), b.data(), s, c.data()); });

  const Scalar<double, typename Space::Memory> total(space, "total");
  const auto product = REFRAIN_LAMBDA(Index i, double& sum) { sum += b(i) * c(i); };
  race_to_write(
      space, "dot product", sizes.seconds, total.data(), 1,
      [&] { parallel_reduce(space, "dot", n, product, total); },
      [&] { hand.dot(n, b.data(), c.data(), total.data()); });
}

template <class T, ExecutionSpace Space, class Hand>
void race_scans(const Space& space, const Hand& hand, const Sizes& sizes, const std::string& type) {
  const Index n = sizes.elements;
  const Array<Space, T> in = digits<T>(space, n, 3), out(space, "out", n);
  const auto row = [&](const std::string& form, bool with_own, const auto& body) {
    race_to_write(
        space, "scan of " + type + ", " + form, sizes.seconds, out.data(), n,
        [&] { parallel_scan(space, "scan", n, Sum<T>{}, body); },
        [&] { hand.scan(n, in.data(), out.data(), with_own); });
  };
  const auto add = REFRAIN_LAMBDA(Index i, T & sum) { sum += in(i); };
  const auto store = REFRAIN_LAMBDA(Index i, T prefix) { out(i) = prefix; };
  row("inclusive", true, inclusive(add, store));
  row("exclusive", false, exclusive(add, store));
  row(
      "inclusive in Kokkos's form", true, REFRAIN_LAMBDA(Index i, T & sum, bool final) {
        sum += in(i);
        if (final) out(i) = sum;
      });
  row(
      "exclusive in Kokkos's form", false, REFRAIN_LAMBDA(Index i, T & sum, bool final) {
        if (final) out(i) = sum;
        sum += in(i);
      });
}

template <ExecutionSpace Space, class Hand>
void race_stencil(const Space& space, const Hand& hand, const Sizes& sizes) {
  const Index side = sizes.cube_side;
  const Array<Space, double> values = digits<double>(space, side * side * side, 4);
  const example::Field<Space> u(values.data(), side, side, side),
      next(space, "next", side, side, side);
  race_to_write(
      space, "3-D stencil", sizes.seconds, next.data(), next.size(),
      [&] { example::diffuse(space, next, u); },
      [&] { hand.stencil(static_cast<int>(side), next.data(), u.data()); });
}

template <ExecutionSpace Space, class Hand>
void race_n_body(const Space& space, const Hand& hand, const Sizes& sizes) {
  const auto cluster = example::make_cluster(space, sizes.bodies);
  example::Vector* out = cluster.accelerations.data();
  race_to_write(
      space, "N-body", sizes.seconds, reinterpret_cast<double*>(out), 3 * sizes.bodies,
      [&] { example::accelerate(space, cluster); },
      [&] { hand.n_body(static_cast<int>(sizes.bodies), cluster.bodies.data(), out); });
}

template <ExecutionSpace Space, class Hand>
void race_patterns(const Space& space, const Hand& hand, const Sizes& sizes) {
  race_triad_and_dot(space, hand, sizes);
  race_stencil(space, hand, sizes);
  race_scans<double>(space, hand, sizes, "doubles");
  race_scans<int>(space, hand, sizes, "ints");
  race_n_body(space, hand, sizes);
}

}  // namespace refrain::perf
