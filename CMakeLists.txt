cmake_minimum_required(VERSION 3.22)
project(lifetime-check VERSION 0.1.0 LANGUAGES CXX)

option(LIFETIME_CHECK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LIFETIME_CHECK_WERROR "Treat compiler warnings as errors" OFF)
option(LIFETIME_CHECK_BENCH "Build `lifetime-check bench`, which needs Google Benchmark" ON)
set(LIFETIME_CHECK_SANITIZE "" CACHE STRING "What clang's -fsanitize gets; see ci/sanitizers")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# In a unity build each library is one file, so the templates of its headers are compiled once.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(harness)
add_subdirectory(python)
add_subdirectory(scenarios)
add_subdirectory(reports)
add_subdirectory(tools)

# These are compiled in.
lifetime_check_ship_licences("${CMAKE_CXX_COMPILER}" libstdcxx libgcc)
foreach(library IN ITEMS cli11 dlpack fmt json tomlplusplus)
  get_target_property(headers lifetime_check::${library} INTERFACE_INCLUDE_DIRECTORIES)
  string(REPLACE json nlohmann_json package ${library})
  lifetime_check_ship_licences("${headers}" ${package})
endforeach()

lifetime_check_ship_files(lifetime_check_package "${PROJECT_SOURCE_DIR}/cmake" lib/cmake/lifetime-check
  lifetime-check-config.cmake)

if(LIFETIME_CHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "lifetime-check-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
include(CPack)
