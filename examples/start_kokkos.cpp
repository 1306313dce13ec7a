// A program of your own calls Kokkos::initialize. With the backend kokkos, the linker puts this
// around each example's main instead, so that the examples stay the same on every backend.

#include <refrain/kokkos/runtime.hpp>

int example_main(int count, char** words) __asm__("__real_main");
int wrapped_main(int count, char** words) __asm__("__wrap_main");

int wrapped_main(int count, char** words) {
  const refrain::detail::kokkos::Runtime kokkos;
  return example_main(count, words);
}
