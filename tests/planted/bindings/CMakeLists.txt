# The same faults with each binding tool, as the module `bound`.
cmake_minimum_required(VERSION 3.22)
project(bound LANGUAGES C CXX)

set(CMAKE_BUILD_TYPE RelWithDebInfo)
set(CMAKE_CXX_STANDARD 17)
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)

if(TOOL STREQUAL "cython")
  add_custom_command(OUTPUT bound.c DEPENDS bound.pyx VERBATIM
    COMMAND Python::Interpreter -m cython "${CMAKE_CURRENT_SOURCE_DIR}/bound.pyx" -o bound.c)
  Python_add_library(bound MODULE WITH_SOABI bound.c)
else()
  string(REGEX MATCH "nanobind" is_nanobind ${TOOL})
  string(REPLACE "nanobind" "_" separator "${is_nanobind}")
  execute_process(COMMAND "${Python_EXECUTABLE}" -m ${TOOL} --cmake${separator}dir
    OUTPUT_VARIABLE ${TOOL}_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(${TOOL} CONFIG REQUIRED)
  cmake_language(CALL ${TOOL}_add_module bound bound.cpp)
  target_compile_definitions(bound PRIVATE WITH_${TOOL})
endif()
target_compile_definitions(bound PRIVATE FAULT=${FAULT})
