_refrain_library(refrain_core
  src/concurrently.cpp src/copy.cpp src/csr_view.cpp src/domains.cpp src/to_dot.cpp src/error.cpp
  src/footprint.cpp src/foreign_work.cpp src/host_memory.cpp src/kernel_fault.cpp
  src/memory.cpp src/owner.cpp
  src/operation.cpp src/recorder.cpp src/recording.cpp src/repeated_columns.cpp src/static_graph.cpp
  src/strided_copy.cpp src/turn.cpp src/view.cpp src/wait_check.cpp)
# So that a plugin finds the program's variables; see per_process.hpp.
target_link_options(refrain_core INTERFACE
                    "$<HOST_LINK:LINKER:--export-dynamic-symbol=*refrain_per_process*>")
# Under -ffast-math clang takes an infinity or a NaN for undefined, even as an argument.
target_compile_options(refrain_core INTERFACE
                       "$<$<COMPILE_LANG_AND_ID:CXX,Clang,IntelLLVM>:-fno-finite-math-only>")
