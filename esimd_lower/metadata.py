"""Kernel descriptions: `!kernel_arg_accessor_ptr` in, `!genx.kernels` out.

Only `Argument` and `Kernel` are public.
"""

import functools
from collections.abc import Container
from dataclasses import dataclass, replace

from esimd_lower._ir import Function, Listing, Parameter, Value, types
from esimd_lower._ir.metadata import Node, integer
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import error_at
from esimd_lower._ir.syntax import symbols_in
from esimd_lower._ir.values import address_of, i32

__all__ = ["Argument", "Kernel"]

ACCESSOR_FLAGS = "kernel_arg_accessor_ptr"

_LIST = "!genx.kernels"
_GENERAL, _SURFACE = 0, 2
_IMAGE_TYPES = {"image1d_t", "image2d_t", "image3d_t"}
# The slots of a kernel's node that carry information; the rest are constant.
_KINDS, _SLM_BYTES, _DESCRIPTORS, _NAMED_BARRIERS = 2, 3, 6, 7
_COUNT_LIMIT = 1 << 31  # counts are stored as `i32`, which LLVM's users read as signed


@dataclass(frozen=True)
class Argument:
    """How the vector back end binds one argument of a kernel."""

    type: str
    """Its LLVM type."""
    kind: int
    """2 for a surface, otherwise 0."""
    descriptor: str
    """`buffer_t`, `svmptr_t`, an image type, or empty."""


@dataclass(frozen=True)
class Kernel:
    """One entry of `!genx.kernels`."""

    name: str
    """The mangled name, by which the host finds it."""
    arguments: tuple[Argument, ...]
    slm_bytes: int = 0
    """Shared local memory that the kernel reserves itself; local accessors are not counted."""
    named_barriers: int = 0

    @property
    def readable_name(self) -> str:
        return readable(self.name)


def with_surfaces(kernel: Kernel, positions: Container[int]) -> Kernel:
    arguments = (
        Argument(argument.type, _SURFACE, "buffer_t") if position in positions else argument
        for position, argument in enumerate(kernel.arguments)
    )
    return replace(kernel, arguments=tuple(arguments))


def accessor_flags(listing: Listing, kernel: Function) -> list[bool]:
    """One flag per parameter. Without the metadata, nothing is an accessor."""
    node, parameters = kernel.attachment(ACCESSOR_FLAGS), kernel.parameters
    flags: list[int | None] = listing.metadata.integers(node) if node else [0] * len(parameters)
    problem = None
    if len(flags) != len(parameters):
        problem = f"has {len(flags)} flags for {len(parameters)} arguments"
    elif None in flags:
        problem = f"has no integer for argument {flags.index(None)}"
    for index, (flag, parameter) in enumerate(zip(flags, parameters, strict=False)):
        if flag and (types.address_space(parameter.type) is None or parameter.byval):
            what = "passed by value" if parameter.byval else f"{parameter.type}, not a pointer"
            problem = problem or f"marks argument {index} as an accessor, but it is {what}"
    if problem:
        raise error_at(listing, kernel, None, f"!kernel_arg_accessor_ptr {problem}")
    return [bool(flag) for flag in flags]


def _image_types(listing: Listing, kernel: Function) -> dict[int, str]:
    """Older front ends pass images as pointers, and only `!kernel_arg_type` tells."""
    spelled = listing.metadata.strings(kernel.attachment("kernel_arg_type"))
    return {index: text for index, text in enumerate(spelled) if text and _IMAGE_TYPES & set(text.split())}


def buffer_accessors(listing: Listing, kernel: Function) -> list[int]:
    """The positions of the arguments whose binding depends on the memory mode."""
    images, flags = _image_types(listing, kernel), accessor_flags(listing, kernel)
    return [
        index
        for index, parameter in enumerate(kernel.parameters)
        if flags[index] and index not in images and types.address_space(parameter.type) != types.LOCAL
    ]


def describe_kernel(listing: Listing, kernel: Function, use_surfaces: bool) -> Kernel:
    images = _image_types(listing, kernel)
    surfaces = buffer_accessors(listing, kernel) if use_surfaces else []

    def describe(index: int, parameter: Parameter) -> Argument:
        if index in images:
            return Argument(parameter.type, _SURFACE, images[index])
        is_address = types.address_space(parameter.type) not in (None, types.LOCAL)
        return Argument(parameter.type, _GENERAL, "svmptr_t" if is_address else "")

    arguments = tuple(describe(*pair) for pair in enumerate(kernel.parameters))
    return with_surfaces(Kernel(kernel.name, arguments), surfaces)


def read_kernels(listing: Listing) -> dict[str, Kernel]:
    metadata, kernels = listing.metadata, {}
    for node in metadata.elements(_LIST):
        slots = metadata.elements(node)
        function = listing.functions.get(next(iter(symbols_in(" ".join(slots[:1]))), ""))
        if function is None or not function.is_definition:  # it went with another part of the module
            continue
        slots += [str(i32(0))] * (_NAMED_BARRIERS + 1 - len(slots))  # nodes of 2020 end after the descriptors
        kinds, descriptors = metadata.integers(slots[_KINDS]), metadata.strings(slots[_DESCRIPTORS])
        sizes = [integer(slots[_SLM_BYTES]), integer(slots[_NAMED_BARRIERS])]
        if not len(kinds) == len(descriptors) == len(function.parameters) or None in (
            *kinds,
            *descriptors,
            *sizes,
        ):
            problem = f"its {_LIST} entry does not describe its {len(function.parameters)} arguments"
            raise error_at(listing, function, None, problem)
        described = zip(function.parameters, kinds, descriptors, strict=True)
        arguments = tuple(
            Argument(parameter.type, kind or 0, text or "") for parameter, kind, text in described
        )
        slm, barriers = (Value.parse(slots[slot]).unsigned or 0 for slot in (_SLM_BYTES, _NAMED_BARRIERS))
        if excess := size_problem(slm, barriers):
            raise error_at(listing, function, None, excess)
        kernels[function.name] = Kernel(function.name, arguments, slm, barriers)
    return kernels


def size_problem(slm_bytes: int, named_barriers: int = 0) -> str | None:
    """Why no description can hold these counts, whatever the device."""
    if slm_bytes >= _COUNT_LIMIT:
        return f"its SLM is too large: {slm_bytes} bytes overflow a signed 32-bit size"
    if named_barriers >= _COUNT_LIMIT:
        return f"it has too many named barriers: {named_barriers} overflow a signed 32-bit count"
    return None


def write_kernels(listing: Listing, kernels: dict[str, Kernel]) -> None:
    node = functools.cache(listing.metadata.add)

    def entry(kernel: Kernel) -> Node:
        return node(
            address_of(kernel.name),
            kernel.name,
            node(*(argument.kind for argument in kernel.arguments)),
            kernel.slm_bytes,
            0,  # argument offsets: left to the back end
            node(*[0] * len(kernel.arguments)),  # every argument is an ordinary input
            node(*(argument.descriptor for argument in kernel.arguments)),
            kernel.named_barriers,
            0,  # work-group barriers: the back end counts them
        )

    listing.metadata.set_list(_LIST, [entry(kernel) for kernel in kernels.values()])
