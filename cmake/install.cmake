# Installs the package. The host's layers, CUDA's and MPI's are exported apart, so that a project
# without a toolkit or an MPI can use a package that was built with them.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/refrain")
set(headers "${CMAKE_INSTALL_INCLUDEDIR}")
if(NOT IS_ABSOLUTE "${headers}")
  set(headers "$<INSTALL_PREFIX>/${headers}")
endif()

function(_refrain_install_layers group)
  foreach(layer IN LISTS ARGN)
    set_target_properties(refrain_${layer} PROPERTIES EXPORT_NAME detail_${layer})
    get_target_property(folder refrain_${layer} SOURCE_DIR)
    install(DIRECTORY "${folder}/include/" TYPE INCLUDE)
    # nvcc gets a plain -I: in a system header it would pass over a user's mistakes in kernels.
    target_include_directories(refrain_${layer} INTERFACE
                               "$<INSTALL_INTERFACE:$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${headers}>>")
    target_compile_options(refrain_${layer} INTERFACE
                           "$<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-I${headers}>>")
    install(TARGETS refrain_${layer} EXPORT refrain-${group})
  endforeach()
  install(EXPORT refrain-${group} NAMESPACE refrain:: DESTINATION "${package_folder}")
endfunction()

install(DIRECTORY include/ TYPE INCLUDE)
_refrain_install_layers(host core algorithms openmp checked kokkos_headers)
set(built_with_cuda none)
if(REFRAIN_HAS_CUDA)
  _refrain_install_layers(cuda cuda cuda_graph vendor)
  set(built_with_cuda "${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
endif()
if(REFRAIN_HAS_MPI)
  _refrain_install_layers(mpi ranks)
endif()
if(REFRAIN_BUILD_CLI)
  install(TARGETS refrain_cli)
  if(REFRAIN_HAS_MPI)
    install(TARGETS refrain_cli_mpi)
    set_target_properties(refrain_cli_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endif()

# Not in the build's own folder, where find_package would take them for a package.
set(generated "${PROJECT_BINARY_DIR}/package")
configure_file(cmake/refrain-config.cmake.in "${generated}/refrain-config.cmake" @ONLY)
write_basic_package_version_file("${generated}/refrain-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(DIRECTORY conformance DESTINATION "${package_folder}")
install(FILES cmake/backend.cmake cmake/find_cuda.cmake cmake/find_kokkos.cmake cmake/find_mpi.cmake
              cmake/refrain_compile.cmake cmake/check_kernels.sh cmake/check_kernels.awk
              "${generated}/refrain-config.cmake" "${generated}/refrain-config-version.cmake"
        DESTINATION "${package_folder}")
