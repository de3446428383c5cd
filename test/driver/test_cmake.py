"""The CMake example builds with esimd-c++ as its compiler, and runs its test under the checks."""

import pytest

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
