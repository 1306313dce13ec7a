foreach(example IN ITEMS first_kernel static_graph device_loop solve implicit_heat)
  _refrain_program(example_${example} ${example}.cpp)
  refrain_compile(example_${example})
endforeach()

if(REFRAIN_HAS_CUDA AND TARGET CUDA::cublas)
  _refrain_program(example_cublas_in_graph cublas_in_graph.cpp)
  target_link_libraries(example_cublas_in_graph PRIVATE CUDA::cublas)
  refrain_compile(example_cublas_in_graph BACKEND cuda-graph)
endif()

_refrain_program(demo demo.cpp)
refrain_compile(demo BACKEND ${every_backend})
