"""Checks the GenX memory messages and regions, through the hooks of their CPU semantics."""

from collections.abc import Sequence

from esimd_lower import _ir
from esimd_lower._checks.abi import AccessKind, host_function, i32
from esimd_lower._checks.guard import Shape, Tags, guard, spill
from esimd_lower._checks.ordering import reads_flag
from esimd_lower._checks.origins import operation
from esimd_lower._checks.owords import dropped_bits
from esimd_lower._checks.subject import Subject
from esimd_lower._checks.surfaces import check_surface
from esimd_lower._cpu.semantics import Access, Kind, Memory, Operation, Region
from esimd_lower._cpu.semantics.builder import I32, I64, VOID, Value, element, lanes, size_of
from esimd_lower._cpu.semantics.rules import RULES
from esimd_lower._intrinsics.genx import SLM_SURFACE
from esimd_lower._ir import types

_PLACES = ("descriptor", "pointers", "address", "addresses", "base", "offset", "offsets", "owords")
"""The names that the semantics give to the operands which say where an access goes."""
_READS = {"ld", "load", "load2d", "gather", "gather4"}
_REGIONS = ("rdregion", "wrregion")


class CheckedMemory(Memory):
    def __init__(self) -> None:
        self._tags: dict[_ir.Instruction, Sequence[_ir.Value]] = {}

    def prepare(self, subject: Subject, call: _ir.Instruction) -> None:
        """Work out the tags of `call`, if it is a message or a region."""
        stem = operation(call)
        if stem not in RULES or "prefetch" in stem:
            return
        names = (parameter.name for parameter in RULES[stem].operands)
        operands = dict(zip(names, call.operands, strict=False))
        if stem.startswith(_REGIONS):
            self._tags[call] = [] if _stays_inside(call, operands) else [subject.site_of(call)]
        elif any(name in operands for name in _PLACES):
            self._tags[call] = _message_tags(subject, call, stem, operands)

    def tags(self, function: _ir.Function, call: _ir.Instruction, stem: str) -> Sequence[_ir.Value]:
        return self._tags.get(call, ())

    def admit(self, op: Operation, access: Access) -> Value:
        if access.kind == Kind.PREFETCH or not op.tags:  # a plain access has its guard already
            return access.mask
        tags, kind, mask, size = Tags(*op.tags), _kind_of(access), access.mask, I64(access.lane_bytes)
        if surface := access.geometry:
            is_valid = check_surface(op, tags.site, kind, access, surface)
            mask, size = op.and_(mask, op.splat(is_valid, access.lanes)), surface.kept
        shape = Shape(kind, size, size_of(access.element), access.alignment)
        return guard(op, tags, shape, op.resize(access.offsets, 64), mask)

    def inspect_region(self, op: Operation, region: Region) -> None:
        if not op.tags:
            return
        length = lanes(region.vector)
        outside = op.and_(region.mask, op.compare(region.indices, ">=", length))
        with op.if_then(op.any(outside), likely=False):
            kind = AccessKind.READ if region.kind == Kind.READ else AccessKind.WRITE
            numbers = int(kind), lanes(outside.type), size_of(element(region.vector)), length
            arrays = spill(op, region.indices), spill(op, op.resize(outside, 8))
            op.call_external(host_function("report_region"), VOID, *op.tags, *map(I32, numbers), *arrays)


def _stays_inside(region: _ir.Instruction, operands: dict[str, _ir.Value]) -> bool:
    """Most regions plainly do, and need no site."""
    offset, vstride, width, stride = (
        operands[name].integer for name in ("offset", "vstride", "width", "stride")
    )
    if offset is None or vstride is None or not width or stride is None or min(offset, vstride, stride) < 0:
        return False
    parent, count = (
        operands["parent"].type,
        types.lanes(operands["new"].type if "new" in operands else region.type),
    )
    first = 8 * offset // types.element_bits(parent)
    return first + (count // width - 1) * vstride + (width - 1) * stride < types.lanes(parent)


def _kind_of(access: Access) -> AccessKind:
    if access.kind == Kind.ATOMIC:
        return AccessKind.ATOMIC_READ if access.atomic == "load" else AccessKind.ATOMIC_WRITE
    return AccessKind.READ if access.kind == Kind.READ else AccessKind.WRITE


def _message_tags(
    subject: Subject, call: _ir.Instruction, stem: str, operands: dict[str, _ir.Value]
) -> Tags[_ir.Value]:
    words = stem.split(".")
    places = [operands[name] for name in _PLACES if name in operands]
    place, writes, acquires = places[-1], _READS.isdisjoint(words), reads_flag(subject, call)
    surface = i32(SLM_SURFACE) if "slm" in words else operands.get("surface")
    if surface is None or "stateless" in words:
        return subject.tags_for_address(call, place, writes=writes, acquires=acquires)

    if stem in ("oword.ld", "oword.st"):
        true_offset, dropped = subject.offsets.of_owords(call, place), dropped_bits(subject, call, place)
    else:
        true_offset, dropped = subject.offsets.of_sum(call, places), i32(0)
    if surface.integer == SLM_SURFACE:
        # A local accessor's own offset is in one of the terms.
        origins = subject.origins.of
        extent = subject.extents.of_slm(next((item for item in places if None not in origins(item)), place))
    else:
        extent = subject.extents.of_surface(call, surface, writes=writes)
    return subject.tags(call, extent, true_offset, acquires=acquires, dropped_bits=dropped)
