"""Block loads and stores of the older messages, whose unit is the 16-byte oword."""

from esimd_lower._cpu.semantics.access import Access, Kind
from esimd_lower._cpu.semantics.builder import I32, Type, Value, element, lanes
from esimd_lower._cpu.semantics.messages import ALWAYS, describe
from esimd_lower._cpu.semantics.rules import Operation, semantics
from esimd_lower._intrinsics.genx import SLM_SURFACE

_OWORD, _DWORD = 16, 4


def _block(
    op: Operation, kind: Kind, surface: Value | None, offset: Value, data: Type, alignment: int
) -> Access:
    return describe(op, kind, surface, offset, ALWAYS, element(data), lanes(data), alignment=alignment)


@semantics("oword.ld", unit=_OWORD, alignment=_OWORD)
@semantics("oword.ld.unaligned", unit=1, alignment=_DWORD)
def load_from_surface(
    op: Operation, modified: Value, surface: Value, offset: Value, *, unit: int, alignment: int
) -> Value:
    return op.memory.load(
        op, _block(op, Kind.READ, surface, op.mul(offset, I32(unit)), op.result_type, alignment)
    )


@semantics("oword.st")
def store_to_surface(op: Operation, surface: Value, owords: Value, data: Value) -> None:
    op.memory.store(op, _block(op, Kind.WRITE, surface, op.mul(owords, I32(_OWORD)), data.type, _OWORD), data)


@semantics("svm.block.ld", alignment=_OWORD)
@semantics("svm.block.ld.unaligned", alignment=_DWORD)
def load_from_address(op: Operation, address: Value, *, alignment: int) -> Value:
    return op.memory.load(op, _block(op, Kind.READ, None, address, op.result_type, alignment))


@semantics("slm.load")
def load_from_slm(op: Operation, offset: Value) -> Value:
    return op.memory.load(op, _block(op, Kind.READ, I32(SLM_SURFACE), offset, op.result_type, 1))


@semantics("slm.store")
def store_to_slm(op: Operation, offset: Value, data: Value) -> None:
    op.memory.store(op, _block(op, Kind.WRITE, I32(SLM_SURFACE), offset, data.type, 1), op.as_vector(data))


@semantics("svm.block.st")
def store_to_address(op: Operation, address: Value, data: Value) -> None:
    op.memory.store(op, _block(op, Kind.WRITE, None, address, data.type, _OWORD), data)
