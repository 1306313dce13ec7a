function(add_example_program name)
  if(ARGN)
    _refrain_program(example_${name} ${ARGN})
  else()
    _refrain_program(example_${name} ${name}.cpp)
  endif()
  if(REFRAIN_BACKEND STREQUAL "kokkos")
    target_sources(example_${name} PRIVATE start_kokkos.cpp)
    target_link_options(example_${name} PRIVATE LINKER:--wrap=main)
  endif()
endfunction()

foreach(example IN ITEMS own_loop first_kernel static_graph device_loop solve laplacian nas_cg implicit_heat fit_ode
                         relaxation stencil n_body graph_search compaction teams new_values fit_line
                         multigrid power_method pipelined_cg totals molecular_dynamics block_hydro
                         polymerisation many_systems)
  add_example_program(${example})
  refrain_compile(example_${example})
endforeach()

add_example_program(shock_tube shock_tube/dynamics.cpp shock_tube/main.cpp shock_tube/output.cpp)
refrain_compile(example_shock_tube)

# It is compared on every space that its files can launch.
add_example_program(nonlinear_heat nonlinear_heat/diffusion.cpp nonlinear_heat/main.cpp)
refrain_compile(example_nonlinear_heat)

# It names a host space, so the host compiler is enough whatever REFRAIN_BACKEND is.
_refrain_program(example_ask_and_tell ask_and_tell.cpp)
target_link_libraries(example_ask_and_tell PRIVATE refrain::refrain)

if(REFRAIN_HAS_CUDA AND TARGET CUDA::cublas)
  _refrain_program(example_cublas_in_graph cublas_in_graph.cpp)
  target_link_libraries(example_cublas_in_graph PRIVATE CUDA::cublas)
  refrain_compile(example_cublas_in_graph BACKEND cuda-graph)
endif()

if(REFRAIN_HAS_KOKKOS)
  _refrain_program(example_beside_kokkos beside_kokkos.cpp)
  refrain_compile(example_beside_kokkos BACKEND kokkos)
endif()

if(REFRAIN_HAS_MPI)
  add_example_program(over_ranks)
  refrain_compile(example_over_ranks)
  target_link_libraries(example_over_ranks PRIVATE refrain::mpi)
endif()

# It runs on every space that its file can launch.
add_example_program(compare_spaces)
if(REFRAIN_BACKEND STREQUAL "kokkos")
  refrain_compile(example_compare_spaces)
else()
  refrain_compile(example_compare_spaces BACKEND ${_refrain_every_backend})
endif()

_refrain_program(demo demo.cpp)
refrain_compile(demo BACKEND ${_refrain_every_backend})
