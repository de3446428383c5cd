"""Kernels launched from Python on the OpenCL CPU device, against NumPy."""

import ctypes
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import esimd_runtime
from esimd_lower._driver import device_only
from esimd_lower._driver.command_key import command_key
from esimd_lower._ir import types
from esimd_runtime import Accessor, ArgumentError, KernelError, Local, LoweringError, NdRange
from support.building import ROOT, command, run
from support.images import listing_of

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).parent / "Inputs/kernels.cpp"
SLIM = ["-isystem", str(ROOT / "include"), "-I", str(ROOT / "test/CodeGenSYCL/Inputs")]
AFFINE = np.array((2, 3), "f4,i4")


@pytest.fixture(scope="module")
def program():
    return esimd_runtime.build(SOURCE, device="cpu")


def numbers(*shape):
    return np.random.default_rng(shape).integers(100, size=shape).astype(np.float32)


def compiled_signature(kernel):
    """What the SPIR-V takes: an address space for memory, else a size in bytes."""
    listing = listing_of(kernel._image.spirv)
    spaces = {"ptr addrspace(1)": "global", "ptr addrspace(3)": "local"}
    return [
        spaces.get(parameter.type) or types.store_size(parameter.byval or parameter.type, listing.types)
        for parameter in listing.functions[kernel.info.name].parameters
    ]


def test_the_binder_matches_every_compiled_signature(program):
    for kernel in program.values():
        live = [argument for argument in kernel.arguments if argument.index is not None]
        expected = [argument.size or ("local" if argument.kind == "local" else "global") for argument in live]
        assert compiled_signature(kernel) == expected, kernel.name
        assert [argument.index for argument in live] == list(range(len(live)))


def test_an_accessor_is_one_argument_or_four(program):
    ranged = ["buffer", "access_range", "memory_range", "offset"]
    rest = ["data", "data", "pointer"]
    assert [argument.kind for argument in program["Ordinary"].arguments] == [*ranged, *ranged, *rest]
    assert [argument.kind for argument in program["Vector"].arguments] == ["buffer", "buffer", *rest]
    assert [argument.index for argument in program["Vector"].arguments] == [0, 1, 2, None, 3]


def test_an_ordinary_kernel_has_atomics_although_its_source_has_esimd_code(program):
    total = np.zeros(1, np.int32)
    program["Count"].launch(100, total)
    assert total[0] == 100


def test_an_ordinary_kernel(program):
    values, out, bias = numbers(5, 7), np.zeros((5, 7), np.float32), numbers(7)
    program["Ordinary"].launch((5, 7), values, out, AFFINE, 0, bias)
    np.testing.assert_array_equal(out, values * 2 + 3 + bias)


def test_an_ordinary_kernel_honours_range_and_offset(program):
    values, out, bias = numbers(6, 9), numbers(4, 5), numbers(3)
    expected = out.copy()
    expected[1:3, 2:5] = values[3:5, 4:7] * 2 + 3 + bias
    parts = Accessor(values, range=(2, 3), offset=(3, 4)), Accessor(out, offset=(1, 2))
    program["Ordinary"].launch((2, 3), *parts, AFFINE, 0, bias)
    np.testing.assert_array_equal(out, expected)


def test_an_esimd_kernel_with_values_by_name(program):
    values, out, bias = numbers(64), np.zeros(64, np.float32), numbers(16)
    program["Vector"].launch(
        4, Accessor(values, range=64, offset=0), bias=bias, unused=0, affine=AFFINE, out=out
    )
    np.testing.assert_array_equal(out, values * 2 + 3 + np.tile(bias, 4))


def test_one_array_as_input_and_output(program):
    values, bias = numbers(32), np.zeros(16, np.float32)
    expected = values * 2 + 3
    program["Vector"].launch(2, values, values, AFFINE, 0, bias)
    np.testing.assert_array_equal(values, expected)


def test_local_memory_of_an_ordinary_kernel(program):
    data = np.arange(24, dtype=np.int32)
    program["Reverse"].launch(NdRange(24, 8), data, Local(8))
    np.testing.assert_array_equal(data.reshape(3, 8), np.arange(24).reshape(3, 8)[:, ::-1])


