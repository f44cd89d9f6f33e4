cmake_minimum_required(VERSION 3.22)
project(tensor_extension LANGUAGES CXX)

option(FAULT "Build the extension with its fault" OFF)

find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import nanobind; print(nanobind.cmake_dir())"
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# NOSTRIP keeps the names in a finding's stacks.
nanobind_add_module(tensor_extension NOSTRIP tensor_extension.cpp)
target_compile_definitions(tensor_extension PRIVATE FAULT=$<BOOL:${FAULT}>)
