# refrain_compile(<target> [BACKEND <name>] [SOURCES <file>...])
#
# Compiles a target's .cpp files, or only SOURCES, as the backend needs, and links refrain::refrain.
# BACKEND is REFRAIN_BACKEND unless given; name one for files that launch kernels on a CUDA or Kokkos
# space that is not the default. It is a macro, and must be called outside any function, because
# only there can it enable CUDA in a project that has enabled only CXX.
macro(refrain_compile)
  _refrain_enable_languages()
  _refrain_compile(${ARGV})
endmacro()

macro(_refrain_enable_languages)
  if(REFRAIN_HAS_CUDA AND NOT CMAKE_CUDA_COMPILER_LOADED)
    enable_language(CUDA)
  endif()
endmacro()

function(_refrain_compile target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" BACKEND SOURCES)
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "refrain_compile: expected BACKEND or SOURCES, not ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT given_BACKEND)
    set(given_BACKEND "${REFRAIN_BACKEND}")
  endif()
  _refrain_space_of("${given_BACKEND}" space)
  set(library refrain::refrain)
  set(language host)
  if(space STREQUAL "KokkosSpace")
    set(library refrain::kokkos)
    set(language ${REFRAIN_KOKKOS_LANGUAGE})
  elseif(space MATCHES "^Cuda")
    set(language CUDA)
  endif()
  # Unlike target_link_libraries, this suits a target that uses either of that command's forms.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})

  if(NOT given_SOURCES)
    get_target_property(given_SOURCES ${target} SOURCES)
    get_target_property(folder ${target} SOURCE_DIR)
    list(FILTER given_SOURCES INCLUDE REGEX "\\.(cpp|cc|cxx|cu)$")
    list(TRANSFORM given_SOURCES PREPEND "${folder}/" REGEX "^[^/]")
  endif()

  if(language STREQUAL "host")
    # Capturing `this` works on the host and would fail on a GPU.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      set(strict -Werror=deprecated)
    else()
      set(strict -Werror=deprecated-this-capture)
    endif()
    set_property(SOURCE ${given_SOURCES} TARGET_DIRECTORY ${target} APPEND
                 PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:${strict}>")
    # A compiler would not complain of a macro from an installed header.
    set_property(SOURCE ${given_SOURCES} TARGET_DIRECTORY ${target} APPEND
                 PROPERTY COMPILE_DEFINITIONS "$<$<COMPILE_LANGUAGE:CXX>:REFRAIN_LAMBDA=[=]>")
    return()
  endif()

  set_source_files_properties(${given_SOURCES} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE ${language})
  if(NOT language STREQUAL "CUDA")
    return()
  endif()
  # 20011 to 20015 are nvcc's warnings about a call to the host from device code.
  set_property(SOURCE ${given_SOURCES} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
               -std=c++20 --extended-lambda --expt-relaxed-constexpr
               --Werror=cross-execution-space-call,ext-lambda-captures-this
               --diag-error=20011,20013,20014,20015)
  get_target_property(done ${target} REFRAIN_FLAGS_SHARED)
  if(NOT done)
    set_target_properties(${target} PROPERTIES REFRAIN_FLAGS_SHARED ON)
    get_target_property(architectures ${target} CUDA_ARCHITECTURES)
    if(architectures MATCHES "NOTFOUND$")
      set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
    endif()
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _refrain_share_flags [[${target}]])")
    if(REFRAIN_CHECK_KERNELS)
      cmake_language(EVAL CODE "cmake_language(DEFER CALL _refrain_check_kernels [[${target}]])")
    endif()
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CANCEL_CALL refrain_runtime)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID refrain_runtime CALL _refrain_choose_runtime)
  endif()
endfunction()

function(_refrain_check_kernels target)
  get_property(launcher TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
  set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
               bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_kernels.sh" ${launcher})
endfunction()

# A CUDA runtime knows only the kernels that were linked with it, and a program's copy of Refrain
# stands in for those of the shared libraries that it links. So if one of the project's shared
# libraries holds Refrain, its targets get the shared runtime, unless they have chosen.
function(_refrain_choose_runtime)
  _refrain_targets_below("${CMAKE_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      _refrain_links_refrain(${target} "" needs_shared)
      if(needs_shared)
        break()
      endif()
    endif()
  endforeach()
  if(NOT needs_shared)
    return()
  endif()
  foreach(target IN LISTS targets)
    get_target_property(runtime ${target} CUDA_RUNTIME_LIBRARY)
    if(NOT runtime)
      set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY Shared)
    endif()
  endforeach()
endfunction()

function(_refrain_targets_below folder result)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    _refrain_targets_below("${inner}" more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# `path` has the targets that led here, as static libraries may link one another in a ring.
function(_refrain_links_refrain target path result)
  set(found OFF)
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    if(library MATCHES "^refrain(::|$)")
      set(found ON)
    elseif(NOT found AND TARGET "${library}" AND NOT library IN_LIST path)
      _refrain_links_refrain(${library} "${path};${library}" found)
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Gives nvcc the C++ flags that the files would otherwise have had.
function(_refrain_share_flags target)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}")
  list(FILTER flags EXCLUDE REGEX "^-std=")
  list(TRANSFORM flags REPLACE "," "\\\\$<COMMA>")
  list(TRANSFORM flags PREPEND "-Xcompiler=" REGEX "^-[WfmOg]")
  list(TRANSFORM flags REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CUDA>:\\1>")

  get_target_property(options ${target} COMPILE_OPTIONS)
  if(NOT options)
    set(options "")
  endif()
  list(TRANSFORM options REPLACE "COMPILE_LANGUAGE:CXX>" "COMPILE_LANGUAGE:CXX,CUDA>")
  # nvcc has a -Werror of its own, which takes an argument.
  list(TRANSFORM options REPLACE "(^|:)-Werror" "\\1$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-Werror")
  list(PREPEND options ${flags})
  # The line markers that nvcc generates are not pedantically valid.
  list(TRANSFORM options REPLACE "(-Xcompiler=)?(-W?pedantic(-errors)?)"
                 "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:\\2>")
  set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()
