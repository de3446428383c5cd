"""The public functions and classes."""

import contextlib
import os
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from esimd_lower import _ir
from esimd_lower._errors import LoweringError
from esimd_lower._genx.devices import DEVICES
from esimd_lower._gpu.invoke_simd import resolved
from esimd_lower._ir.passes import name_of
from esimd_lower._ir.reader import read_module
from esimd_lower._tools.files import MAX_FILE_BYTES, encode_text, read_bytes
from esimd_lower.metadata import Kernel, read_kernels
from esimd_lower.passes.options import Accessors, Options
from esimd_lower.passes.order import BY_NAME, LOWERING, Pass
from esimd_lower.passes.pipeline import run_pipeline

Source = str | bytes | os.PathLike[str]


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

        _check_choice("device", device, list(DEVICES))
        with blaming(self._file):
            return to_binary(self._module, self._options, device)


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
) -> Module:
    """Lower the ESIMD code in a module to GenX IR. Bad input raises `LoweringError`.

    `source` is a path, the bytes of a file, or IR text (a string with a line break in it).
    `passes` replaces `default_passes()`: names, and functions of your own that change the `Module` they are
    given. They see the ESIMD side alone.
    """
    _check_choice("accessors", accessors, typing.get_args(Accessors))
    if device is not None:
        _check_choice("device", device, list(DEVICES))
    options = Options(accessors, device, honor_noinline, widen_messages)
    steps = None if passes is None else [_as_pass(item) for item in passes]
    if isinstance(source, str) and "\n" in source:
        source = encode_text(source)
    file = None if isinstance(source, bytes) else os.fspath(source)
    with blaming(file):
        module = read_module(source if isinstance(source, bytes) else read_bytes(source, MAX_FILE_BYTES))
        module = resolved(module) if steps is None else module
        run_pipeline(module, options, steps)
    return Module(module, options, file)


def _as_pass(item: str | Callable[[Module], object]) -> Pass:
    if isinstance(item, str):
        _check_choice("pass", item, list(BY_NAME))
        return BY_NAME[item]

    def run_own_pass(module: _ir.Module, options: Options) -> None:
        if item(Module(module, options, None)) is not None:
            raise TypeError(f"pass '{name_of(item)}' returned a value; it must change the module it is given")
        module.verify()

    return run_own_pass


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
