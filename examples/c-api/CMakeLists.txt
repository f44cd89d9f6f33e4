cmake_minimum_required(VERSION 3.22)
project(vectors LANGUAGES C)

option(FAULT "Build the extension with its fault" OFF)

find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

Python_add_library(vectors MODULE WITH_SOABI vectors.c)
target_link_libraries(vectors PRIVATE Python::NumPy)
target_compile_definitions(vectors PRIVATE FAULT=$<BOOL:${FAULT}>)
