"""The public functions and classes."""

import contextlib
import os
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from esimd_lower import _ir
from esimd_lower._errors import LoweringError
from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.devices import device_named
from esimd_lower._gpu.invoke_simd import resolved
from esimd_lower._gpu.spirv_input import read_input
from esimd_lower._ir import editing
from esimd_lower._ir.names import readable
from esimd_lower._ir.passes import name_of, verifying
from esimd_lower._ir.reader import read_module
from esimd_lower._ir.source import frames, user_frame
from esimd_lower._ir.values import constant
from esimd_lower._tools.files import MAX_FILE_BYTES, encode_text, read_bytes
from esimd_lower.metadata import Kernel, read_kernels
from esimd_lower.passes.options import Accessors, Options, tunings_named, workarounds_named
from esimd_lower.passes.order import BY_NAME, LOWERING, Pass
from esimd_lower.passes.pipeline import run_pipeline

Source = str | bytes | os.PathLike[str]


class Call:
    """A call of a GenX intrinsic, valid until its module is used in another way. Do not construct one."""

    def __init__(self, instruction: _ir.Instruction, intrinsic: genx.GenX) -> None:
        self._instruction, listing = instruction, instruction.function.listing
        frame = user_frame(frames(listing.metadata, instruction.debug))
        self.intrinsic: str = intrinsic.stem
        self.operands: tuple[str, ...] = tuple(intrinsic.operands)
        """Their names."""
        self.function: str = readable(instruction.function.name)
        self.location: str | None = str(frame) if frame else None
        """`file.cpp:LINE`."""

    def __getitem__(self, operand: str) -> int | None:
        """The operand's value if that is a constant integer, else None."""
        return self._instruction.operands[self._position(operand)].integer

    def __setitem__(self, operand: str, number: int) -> None:
        index = self._position(operand)
        type = self._instruction.operands[index].type
        half = 1 << (bits := _ir.types.element_bits(type)) - 1
        if not -half <= number < 2 * half:
            raise ValueError(f"{number} does not fit '{operand}', which has {bits} bits")
        editing.replace_operand(self._instruction, index, constant(type, number))

    def erase(self) -> None:
        self._instruction.erase()

    def _position(self, operand: str) -> int:
        _check_choice("operand", operand, self.operands)
        return self.operands.index(operand)


class Module:
    """LLVM IR: what `lower` returns, and what a pass of your own receives. Do not construct one."""

    def __init__(self, module: _ir.Module, options: Options, file: str | None) -> None:
        self._module = module
        self._options = options
        self._file = file

    @property
    def text(self) -> str:
        """The IR as LLVM prints it. Assigning to it replaces the module, after LLVM has verified the text."""
        return str(self._module)

    @text.setter
    def text(self, text: str) -> None:
        self._module.become(read_module(encode_text(text)))

    def __str__(self) -> str:
        return self.text

    @property
    def llvm(self) -> Any:
        """The module as a `llvmlite.binding.ModuleRef`, valid until this object is next used."""
        return self._module.handle

    @property
    def kernels(self) -> list[Kernel]:
        """The ESIMD kernels that have been described."""
        with blaming(self._file):
            return list(read_kernels(self._module.listing).values())

    def calls(self, *intrinsics: str) -> list[Call]:
        """The calls of these GenX intrinsics, such as `oword.ld`, or of all."""
        for name in intrinsics:
            _check_choice("intrinsic", name, list(genx.GENX))
        found = (
            (item, genx.identify(item.callee or ""))
            for function in self._module.listing.definitions()
            for item in function.having(*(intrinsics or genx.GENX))
        )
        return [Call(item, intrinsic) for item, intrinsic in found if intrinsic]

    def bitcode(self) -> bytes:
        """Bitcode of DPC++'s own LLVM where DPC++ is installed, else of LLVM 22."""
        from esimd_lower._gpu.output import to_bitcode

        return to_bitcode(self._module)

    def spirv(self) -> bytes:
        """SPIR-V for the vector back end. Needs DPC++."""
        from esimd_lower._gpu.output import to_spirv

        with blaming(self._file):
            return to_spirv(self._module, self._options)

    def binary(self, device: str) -> bytes:
        """A binary for this GPU. Needs DPC++ and ocloc."""
        from esimd_lower._gpu.output import to_binary

        with blaming(self._file):
            return to_binary(self._module, self._options, device_named(device).name)


def default_passes() -> list[str]:
    """The names of the passes that `lower` runs, in order."""
    return [name_of(step) for step in LOWERING]


def lower(
    source: Source,
    *,
    accessors: Accessors = "auto",
    device: str | None = None,
    passes: Sequence[str | Callable[[Module], object]] | None = None,
    honor_noinline: bool = False,
    widen_messages: bool = True,
    no_workarounds: Iterable[str] = (),
    no_tunings: Iterable[str] = (),
) -> Module:
    """Lower the ESIMD code in a module to GenX IR. Bad input raises `LoweringError`.

    `source` is a path, the bytes of a file of IR or SPIR-V, or IR text (a string with a line break in it).
    `passes` replaces `default_passes()`: names, and functions of your own that change the `Module` they are
    given. They see the ESIMD side alone. `no_workarounds` and `no_tunings` name what SPIR-V and binaries
    are to lack.
    """
    _check_choice("accessors", accessors, typing.get_args(Accessors))
    device = None if device is None else device_named(device).name
    options = Options(accessors, device, honor_noinline, widen_messages)
    left_out = [[names] if isinstance(names, str) else names for names in (no_workarounds, no_tunings)]
    options = options._replace(
        no_workarounds=workarounds_named(left_out[0]), no_tunings=tunings_named(left_out[1])
    )
    steps = None if passes is None else [_as_pass(item) for item in passes]
    if isinstance(source, str) and "\n" in source:
        source = encode_text(source)
    file = None if isinstance(source, bytes) else os.fspath(source)
    with blaming(file):
        module = read_input(source if isinstance(source, bytes) else read_bytes(source, MAX_FILE_BYTES))
        module = resolved(module) if steps is None else module
        run_pipeline(module, options, steps)
    return Module(module, options, file)


def _as_pass(item: str | Callable[[Module], object]) -> Pass:
    if not isinstance(item, str):
        return own_pass(item)
    _check_choice("pass", item, list(BY_NAME))
    return BY_NAME[item]


def own_pass(function: Callable[[Module], object]) -> Pass:
    def step(module: _ir.Module, options: Options) -> None:
        with verifying(module, name_of(function)):
            if function(Module(module, options, None)) is not None:
                problem = (
                    f"pass '{name_of(function)}' returned a value; it must change the module it is given"
                )
                raise TypeError(problem)

    step.__name__ = name_of(function)
    return step


def _check_choice(what: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"unknown {what} {value!r}: choose from {', '.join(choices)}")


@contextlib.contextmanager
def blaming(file: str | None) -> Iterator[None]:
    """Errors that name no file name this one."""
    try:
        yield
    except LoweringError as error:
        error.file = error.file or file
        raise
