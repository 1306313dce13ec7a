_refrain_library(refrain_cuda
  src/batch_choice.cpp src/copy_kernels.cu src/device_queue.cpp src/driver.cpp src/geometry.cpp
  src/gpu.cpp src/launch.cpp src/pool.cpp src/probe.cu src/sort.cu)
target_link_libraries(refrain_cuda PUBLIC refrain_core PRIVATE ${_refrain_cuda_runtime} ${CMAKE_DL_LIBS})
set_property(SOURCE src/driver.cpp PROPERTY COMPILE_DEFINITIONS
             "REFRAIN_DETAIL_TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
