# Each dependency comes from the system if it is there; else from conda-forge if micromamba, mamba or
# conda is on PATH; and from its repository otherwise.

include(CheckCXXSourceCompiles)
include(FetchContent)

find_program(conda_program NAMES micromamba mamba conda)

# Installs a package into the build folder, and sets `prefix`; to nothing if that fails.
function(lifetime_check_from_conda name package prefix)
  set(folder "${PROJECT_BINARY_DIR}/_deps/conda-${name}")
  if(conda_program AND NOT EXISTS "${folder}/include")
    message(STATUS "No usable ${name} is installed; taking ${package} from conda-forge")
    execute_process(OUTPUT_QUIET ERROR_QUIET COMMAND "${conda_program}" create --yes
      --prefix "${folder}" --override-channels --channel conda-forge "${package}")
  endif()
  if(NOT EXISTS "${folder}/include")
    set(folder "")
  endif()
  set(${prefix} "${folder}" PARENT_SCOPE)
endfunction()

# Finds a library that is used through its headers alone, as the target lifetime_check::NAME.
# Its CMake package is not asked: dlpack 1.3's calls itself 0.6, and others would link a shared
# library. `test` is a preprocessor condition that says whether the release is new enough.
function(lifetime_check_find_headers name header test package repository tag)
  find_path(${name}_INCLUDE_DIR ${header})
  set(folder "${${name}_INCLUDE_DIR}")
  if(folder)
    set(CMAKE_REQUIRED_INCLUDES "${folder}")
    set(CMAKE_REQUIRED_QUIET ON)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    string(MAKE_C_IDENTIFIER "${name}_in_${folder}_is_usable" usable)
    check_cxx_source_compiles("#include <${header}>\n#if !(${test})\n#error\n#endif" ${usable})
  endif()
  if(NOT folder OR NOT ${usable})
    lifetime_check_from_conda(${name} ${package} folder)
    list(TRANSFORM folder APPEND /include)
  endif()
  if(NOT folder)
    message(STATUS "No usable ${name} is installed; fetching ${tag}")
    # A folder without a CMakeLists.txt, so that the library is fetched and not built.
    FetchContent_Declare(${name}
      GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(${name})
    set(folder "${${name}_SOURCE_DIR}/include")
  endif()
  add_library(lifetime_check::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(lifetime_check::${name} INTERFACE "${folder}")
endfunction()

lifetime_check_find_headers(dlpack dlpack/dlpack.h
  "DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 3"
  dlpack=1.3 https://github.com/dmlc/dlpack v1.3)
lifetime_check_find_headers(fmt fmt/core.h
  "FMT_VERSION >= 80000"
  fmt=12 https://github.com/fmtlib/fmt 11.2.0)
lifetime_check_find_headers(json nlohmann/json.hpp
  "NLOHMANN_JSON_VERSION_MINOR >= 10"
  nlohmann_json=3 https://github.com/nlohmann/json v3.12.0)
lifetime_check_find_headers(tomlplusplus toml++/toml.h
  "TOML_LIB_MAJOR == 3"
  tomlplusplus=3 https://github.com/marzer/tomlplusplus v3.4.0)
lifetime_check_find_headers(cli11 CLI/Version.hpp
  "CLI11_VERSION_MAJOR == 2"
  cli11=2 https://github.com/CLIUtils/CLI11 v2.5.0)
target_compile_definitions(lifetime_check::fmt INTERFACE FMT_HEADER_ONLY)

find_package(Threads REQUIRED)

# Without its headers, all but `--under valgrind` works.
find_path(valgrind_INCLUDE_DIR valgrind/memcheck.h)
add_library(lifetime_check::valgrind INTERFACE IMPORTED GLOBAL)
if(valgrind_INCLUDE_DIR)
  set(CMAKE_REQUIRED_INCLUDES "${valgrind_INCLUDE_DIR}")
  check_cxx_source_compiles("#include <valgrind/memcheck.h>\nint main() {}" valgrind_is_usable)
  unset(CMAKE_REQUIRED_INCLUDES)
endif()
if(valgrind_is_usable)
  target_include_directories(lifetime_check::valgrind INTERFACE "${valgrind_INCLUDE_DIR}")
endif()
target_compile_definitions(lifetime_check::valgrind INTERFACE
  LIFETIME_CHECK_HAS_VALGRIND=$<BOOL:${valgrind_is_usable}>)

# Without libdw, a stack shows libraries and offsets in place of functions and lines.
find_path(libdw_INCLUDE_DIR elfutils/libdwfl.h)
find_library(libdw_LIBRARY dw)
if(NOT libdw_INCLUDE_DIR OR NOT libdw_LIBRARY)
  lifetime_check_from_conda(libdw elfutils libdw_prefix)
  find_path(libdw_INCLUDE_DIR elfutils/libdwfl.h HINTS "${libdw_prefix}/include")
  find_library(libdw_LIBRARY dw HINTS "${libdw_prefix}/lib")
endif()
if(NOT libdw_INCLUDE_DIR OR NOT libdw_LIBRARY)
  message(WARNING "No libdw was found, so stacks will name no functions; install libdw-dev")
endif()

if(LIFETIME_CHECK_BENCH)
  find_package(benchmark 1.7 QUIET)
  if(NOT benchmark_FOUND)
    lifetime_check_from_conda(benchmark benchmark=1.9 benchmark_ROOT)
    find_package(benchmark 1.7 QUIET)
  endif()
  if(NOT benchmark_FOUND)
    set(BENCHMARK_ENABLE_TESTING OFF)
    set(BENCHMARK_ENABLE_INSTALL OFF)
    FetchContent_Declare(benchmark
      GIT_REPOSITORY https://github.com/google/benchmark GIT_TAG v1.9.4 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(benchmark)
  endif()
endif()

if(LIFETIME_CHECK_TESTS)
  find_package(GTest QUIET)
  if(NOT GTest_FOUND)
    set(INSTALL_GTEST OFF)
    FetchContent_Declare(googletest
      GIT_REPOSITORY https://github.com/google/googletest GIT_TAG v1.17.0 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(googletest)
  endif()
endif()
