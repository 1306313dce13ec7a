_refrain_library(refrain_algorithms
  src/byte_reader.cpp src/entry_list.cpp src/host_matrix.cpp src/input_file.cpp
  src/matrix_market_header.cpp src/matrix_market_reader.cpp src/matrix_market_writer.cpp src/npy.cpp
  src/output_file.cpp src/plain_numbers.cpp src/poisson.cpp src/printable.cpp
  src/preconditioners.cpp src/solve.cpp src/sparse_layout.cpp src/swarm.cpp src/swarm_checks.cpp
  src/table_row.cpp src/text_reader.cpp src/triplet.cpp src/vector_reader.cpp src/vector_writer.cpp)
target_link_libraries(refrain_algorithms PUBLIC refrain_core)

if(ZLIB_FOUND)
  target_compile_definitions(refrain_algorithms PRIVATE REFRAIN_DETAIL_HAS_ZLIB)
  target_link_libraries(refrain_algorithms PRIVATE ZLIB::ZLIB)
endif()

# clang blames std::stable_sort's callers for a deprecated call inside libstdc++ 12.
target_compile_options(refrain_algorithms PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
