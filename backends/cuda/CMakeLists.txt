_refrain_library(refrain_cuda
  src/check.cpp src/copy_strided.cu src/cublas_operator.cpp src/cusparse_operator.cpp
  src/device_memory.cpp src/device_queue.cpp src/fill.cu src/gpu.cpp src/grids.cpp src/launch.cpp
  src/pool.cpp src/probe.cu src/profiler.cpp src/send_to_host.cu src/thread_wire.cpp
  src/vendor_library.cpp src/vendor_product.cpp)
target_link_libraries(refrain_cuda PUBLIC refrain_core PRIVATE ${_refrain_cuda_runtime} ${CMAKE_DL_LIBS})
set_property(SOURCE src/vendor_library.cpp PROPERTY COMPILE_DEFINITIONS
             "REFRAIN_DETAIL_TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")

# A toolkit may lack these, and those of another toolkit on the system's path would not compile.
foreach(library IN ITEMS cublas cusparse)
  foreach(folder IN LISTS CUDAToolkit_INCLUDE_DIRS)
    if(EXISTS "${folder}/${library}.h")
      set_property(SOURCE src/${library}_operator.cpp PROPERTY COMPILE_DEFINITIONS
                   REFRAIN_DETAIL_HAS_LIBRARY)
    endif()
  endforeach()
endforeach()
