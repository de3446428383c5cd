"""Matching the values of a launch to what its kernel captures."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from esimd_runtime._binder import Argument
from esimd_runtime._header import KernelInfo
from esimd_runtime._marshalling import Marshalled, Slot, marshal
from esimd_runtime._values import ArgumentError

if TYPE_CHECKING:
    from esimd_lower._for_runtime import Declaration

# With SPIR-V the constants are part of the code, so the runtime passes a null pointer for their buffer.
_SET_BY_RUNTIME = "specialization_constants"


class Signature:
    def __init__(self, kernel: KernelInfo, arguments: list[Argument], declared: list[Declaration]) -> None:
        if len(declared) != len(arguments):
            counts = f"{len(arguments)} arguments, but its debug info has {len(declared)}"
            raise ArgumentError(f"the integration header gives it {counts}")
        self._is_esimd = kernel.is_esimd
        self._slots = []
        pairs = zip(arguments, declared, strict=True)
        for number, group in itertools.groupby(pairs, lambda pair: pair[0].parameter):
            own, declarations = zip(*group, strict=True)
            parameter = kernel.parameters[number]
            name, type, is_const = declarations[0]
            dimensions = parameter.dimensions if parameter.kind.endswith("accessor") else 1
            slot = Slot(name, type, is_const, dimensions, list(own))
            if parameter.kind == "stream" or slot.kind in ("image", "sampler"):
                what = "stream" if parameter.kind == "stream" else slot.kind
                raise ArgumentError(f"'{slot.name}' is a SYCL {what}, which cannot be passed from Python")
            self._slots.append(slot)

    def marshal(self, values: Sequence[object], named: Mapping[str, object]) -> list[Marshalled]:
        """The arguments of the compiled kernel, in order."""
        given = iter(self._in_order(values, named))
        live: list[Marshalled] = []
        for slot in self._slots:
            try:
                items = [None] if slot.kind == _SET_BY_RUNTIME else marshal(slot, next(given), self._is_esimd)
            except ArgumentError as error:
                raise ArgumentError(f"argument '{slot.name}': {error.message}", note=error.note) from None
            live += (
                item for item, set_to in zip(items, slot.arguments, strict=True) if set_to.index is not None
            )
        return live

    def _in_order(self, values: Sequence[object], named: Mapping[str, object]) -> list[object]:
        names = [slot.name for slot in self._slots if slot.kind != _SET_BY_RUNTIME]
        takes, rest = f"it takes {len(names)} values ({', '.join(names)})", names[len(values) :]
        for name in named:
            if name not in rest:
                raise ArgumentError(f"{takes}; '{name}' is {'given twice' if name in names else 'not one'}")
            if rest.count(name) > 1:
                raise ArgumentError(f"{takes}; several are called '{name}', so pass those by position")
        if len(values) + len(named) != len(names):
            raise ArgumentError(f"{takes}, but {len(values) + len(named)} were given")
        return [*values, *(named[name] for name in rest)]