def test_local_memory_of_an_esimd_kernel(program):
    data = np.arange(32, dtype=np.int32)
    program["SwapVectors"].launch(NdRange(4, 2), data, Local(16))
    np.testing.assert_array_equal(data.reshape(2, 2, 8), np.arange(32).reshape(2, 2, 8)[:, ::-1])


def scalars(**changed):
    brain = (np.float32([0, 1.5]).view(np.uint32) >> 16).astype(np.uint16)
    values = {"out": np.zeros(9), "tiny": -128, "huge": 2**63, "flag": True, "sign": -1, "small": 0.25}
    values |= {"triple": (ctypes.c_int * 3)(4, 5, 6), "quads": np.arange(8, dtype=np.float32).reshape(2, 4)}
    return values | {"brain": brain, "single": np.array(41, np.int32)} | changed


def test_every_kind_of_plain_data(program):
    values = scalars()
    program["Scalars"].launch(1, **values)
    assert values["out"].tolist() == [-128, 2**63, 1, -1, 0.25, 6, 6, 1.5, 7]
    assert values["single"] == 42


def test_a_free_function_kernel(program):
    out = np.zeros(8, np.int32)
    program["count_up"].launch(1, out=out, start=np.int64(5))
    assert out.tolist() == list(range(5, 13))


def test_kernels_are_found_by_any_unique_name(program):
    out = np.zeros(1, np.int32)
    program["second::Twin"].launch(1, out)
    assert out == 2
    assert program["_ZTS6Vector"] is program["Vector"]
    with pytest.raises(
        KeyError, match="several kernels are called Twin; there are: first::Twin; second::Twin"
    ):
        program["Twin"]
    with pytest.raises(KeyError, match=r"no kernel is called Vec; there are: .*Vector"):
        program["Vec"]


def test_an_empty_launch_runs_nothing(program):
    out = np.zeros(1, np.int32)
    program["first::Twin"].launch(0, out)
    assert out == 0


def test_a_write_to_a_read_only_array_is_an_error(program):
    with pytest.raises(LoweringError, match="read-only"):
        program["first::Twin"].launch(1, np.frombuffer(bytes(4), np.int32))


def test_a_write_through_a_const_pointer_arrives(program):
    out, memory = np.zeros(8, np.int32), np.zeros(12, np.int32)
    program["not_so_const"].launch(1, np.frombuffer(bytes(32), np.int32), out)
    program["not_so_const"].launch(1, out, out)
    program["Casting"].launch(1, out)
    assert out.tolist() == [3, *[2] * 7]
    with pytest.raises(ArgumentError, match="overlap in part"):
        program["not_so_const"].launch(1, memory[:8], memory[4:])
    assert not memory.any()


class Exported:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_a_read_only_export_can_be_read_and_not_written(program):
    fixed, out = np.frombuffer(bytes(32), np.int32), np.zeros(8, np.int32)
    before_version_1 = Exported(out)
    before_version_1.__dlpack__ = lambda: out.__dlpack__()
    program["not_so_const"].launch(1, Exported(fixed), before_version_1)
    assert out.all()
    with pytest.raises(LoweringError, match="read-only"):
        program["not_so_const"].launch(1, out, Exported(fixed))
    assert not fixed.any()


SHARED = numbers(48)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"in": Accessor(numbers(32), offset=16)}, "'in': an ESIMD kernel .* would start at element 0"),
        ({"in": Accessor(numbers(32), range=16)}, "'in': an ESIMD kernel is not told"),
        ({"in": np.zeros(32)}, r"'in': its elements are float \(float32\), but the array's are float64"),
        ({"bias": np.zeros(16, np.int32)}, "'bias': its elements are float"),
        ({"bias": np.zeros(16, ">f4")}, "'bias': its elements are float"),
        ({"in": numbers(2, 16)}, r"1-dimensional accessor of float, but the array has shape \(2, 16\)"),
        ({"in": numbers(64)[::2]}, "not contiguous"),
        ({"in": [1.0] * 32}, "takes a NumPy array, or one that speaks DLPack, not a value of type list"),
        ({"bias": Local(16)}, "takes a NumPy array"),
        ({"affine": bytes(12)}, "takes 8 bytes of plain data, not 12 bytes"),
        ({"affine": np.float64(2)}, "Affine holds float32 and int32, but the array's elements are float64"),
        ({"affine": 2.0}, "takes 8 bytes of plain data"),
        ({"unused": 0.5}, r"takes int \(int32\), not a value of type float"),
        ({"unused": 2**31}, "2147483648 does not fit int"),
        ({"extra": 1}, r"it takes 5 values \(in, out, affine, unused, bias\); 'extra' is not one"),
        ({"in": SHARED[:32], "out": SHARED[16:]}, "overlap in part"),
    ],
)
def test_a_wrong_value_is_refused_before_anything_runs(program, changed, message):
    out = np.zeros(32, np.float32)
    values = {"in": numbers(32), "out": out, "affine": AFFINE, "unused": 0, "bias": numbers(16)}
    with pytest.raises(ArgumentError, match=f"in kernel 'Vector': .*{message}"):
        program["Vector"].launch(2, **values | changed)
    assert not out.any()


