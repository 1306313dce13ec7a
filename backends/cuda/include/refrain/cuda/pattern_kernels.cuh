#pragma once

#include <string_view>

#include <refrain/cuda/block.cuh>
#include <refrain/cuda/device_queue.hpp>

namespace refrain::detail::cuda {

template <class P, class Body, class... Extra>
__global__ void for_kernel(P policy, REFRAIN_DETAIL_IN_PLACE Body body, Extra... extra) {
  await_previous_kernel();
  for_share(policy, body, extra...);
}

template <class P, class R, class Body, class... Extra>
__global__ void reduce_kernel(P policy, R reducer, REFRAIN_DETAIL_IN_PLACE Body body,
                              typename R::value_type* result, Scratch scratch, Extra... extra) {
  await_previous_kernel();
  auto value = reduce_share(policy, reducer, body, extra...);
  if (join_grid(reducer, value, scratch)) *result = value;
}

template <class P, class Body, class... Extra>
void launch_for_kernel(DeviceQueue& queue, std::string_view label, P policy, const Body& body,
                       const Extra&... extra) {
  if (policy.count == 0) return;
  const auto kernel = for_kernel<P, Body, Extra...>;
  const LaunchShape shape = queue.one_wave(DeviceQueue::address_of(kernel), threads_for(policy));
  queue.launch(label, kernel, shape, policy, body, extra...);
}

template <class P, class R, class Body, class... Extra>
void launch_reduce_kernel(DeviceQueue& queue, std::string_view label, P policy, const R& reducer,
                          const Body& body, typename R::value_type* result, const Extra&... extra) {
  const auto kernel = reduce_kernel<P, R, Body, Extra...>;
  const LaunchShape shape =
      queue.one_wave(DeviceQueue::address_of(kernel), threads_for(policy), sizeof *result);
  queue.launch(label, kernel, shape, policy, reducer, body, result, queue.scratch(), extra...);
}

}  // namespace refrain::detail::cuda
