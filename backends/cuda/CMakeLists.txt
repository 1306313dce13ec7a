_refrain_library(refrain_cuda
  src/copy_kernels.cu src/device_queue.cpp src/gpu.cpp src/grids.cpp
  src/launch.cpp src/pool.cpp src/probe.cu src/thread_wire.cpp src/vendor_library.cpp)
target_link_libraries(refrain_cuda PUBLIC refrain_core PRIVATE ${_refrain_cuda_runtime} ${CMAKE_DL_LIBS})
set_property(SOURCE src/vendor_library.cpp PROPERTY COMPILE_DEFINITIONS
             "REFRAIN_DETAIL_TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