INTS = np.zeros(8, np.int32)


@pytest.mark.parametrize(
    ("kernel", "size", "values", "message"),
    [
        ("Reverse", 8, [INTS], r"takes 2 values \(data, staging\), but 1 were given"),
        ("Reverse", 8, [INTS, Local(8), 1], "but 3 were given"),
        ("Reverse", 8, [INTS, INTS], r"takes Local\(shape\)"),
        ("Reverse", 8, [INTS, Local((2, 4))], "has 1 dimensions"),
        ("Reverse", 8, [Accessor(INTS, range=4, offset=5), Local(8)], "leaves the array's shape"),
        ("Reverse", 8, [Accessor(INTS, offset=9), Local(8)], "leaves the array's shape"),
        ("Reverse", 8, [Accessor(INTS, offset=(0, 0)), Local(8)], "must have 1 dimensions"),
        ("Reverse", NdRange(8, 3), [INTS, Local(8)], "does not divide"),
        ("Reverse", -1, [INTS, Local(8)], "must be a size"),
        ("Reverse", (1, 1, 1, 1), [INTS, Local(8)], "1 to 3 dimensions"),
        ("Ordinary", 8, [], r"its index has 2 dimensions, but the launch's size is \(8,\)"),
        ("Scalars", 1, scalars(small=1e9).values(), "does not fit half"),
        ("Scalars", 1, scalars(quads=numbers(2, 3)).values(), "accessor of vec<float, 4>"),
        ("Scalars", 1, scalars(quads=np.zeros((2, 2))).values(), "vec<float, 4> holds float32, but"),
        ("Scalars", 1, scalars(quads=np.zeros((2, 4), "i4")).values(), "elements are int32"),
        ("Printer", 1, [None], "is a SYCL stream"),
    ],
)
def test_a_wrong_launch_is_refused(program, kernel, size, values, message):
    with pytest.raises(ArgumentError, match=message):
        program[kernel].launch(size, *values)


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def test_a_finding_is_raised_with_its_line():
    vector = esimd_runtime.build(SOURCE, check=True)["Vector"]
    vector.launch(2, numbers(32), numbers(32), AFFINE, 0, numbers(16))
    with pytest.raises(KernelError, match=rf"kernels\.cpp:{line_of('values.copy_to(out')}\b"):
        vector.launch(2, numbers(32), numbers(24), AFFINE, 0, numbers(16))


def test_races_are_found_on_request():
    esimd_runtime.build(SOURCE, check=True)["Racy"].launch(4, np.zeros(8, np.int32))
    with pytest.raises(KernelError, match="race"):
        esimd_runtime.build(SOURCE, check="races")["Racy"].launch(4, np.zeros(8, np.int32))


SCALE = """
#include "blocks.hpp"
#include "factor.hpp"
void f(sycl::handler &h, sycl::accessor<float> data) {
  h.parallel_for<class Scale>(sycl::range<1>{1}, [=](const sycl::id<1> &) SYCL_ESIMD_KERNEL {
    store(data, 0, load(data, 0) * factor);
  });
}
"""


def test_a_changed_header_is_compiled_again_in_surface_mode(tmp_path):
    source = tmp_path / "Zoë's scale.cpp"
    source.write_text(SCALE)
    for factor in (2, 3):
        (tmp_path / "factor.hpp").write_text(f"constexpr float factor = {factor};")
        data = np.ones(8, np.float32)
        flags = [*SLIM, "-fno-sycl-esimd-force-stateless-mem"]
        esimd_runtime.build(source, flags, device="cpu")["Scale"].launch(1, data)
        assert data.tolist() == [factor] * 8


