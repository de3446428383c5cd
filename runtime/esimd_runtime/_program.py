"""Programs and their kernels. OpenCL and LLVM are loaded only when one is built."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from esimd_lower import LoweringError
from esimd_runtime._binder import Argument, bind
from esimd_runtime._header import KernelInfo, parse_header
from esimd_runtime._signature import Signature
from esimd_runtime._values import ArgumentError, NdRange, Shape, launch_sizes

if TYPE_CHECKING:
    import pyopencl

    from esimd_lower._for_runtime import Compiled, Image
    from esimd_runtime._opencl import Launcher

_FREE_FUNCTION_PREFIX = "__sycl_kernel_"


def build(
    source: str | os.PathLike[str],
    flags: Sequence[str] = (),
    *,
    device: Literal["cpu", "gpu"] | pyopencl.Device | None = None,
    check: bool | str = False,
    binary: bool = False,
    compare: bool = False,
    gpu: str | None = None,
) -> Program:
    """Compile the kernels of a C++ file, with `esimd-c++`'s `flags`. The result is cached by content.

    The default `device` is an Intel GPU if there is one, else the CPU. With `check`, ESIMD kernels run on the
    CPU under the checks of `esimd-run --check[=LIST]`, and errors raise `KernelError`. `binary`, `compare`
    and `gpu` are its `--binary`, `--compare` and `--device`.
    """
    from esimd_lower._for_runtime import Mode, compile_source
    from esimd_runtime._opencl import Launcher

    if isinstance(flags, str):
        raise TypeError("flags must be a list of strings, not one string")
    launcher = Launcher(device, check, Mode.named(binary, compare), gpu)
    try:
        return Program(compile_source(Path(source), list(map(str, flags))), launcher)
    except LoweringError as error:
        error.file = os.fspath(source)
        raise


class Program(Mapping[str, "Kernel"]):
    """The kernels of one source, by C++ name. Made by `build`.

    A name may lack its scope where it is still unique, and a mangled name works too. Kernels that share
    their C++ name are listed by their mangled names.
    """

    def __init__(self, compiled: Compiled, launcher: Launcher) -> None:
        images = {symbol: image for image in compiled.images for symbol in image.entry_points}
        kernels = [
            Kernel(info, compiled, images[info.name], launcher)
            for info in parse_header(compiled.header)
            if info.name in images
        ]
        uses = Counter(kernel.name for kernel in kernels)
        self._kernels = {(k.name if uses[k.name] == 1 else k.info.name): k for k in kernels}
        self.device: pyopencl.Device = launcher.device
        """Where the kernels run."""

    def __getitem__(self, name: str) -> Kernel:
        if name in self._kernels:
            return self._kernels[name]
        found = [key for key, kernel in self._kernels.items() if _answers_to(kernel, name)]
        if len(found) == 1:
            return self._kernels[found[0]]
        choices = "; ".join(found or self._kernels) or "none"
        raise KeyError(
            f"{'several kernels are' if found else 'no kernel is'} called {name}; there are: {choices}"
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)


def _answers_to(kernel: Kernel, name: str) -> bool:
    spelling = kernel.name
    if _FREE_FUNCTION_PREFIX in spelling:
        spelling = spelling.replace(_FREE_FUNCTION_PREFIX, "").partition("(")[0].removeprefix("void ")
    return name == kernel.info.name or f"::{spelling}".endswith(f"::{name}")


class Kernel:
    """One kernel of a `Program`."""

    def __init__(self, info: KernelInfo, compiled: Compiled, image: Image, launcher: Launcher) -> None:
        from esimd_lower._for_runtime import readable

        self.name: str = readable(info.name)
        """As in C++."""
        self.info: KernelInfo = info
        """What the integration header says of it."""
        self._declared = compiled.declarations[info.name]
        self._image, self._launcher = image, launcher

    @property
    def arguments(self) -> list[Argument]:
        """What a launch sets, with the dead ones marked."""
        return bind(self.info, self._image.properties.dead_arguments(self.info.name))

    def launch(self, size: Shape | NdRange, /, *values: object, **named: object) -> None:
        """Run `size` work-items and wait for them. Arrays then hold what the kernel wrote.

        Pass each value that the kernel captures, by its C++ name or in the order of capture.
        """
        try:
            global_size, local_size = launch_sizes(size, self._declared.dimensions)
            arguments = Signature(self.info, self.arguments, self._declared.arguments).marshal(values, named)
            if all(global_size):
                self._launcher.launch(self._image, self.info.name, global_size, local_size, arguments)
        except ArgumentError as error:
            error.kernel = self.name
            raise

    def __repr__(self) -> str:
        return f"<{'ESIMD' if self.info.is_esimd else 'SYCL'} kernel {self.name}>"
