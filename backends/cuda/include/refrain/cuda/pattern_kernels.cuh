#pragma once

#include <string_view>

#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/geometry.hpp>
#include <refrain/cuda/partition.cuh>

namespace refrain::detail::cuda {

template <class D, class Body, class... Extra>
__global__ void for_kernel(D domain, REFRAIN_DETAIL_IN_PLACE Body body, Alarm alarm,
                           Extra... extra) {
  arm_checks(alarm);
  await_previous_kernel(cost_of<Body>);
  for_share<Blocks::fitted>(domain, thread_in_grid(), {.alarm = alarm}, body, extra...);
}

template <class D, class Body, class... Extra>
__global__ void tile_kernel(Tiles<D> cut, REFRAIN_DETAIL_IN_PLACE Body body, Alarm alarm,
                            Extra... extra) {
  arm_checks(alarm);
  await_previous_kernel();
  tile_share(cut, body, extra...);
}

template <class D, class R, class Body, class... Extra>
__global__ void reduce_kernel(D domain, R reducer, REFRAIN_DETAIL_IN_PLACE Body body,
                              typename R::value_type* result, Scratch scratch, Extra... extra) {
  arm_checks(scratch.alarm);
  await_previous_kernel(cost_of<Body>);
  auto value = reduce_share<Blocks::fitted>(domain, thread_in_grid(), {.alarm = scratch.alarm},
                                            reducer, body, extra...);
  if (join_grid(reducer, value, scratch)) *result = value;
}

/// An unmarked pattern keeps its usual blocks: narrower ones cost a chain of small kernels 7%.
template <class Body>
inline constexpr Cost pattern_cost = cost_of<Body, Cost::light>;

template <class D, class Body, class... Extra>
void launch_for_kernel(DeviceQueue& queue, std::string_view label, const D& domain,
                       const Body& body, const Extra&... extra) {
  if (domain.count == 0) return;
  if constexpr (OfPoints<D>) {
    if (Tiles<D>::suit(domain)) {
      const Tiles<D> cut(domain);
      return queue.launch(label, tile_kernel<D, Body, Extra...>, tile_shape(cut), cut, body,
                          queue.scratch().alarm, extra...);
    }
  }
  const auto kernel = for_kernel<D, Body, Extra...>;
  const LaunchShape shape = grid_for(
      {queue, label, DeviceQueue::address_of(kernel), Waves::many, pattern_cost<Body>}, domain);
  queue.launch(label, kernel, shape, domain, body, queue.scratch().alarm, extra...);
}

template <class D, class R, class Body, class... Extra>
void launch_reduce_kernel(DeviceQueue& queue, std::string_view label, const D& domain,
                          const R& reducer, const Body& body, typename R::value_type* result,
                          const Extra&... extra) {
  const auto kernel = reduce_kernel<D, R, Body, Extra...>;
  const LaunchShape shape = grid_for({queue, label, DeviceQueue::address_of(kernel), Waves::one,
                                      pattern_cost<Body>, sizeof *result},
                                     domain);
  queue.launch(label, kernel, shape, domain, reducer, body, result, queue.scratch(), extra...);
}

}  // namespace refrain::detail::cuda
