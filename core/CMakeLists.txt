_refrain_library(refrain_core
  src/backend/domains.cpp src/backend/memory.cpp src/backend/recorder.cpp
  src/backend/strided_copy.cpp src/backend/turn.cpp src/backend/wait_check.cpp src/base/error.cpp
  src/base/host_memory.cpp src/base/owner.cpp src/graph/concurrently.cpp
  src/graph/foreign_work.cpp src/graph/recording.cpp src/graph/static_graph.cpp src/graph/swaps.cpp
  src/patterns/sort.cpp src/program/to_dot.cpp src/testing/agreement.cpp src/view/copy.cpp
  src/view/footprint.cpp src/view/view.cpp)
# So that a plugin finds the program's variables; see per_process.hpp.
target_link_options(refrain_core INTERFACE
                    "$<HOST_LINK:LINKER:--export-dynamic-symbol=*refrain_per_process*>")
# Under -ffast-math, clang takes an infinity or a NaN for undefined even as an argument, and from
# version 13 g++ drops comparisons with one.
set(new_gnu "$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,13>>")
target_compile_options(refrain_core INTERFACE
                       "$<$<AND:${new_gnu},$<COMPILE_LANGUAGE:CXX>>:-fno-finite-math-only>"
                       "$<$<AND:${new_gnu},$<COMPILE_LANGUAGE:CUDA>>:-Xcompiler=-fno-finite-math-only>"
                       "$<$<COMPILE_LANG_AND_ID:CXX,Clang,IntelLLVM>:-fno-finite-math-only>")