CALLER = """
#include "blocks.hpp"
__attribute__((sycl_device)) float factor();
void f(sycl::handler &h, float *data) { h.single_task<class Call>([=] { *data = factor(); }); }
"""


def test_a_rebuilt_object_is_linked_again(tmp_path):
    (tmp_path / "caller.cpp").write_text(CALLER)
    (tmp_path / "factor.cpp").write_text("__attribute__((sycl_device)) float factor() { return FACTOR; }")
    for factor in (2, 3):
        run(command("esimd-c++"), "-c", f"-DFACTOR={factor}", "factor.cpp", cwd=tmp_path)
        program = esimd_runtime.build(tmp_path / "caller.cpp", [*SLIM, tmp_path / "factor.o"], device="cpu")
        program["Call"].launch(1, data := np.zeros(1, np.float32))
        assert data == factor


def test_the_key_of_a_command_follows_all_that_it_reads(tmp_path, monkeypatch):
    def key(*flags):
        return command_key(["-fsycl-link", "it.cpp", *flags], tmp_path)

    (tmp_path / "it.cpp").write_text("")
    (tmp_path / "flags").write_text("--esimd-device=pvc")
    (tmp_path / "thin.a").write_text("!<thin>\n")
    keys = [key(), key("--esimd-device=dg2"), key("@flags"), key("--esimd-no-widen-messages")]
    assert key() == keys[0] and key("--esimd-kernels=saved") is None and key("thin.a") is None
    monkeypatch.setenv("CCC_OVERRIDE_OPTIONS", "+-ffp-contract=off")
    assert len({*keys, key()} - {None}) == 5


def test_a_source_that_is_edited_while_it_compiles_spoils_no_later_build(tmp_path, monkeypatch):
    def build_with(factor):
        (tmp_path / "factor.hpp").write_text(f"constexpr float factor = {factor};")
        return esimd_runtime.build(tmp_path / "scale.cpp", SLIM, device="cpu")["Scale"]

    def compile_late(arguments, real=device_only._compile):
        (tmp_path / "factor.hpp").write_text("constexpr float factor = 3;")
        return real(arguments)

    (tmp_path / "scale.cpp").write_text(SCALE)
    with monkeypatch.context() as patch:
        patch.setattr(device_only, "_compile", compile_late)
        build_with(2)
    build_with(2).launch(1, data := np.ones(8, np.float32))
    assert data.tolist() == [2] * 8


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_lambda_declares_its_names_and_dimensions(tmp_path, level):
    (tmp_path / "scale.cpp").write_text(SCALE)
    (tmp_path / "factor.hpp").write_text("constexpr float factor = 2;")
    kernel, data = (
        esimd_runtime.build(tmp_path / "scale.cpp", [*SLIM, level])["Scale"],
        np.ones(8, np.float32),
    )
    with pytest.raises(ArgumentError, match="its index has 1 dimensions"):
        kernel.launch((1, 1), data=data)
    kernel.launch(1, data=data)
    assert data.tolist() == [2] * 8


def test_a_compile_error_is_quoted(tmp_path):
    (tmp_path / "bad.cpp").write_text("int f() { return missing; }")
    with pytest.raises(LoweringError, match=r"bad\.cpp:1:18: error: use of undeclared identifier"):
        esimd_runtime.build(tmp_path / "bad.cpp")


def test_the_pytest_example_passes(tmp_path):
    example = shutil.copytree(ROOT / "examples/pytest_kernel", tmp_path / "example")
    assert "1 passed" in run(sys.executable, "-m", "pytest", cwd=example).stdout


def test_kernels_of_one_name_are_kept_apart():
    program = esimd_runtime.build(SOURCE.with_name("namesakes.cpp"), device="cpu")
    first, second = program
    assert program[first].name == program[second].name
    for symbol, expected in ((first, 1), (second, 2)):
        out = np.zeros(1, np.int32)
        program[symbol].launch(1, out)
        assert out[0] == expected
    for name in ("Twin", program[first].name):
        with pytest.raises(KeyError, match=f"several kernels .* {first}; {second}"):
            program[name]
