cmake_minimum_required(VERSION 3.22)
project(images LANGUAGES CXX)

option(FAULT "Build the extension with its fault" OFF)

find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(images NO_EXTRAS images.cpp)
target_compile_definitions(images PRIVATE FAULT=$<BOOL:${FAULT}>)
