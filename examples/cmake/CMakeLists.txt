# An ESIMD library and its test, which runs on any CPU with its memory accesses checked:
#
#   cmake -S examples/cmake -B build -DCMAKE_CXX_COMPILER=esimd-c++
#   cmake --build build
#   ctest --test-dir build --output-on-failure

cmake_minimum_required(VERSION 3.20)

# Debug info lets a finding name its source line.
set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Debug, Release or RelWithDebInfo")
project(saxpy LANGUAGES CXX)

add_library(saxpy saxpy.cpp)
target_compile_features(saxpy PUBLIC cxx_std_17)

add_executable(saxpy_test saxpy_test.cpp)
target_link_libraries(saxpy_test PRIVATE saxpy)

get_filename_component(compiler_folder "${CMAKE_CXX_COMPILER}" DIRECTORY)
find_program(ESIMD_RUN esimd-run HINTS "${compiler_folder}" REQUIRED)

enable_testing()
add_test(NAME saxpy COMMAND "${ESIMD_RUN}" --check $<TARGET_FILE:saxpy_test>)
