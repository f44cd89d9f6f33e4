cmake_minimum_required(VERSION 3.22)
project(libtorch_adapters LANGUAGES CXX)

find_package(lifetime-check REQUIRED)

# Not find_package(Torch), which also wants all that libtorch was built with.
set(LIBTORCH "" CACHE PATH "The folder that has libtorch's include and lib")
if(NOT EXISTS "${LIBTORCH}/lib/libtorch_cpu.so" OR NOT EXISTS "${LIBTORCH}/include/ATen")
  message(FATAL_ERROR "LIBTORCH is '${LIBTORCH}'; set it to the folder that has "
                      "lib/libtorch_cpu.so and include/ATen")
endif()

add_library(common OBJECT no_backtraces.cpp)
set_target_properties(common PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(common PUBLIC cxx_std_20)
target_include_directories(common SYSTEM PUBLIC
  "${LIBTORCH}/include" "${LIBTORCH}/include/torch/csrc/api/include")
target_link_libraries(common PUBLIC lifetime-check::adapter
  "${LIBTORCH}/lib/libtorch_cpu.so" "${LIBTORCH}/lib/libc10.so")

function(add_adapter name)
  add_library(${name} MODULE ${name}.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE common)
endfunction()

add_adapter(aten_adapter)

set(shim "${LIBTORCH}/include/torch/csrc/stable/c/shim.h")
if(EXISTS "${shim}")
  file(STRINGS "${shim}" from_blob REGEX torch_from_blob)
endif()
if(from_blob)
  add_adapter(stable_adapter)
else()
  message(STATUS "No stable_adapter: torch::stable::from_blob takes a deleter from libtorch 2.11 on")
endif()
