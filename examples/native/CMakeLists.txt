cmake_minimum_required(VERSION 3.22)
project(matrix LANGUAGES CXX)

find_package(lifetime-check REQUIRED)
add_library(matrix_adapter MODULE matrix_adapter.cpp)
target_compile_features(matrix_adapter PRIVATE cxx_std_17)
target_link_libraries(matrix_adapter PRIVATE lifetime-check::adapter)

enable_testing()
lifetime_check_add_test(NAME lifetime TARGETS matrix_adapter)
