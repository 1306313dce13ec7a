#pragma once

#include <string_view>

#include <refrain/cuda/device_queue.hpp>
#include <refrain/cuda/grids.hpp>
#include <refrain/cuda/shares.cuh>

namespace refrain::detail::cuda {

template <class D, class Body, class... Extra>
__global__ void for_kernel(D domain, REFRAIN_DETAIL_IN_PLACE Body body, Alarm alarm,
                           Extra... extra) {
  await_previous_kernel();
  for_share<Blocks::fitted>(domain, {.alarm = alarm}, body, extra...);
}

template <class D, class Body, class... Extra>
__global__ void tile_kernel(Tiles<D> cut, REFRAIN_DETAIL_IN_PLACE Body body, Extra... extra) {
  using Cut = Tiles<D>;
  await_previous_kernel();
  Point<D::rank> point = cut.tiles.template locate<CudaMemory::Layout>(blockIdx.x, 1);
  unsigned left = 0;
  for (int speed = 0; speed < D::rank; ++speed) {
    const int d = Cut::dimension(speed);
    const unsigned within = speed == 0   ? threadIdx.x % Cut::width
                            : speed == 1 ? threadIdx.x / Cut::width
                                         : 0;
    const unsigned offset = static_cast<unsigned>(point[d]) * Cut::side(speed) + within;
    const auto length = static_cast<unsigned>(cut.box.length(d));
    if (offset >= length) return;
    left = length - offset;
    point[d] = cut.box.first[d] + offset;
  }
  left = left < Cut::run ? left : Cut::run;
#pragma unroll 1
  do {
    call_at(point, body, extra...);
    ++point[Cut::dimension(D::rank - 1)];
  } while (--left > 0);
}

template <class D, class R, class Body, class... Extra>
__global__ void reduce_kernel(D domain, R reducer, REFRAIN_DETAIL_IN_PLACE Body body,
                              typename R::value_type* result, Scratch scratch, Extra... extra) {
  await_previous_kernel();
  auto value =
      reduce_share<Blocks::fitted>(domain, {.alarm = scratch.alarm}, reducer, body, extra...);
  if (join_grid(reducer, value, scratch)) *result = value;
}

template <class D, class Body, class... Extra>
void launch_for_kernel(DeviceQueue& queue, std::string_view label, const D& domain,
                       const Body& body, const Extra&... extra) {
  if (domain.count == 0) return;
  if constexpr (OfPoints<D>) {
    if (const Tiles<D> cut(domain); cut.suit()) {
      const LaunchShape shape{.blocks = static_cast<int>(cut.tiles.count),
                              .threads = Tiles<D>::width * Tiles<D>::height,
                              .overlapped = true};
      return queue.launch(label, tile_kernel<D, Body, Extra...>, shape, cut, body, extra...);
    }
  }
  const auto kernel = for_kernel<D, Body, Extra...>;
  const LaunchShape shape =
      grid_for({queue, label, DeviceQueue::address_of(kernel), Waves::many}, domain);
  queue.launch(label, kernel, shape, domain, body, queue.scratch().alarm, extra...);
}

template <class D, class R, class Body, class... Extra>
void launch_reduce_kernel(DeviceQueue& queue, std::string_view label, const D& domain,
                          const R& reducer, const Body& body, typename R::value_type* result,
                          const Extra&... extra) {
  const auto kernel = reduce_kernel<D, R, Body, Extra...>;
  const LaunchShape shape =
      grid_for({queue, label, DeviceQueue::address_of(kernel), Waves::one, sizeof *result}, domain);
  queue.launch(label, kernel, shape, domain, reducer, body, result, queue.scratch(), extra...);
}

}  // namespace refrain::detail::cuda
