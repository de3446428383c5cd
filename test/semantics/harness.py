"""Runs single GenX intrinsics on the CPU and compares them with a model.

A `Case` draws operands from a seeded generator and says what must come out. The cases of a test module
become the kernels of one program.
"""

import mmap
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._ir import types

ROUNDS = 12
GUARD, ARENA = 4096, 16384
WINDOW = 1022
"""The size of the surface and of SLM. It ends in the middle of a dword."""
SURFACE, SLM = "i32 %surface", "i32 254"
_SURFACE_TYPE = 'target("spirv.BufferSurfaceINTEL", 2)'
_CONVERT = "@llvm.genx.address.convert.p1.t_spirv.BufferSurfaceINTEL_2"
_OPERAND_SLOT = 4096
_LAYOUT = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"


class Memory:
    """The model of one address space: "surface", "slm", or "address", which has no bounds."""

    def __init__(self, space, contents, address):
        self.space = space
        self.contents = contents
        self.origin = address + GUARD if space == "address" else 0
        self.operand = {"surface": SURFACE, "slm": SLM, "address": "i32 0"}[space]

    def holds(self, offset, size):
        return self.space == "address" or 0 <= offset <= WINDOW - size

    def read(self, offset, size):
        """An unsigned integer. Bytes out of range are zero."""
        places = range(int(offset), int(offset) + size)
        return int.from_bytes(
            bytes(self.contents[GUARD + at] if self.holds(at, 1) else 0 for at in places), "little"
        )

    def write(self, offset, size, number):
        for at, byte in enumerate((int(number) % 256**size).to_bytes(size, "little"), int(offset)):
            if self.holds(at, 1):
                self.contents[GUARD + at] = byte

    def locate(self, offsets):
        """The operand that names these offsets."""
        return (np.asarray(offsets, np.int64) + self.origin).astype("u8" if self.space == "address" else "u4")


@dataclass(frozen=True)
class Pointers:
    """An operand that is a vector of pointers."""

    addresses: np.ndarray
    address_space: int


@dataclass(frozen=True)
class Case:
    stem: str
    detail: str
    trial: Callable
    """`(rng, memory)` gives the operands and the result, and leaves in `memory` what must be there after.

    An operand is a NumPy scalar or vector, or the text of a constant. Masked lanes of a result are undefined.
    """
    space: str = "surface"
    setup: Callable | None = None
    """`(rng, memory)` changes the memory that the kernel starts with."""
    ulps: float = 0
    by_bits: bool = True
    """Otherwise floats compare as numbers, and any NaN matches any other."""

    def __str__(self):
        return f"{self.stem}-{self.detail}"


def _type_of(value):
    value = np.asarray(value)
    kind, bits = value.dtype.kind, 8 * value.dtype.itemsize
    lane = {16: "half", 32: "float", 64: "double"}[bits] if kind == "f" else f"i{1 if kind == 'b' else bits}"
    return types.vector(len(value), lane) if value.ndim else lane


def _bytes_of(operand):
    return np.asarray(operand.addresses if isinstance(operand, Pointers) else operand).tobytes()


def _callee(stem, result, argument_types):
    if stem.startswith("llvm.masked."):
        return ".".join([stem, *(types.suffix(t) for t in (result, *argument_types) if t != "void")][:3])
    if stem.startswith("llvm."):
        return f"{stem}.{types.suffix(result)}"
    suffixes = [types.suffix(type_) for type_ in (result, *argument_types) if type_ != "void"]
    if stem.startswith("__spirv_"):
        return f"_Z{len(stem)}{stem}{''.join(suffixes)}"
    return ".".join([f"llvm.genx.{stem}", *suffixes])


def _load(index, operand):
    """The lines that fetch an operand, and the operand's text."""
    if isinstance(operand, str):
        return [], operand
    type_ = _type_of(operand.addresses if isinstance(operand, Pointers) else operand)
    stored = types.with_element(type_, "i8") if types.element(type_) == "i1" else type_
    cast = "bitcast" if stored == type_ else "trunc"
    if isinstance(operand, Pointers):
        cast, type_ = "inttoptr", types.with_element(type_, types.pointer(operand.address_space))
    return [
        f"%p{index} = getelementptr i8, ptr addrspace(1) %operands, i64 {index * _OPERAND_SLOT}",
        f"%s{index} = load {stored}, ptr addrspace(1) %p{index}, align 1",
        f"%v{index} = {cast} {stored} %s{index} to {type_}",
    ], f"{type_} %v{index}"


