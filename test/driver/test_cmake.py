"""The CMake example builds with esimd-c++ as its compiler, and runs its test under the checks."""

import re

import pytest

from esimd_lower._tools import toolchain
from support.building import ROOT, command, run
from support.images import vector_kernels

pytestmark = pytest.mark.slow


def test_the_cmake_example(tmp_path):
    cmake, compiler = command("cmake"), command("esimd-c++")
    run(cmake, "-S", ROOT / "examples/cmake", "-B", tmp_path, f"-DCMAKE_CXX_COMPILER={compiler}")
    run(cmake, "--build", tmp_path, "--parallel", 2)
    assert "_ZTS5Saxpy" in vector_kernels(tmp_path / "saxpy_test")
    output = run(command("ctest"), "--test-dir", tmp_path, "--verbose").stdout
    assert 'esimd-run "--check"' in output
    assert "1: PASS" in output
    assert "Building" not in run(cmake, "--build", tmp_path).stdout


PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.25)
project(probe C CXX)
find_package(IntelSYCL REQUIRED)
add_executable(suite kernel.cpp size.c)
target_precompile_headers(suite PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<vector$<ANGLE-R>>")
add_executable(plain plain.cpp)
target_link_options(plain PRIVATE -static-libstdc++)
enable_testing()
add_test(roomy suite)
add_test(cramped suite short)
add_test(plain plain)
""",
    "size.c": "int size_for(int class) { return class > 1 ? 12 : 16; }",
    "plain.cpp": "#include <string>\nint main() { return std::string(20, 'x').size() != 20; }",
    "kernel.cpp": """#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
extern "C" int size_for(int);
int main(int count, char **) {
  sycl::queue queue;
  int *data = sycl::malloc_shared<int>(size_for(count), queue);
  queue.single_task([=]() SYCL_ESIMD_KERNEL { sycl::ext::intel::esimd::simd<int, 16>(1).copy_to(data); });
  queue.wait();
}""",
}


def test_a_project_as_for_icpx_whose_guilty_test_fails(tmp_path):
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    settings = f"-DCMAKE_CXX_COMPILER={command('esimd-c++')}", f"-DCMAKE_PREFIX_PATH={toolchain.dpcpp_root()}"
    run(command("cmake"), "-S", tmp_path, "-B", tmp_path / "build", *settings)
    run(command("cmake"), "--build", tmp_path / "build")
    done = run(
        command("esimd-run"), "--check", command("ctest"), "--test-dir", tmp_path / "build", status=None
    )
    results = re.findall(r"Test +#\d: (\w+) \W+(\w+)", done.stdout)
    assert results == [("roomy", "Passed"), ("cramped", "Failed"), ("plain", "Passed")] and done.returncode


def test_another_host_compiler_finds_our_headers(tmp_path):
    (tmp_path / "uses.cpp").write_text("#include <sycl/esimd_check.hpp>\n")
    run(command("esimd-c++"), "-fsycl-host-compiler=g++", "-c", "uses.cpp", cwd=tmp_path)
    assert (tmp_path / "uses.o").exists()
