"""The same kernel from each release of DPC++."""

import warnings
from pathlib import Path

import numpy as np
import pytest

from esimd_lower import LoweringWarning, lower
from lowering import on_cpu
from lowering.snippets import descriptors, kernel, mangle
from support.backend import compile_spirv, interface
from support.building import device_ir

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parent / "front_ends"
SAMPLES = ["2020.ll", "2022.0.bc", "2022.2.bc", "2024.2.bc", "2025.1.bc", "2025.2.bc", "sample.cpp"]


@pytest.fixture(scope="module", params=SAMPLES)
def lowered(request):
    path = FOLDER / request.param
    with warnings.catch_warnings(action="error", category=LoweringWarning):
        return lower(
            device_ir(path, "-fno-sycl-esimd-force-stateless-mem") if path.suffix == ".cpp" else path
        )


@pytest.mark.parametrize("device", ["tgllp", "pvc"])
def test_builds_with_the_right_bindings(lowered, device):
    assert descriptors(lowered) == [[(2, "buffer_t"), (0, "svmptr_t"), (0, "svmptr_t")]]
    assert lowered.kernels[0].slm_bytes == 256
    built = interface(compile_spirv(lowered.spirv(), device)["_ZTS6Sample"])
    modes = {index: mode for kind, index, mode, _ in built["arguments"] if kind == "arg_bypointer"}
    assert modes == {"0": "stateful", "1": "stateless", "2": "stateless"}
    assert (built["slm_size"], built["barrier_count"]) == (1024, 1)  # the back end rounds up to 1 KiB


def test_computes_the_right_answer(lowered):
    rng = np.random.default_rng(7)
    data, table = rng.integers(-999, 999, (8, 16), np.int32), rng.integers(-999, 999, 32, np.int32)
    result, _, counts = on_cpu.launch(
        on_cpu.load(lowered), "_ZTS6Sample", 8, 4, data, table, np.zeros(16, np.uint32)
    )
    rows = data.copy()
    rows[:, 1::2] += data[:, ::-1][:, 4:12]
    shared = np.where(rows < 0, table[16:], rows) + table[15::-1]
    ids = np.arange(8)
    np.testing.assert_array_equal(result, shared[ids ^ 3] * 3 + shared[ids ^ 1])
    np.testing.assert_array_equal(counts, np.arange(16) * 4 * 8)


def test_the_small_floats_of_2026():
    with warnings.catch_warnings(action="error", category=LoweringWarning):
        module = lower(FOLDER / "2026.2.bc", device="cri")
    assert "bdpas" in compile_spirv(module.spirv(), "cri")["__sycl_kernel_k"].assembly
    (result,) = on_cpu.launch(on_cpu.load(module), "__sycl_kernel_k", 2, 1, np.zeros((2, 16, 16), np.float32))
    assert result[1, :7, :4].tolist() == [  # of 1.3, 1.67, 2.04 and 2.41
        [1.25, 1.75, 2, 2.5],
        [1.25, 1.625, 2, 2.5],
        [1.5, 1.75, 2.5, 2.5],
        [1.25, 1.5, 2, 2],
        [0x33, 0x44, 0x55, 0x66],
        [3, 4, 5, 6],
        [1 + 32 + 32 * 8] * 4,
    ]


@pytest.mark.parametrize(("name", "operation"), [("addc", np.add), ("subb", np.subtract)])
def test_the_carry_of_2024(name, operation):
    symbol, lanes = mangle(name, "j", 4), "<4 x i32>"
    body = f"""%a = load {lanes}, ptr addrspace(1) %p
        %second = getelementptr {lanes}, ptr addrspace(1) %p, i64 1
        %b = load {lanes}, ptr addrspace(1) %second
        call void @{symbol}(ptr addrspace(1) %p, {lanes} %a, {lanes} %b)"""
    source = kernel(
        "ptr addrspace(1) %p", body, rest=f"declare void @{symbol}(ptr addrspace(1), {lanes}, {lanes})"
    )
    operands = np.array([[1, 2**32 - 1, 5, 0], [2, 1, 5, 2**32 - 1]], np.uint32)
    (result,) = on_cpu.launch(on_cpu.load(lower(source)), "_ZTS4Blur", 1, 1, operands)
    exact = operation(*operands.astype(np.int64))
    np.testing.assert_array_equal(result, [exact != exact % 2**32, exact % 2**32])


@pytest.mark.parametrize(
    "ident", ["Intel(R) oneAPI DPC++/C++ Compiler 2027.0.0 (2027.0.0.20270301)", "clang version 23.0.0"]
)
def test_a_newer_release_is_tried_with_a_warning(ident):
    with pytest.warns(LoweringWarning, match=r"newer than the tested DPC\+\+ 2026.2"):
        assert lower(kernel(rest=f'!llvm.ident = !{{!0}}\n!0 = !{{!"{ident}"}}')).kernels
