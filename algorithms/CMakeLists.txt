_refrain_library(refrain_algorithms
  src/io/byte_reader.cpp src/io/entry_list.cpp src/io/files.cpp src/io/matrix_market_header.cpp
  src/io/matrix_market_reader.cpp src/io/npy.cpp src/io/plain_numbers.cpp src/io/printable.cpp
  src/io/text_reader.cpp src/io/vector_reader.cpp src/io/writers.cpp
  src/linear/reproducible.cpp src/linear/statements.cpp src/preconditioners/multigrid.cpp
  src/preconditioners/preconditioners.cpp src/solvers/solve.cpp
  src/sparse/batch_layout.cpp src/sparse/csr.cpp src/sparse/layout.cpp src/sparse/poisson.cpp
  src/swarm/checks.cpp src/swarm/swarm.cpp)
target_link_libraries(refrain_algorithms PUBLIC refrain_core)

if(ZLIB_FOUND)
  target_compile_definitions(refrain_algorithms PRIVATE REFRAIN_DETAIL_HAS_ZLIB)
  target_link_libraries(refrain_algorithms PRIVATE ZLIB::ZLIB)
endif()

# clang blames std::stable_sort's callers for a deprecated call inside libstdc++ 12.
target_compile_options(refrain_algorithms PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