def _kernel(name, case, operands, expected):
    """A kernel's text, and the declaration that it needs."""
    loads = [_load(index, operand) for index, operand in enumerate(operands)]
    arguments = [text for _, text in loads]
    argument_types = [
        text[: text.index(">") + 1] if text[0] == "<" else text.split()[0] for text in arguments
    ]
    result = "void" if expected is None else _type_of(expected)
    callee = _callee(case.stem, result, argument_types)
    convention = "spir_func " if case.stem.startswith("__spirv_") else ""
    call = f"call {convention}{result} @{callee}({', '.join(arguments)})"
    lines = (
        [call]
        if expected is None
        else [f"%r = {call}", f"store {result} %r, ptr addrspace(1) %result, align 1"]
    )
    if case.space == "slm":
        slm, buffer = "ptr addrspace(3) null", "ptr addrspace(1) %buffer"
        lines.insert(0, f"call void @llvm.memcpy.p3.p1.i64({slm}, {buffer}, i64 {WINDOW}, i1 false)")
        lines.append(f"call void @llvm.memcpy.p1.p3.i64({buffer}, {slm}, i64 {WINDOW}, i1 false)")
    body = "\n  ".join([*(line for fetch, _ in loads for line in fetch), *lines])
    parameters = (
        f"ptr addrspace(1) %operands, ptr addrspace(1) %result, ptr addrspace(1) %buffer, {_SURFACE_TYPE} %s"
    )
    kernel = f"""
define spir_kernel void @{name}({parameters}) "VCFunction" "VCSLMSize"="{WINDOW}" {{
  %handle = call ptr addrspace(1) {_CONVERT}({_SURFACE_TYPE} %s)
  %surface = ptrtoint ptr addrspace(1) %handle to i32
  {body}
  ret void
}}"""
    return kernel, f"declare {convention}{result} @{callee}({', '.join(argument_types)})"


class Program:
    """Pieces of GenX IR, built for the CPU."""

    def __init__(self, *parts, skipped=()):
        head = [
            f'target datalayout = "{_LAYOUT}"',
            'target triple = "spir64-unknown-unknown"',
            f"declare ptr addrspace(1) {_CONVERT}({_SURFACE_TYPE})",
        ]
        self._context = cl.Context([cpu_device()])
        self._queue = cl.CommandQueue(self._context)
        self._program = CpuProgram(self._context, "\n".join([*head, *parts]).encode(), skipped=skipped)

    def launch(self, kernel, *arrays, global_size=(1,), local_size=(1,)):
        """The kernel works on the arrays themselves, so each must start a page."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        buffers = [cl.Buffer(self._context, flags, hostbuf=array) for array in arrays]
        self._program.launch(self._queue, kernel, global_size, local_size, buffers)


def pages(size):
    return np.frombuffer(mmap.mmap(-1, size), np.uint8)


class Runner:
    def __init__(self, cases):
        self._names = {str(case): f"k{index}" for index, case in enumerate(cases)}
        assert len(self._names) == len(cases), "two cases have one name"
        self._arena, self._operands, self._result = (
            pages(ARENA),
            pages(16 * _OPERAND_SLOT),
            pages(_OPERAND_SLOT),
        )
        samples = [(case, *self._draw(case, np.random.default_rng(0))[:2]) for case in cases]
        kernels = [_kernel(self._names[str(case)], case, *sample) for case, *sample in samples]
        self._program = Program(*(text for text, _ in kernels), *sorted({line for _, line in kernels}))

    def _draw(self, case, rng):
        memory = Memory(case.space, rng.integers(0, 256, ARENA, np.uint8), self._arena.ctypes.data)
        with np.errstate(all="ignore"):
            if case.setup:
                case.setup(rng, memory)
            self._arena[:] = memory.contents
            return *case.trial(rng, memory), memory.contents

    def check(self, case):
        rng = np.random.default_rng(zlib.crc32(str(case).encode()))
        for _ in range(ROUNDS):
            operands, expected, memory_after = self._draw(case, rng)
            for index, operand in enumerate(operands):
                data = b"" if isinstance(operand, str) else _bytes_of(operand)
                self._operands[index * _OPERAND_SLOT :][: len(data)] = np.frombuffer(data, np.uint8)
            self._result[:] = 0xA5
            window = self._arena[GUARD:][:WINDOW]
            self._program.launch(self._names[str(case)], self._operands, self._result, window, window)
            if expected is not None:
                _compare(case, self._result, np.ma.atleast_1d(expected), operands)
            np.testing.assert_array_equal(self._arena, memory_after, err_msg=f"memory, after {operands}")


def _compare(case, raw, expected, operands):
    defined = ~np.ma.getmaskarray(expected)
    got, want = raw[: expected.nbytes].view(expected.dtype)[defined], expected.data[defined]
    if want.dtype.kind == "b":
        same = (got.view(np.uint8) & 1) == want
    elif case.by_bits or want.dtype.kind != "f":
        same = got.view(f"u{got.itemsize}") == want.view(f"u{got.itemsize}")
    else:
        with np.errstate(all="ignore"):
            close = np.abs(got.astype("f8") - want) <= case.ulps * np.abs(np.spacing(want).astype("f8"))
        same = (got == want) | close | (np.isnan(got) & np.isnan(want))
    assert same.all(), (
        f"lanes {np.flatnonzero(defined)[~same]}: got {got[~same]}, want {want[~same]} of {operands}"
    )


def runner_for(cases):
    """A fixture that builds the cases' program once."""
    return pytest.fixture(scope="module")(lambda: Runner(cases))


def one_quick_each(cases):
    """`--quick` runs the first case of each intrinsic in each address space."""
    first = {(case.stem, case.space): case for case in reversed(cases)}
    return [
        pytest.param(
            case, marks=[pytest.mark.slow] * (case is not first[case.stem, case.space]), id=str(case)
        )
        for case in cases
    ]
