"""Words and details for the memory that a record names."""

from typing import Any

from esimd_lower._findings.finding import counted
from esimd_lower._findings.records import Record
from esimd_lower._native.abi import MemoryKind

_KINDS = {
    MemoryKind.PRIVATE: "private variable",
    MemoryKind.VARIABLE: "global variable",
    MemoryKind.BUFFER: "buffer",
    MemoryKind.IMAGE: "image",
    MemoryKind.SLM: "SLM",
    MemoryKind.LOCAL_ACCESSOR: "local accessor",
    MemoryKind.GROUP_VARIABLE: "work-group variable",
}
_ARGUMENTS = (MemoryKind.BUFFER, MemoryKind.IMAGE, MemoryKind.LOCAL_ACCESSOR)
_UNPLACED = (MemoryKind.UNKNOWN, MemoryKind.NOT_USM)


def offset_of(record: Record) -> int:
    return int((record.address - record.memory.start + 2**63) % 2**64 - 2**63)


def place_of(record: Record) -> str:
    if record.memory.kind in _UNPLACED:
        return f"address {record.address:#x}"
    return f"offset {offset_of(record)} of {name_of(record.memory)}"


def name_of(memory: Any) -> str:
    kind, size = MemoryKind(memory.kind), counted(memory.size, "byte")
    if kind is MemoryKind.SLM:
        return f"SLM of {size}"
    if memory.is_slice:
        return f"the region '{memory.name}' of {size} at {memory.start:#x}"
    if memory.name:
        return f"a tensor of {memory.name}, whose storage has {size}"
    if kind not in _KINDS:
        return f"a {kind.name.lower()} USM allocation of {size} at {memory.start:#x}"
    article = "an" if kind is MemoryKind.IMAGE else "a"
    return f"{article} {_KINDS[kind]} of {size}" + f" (argument {memory.argument})" * (kind in _ARGUMENTS)


def details_of(record: Record) -> dict[str, Any]:
    memory, kind = record.memory, MemoryKind(record.memory.kind)
    if kind in _UNPLACED:
        return {"address": record.address}
    allocation = {"kind": _KINDS.get(kind, "USM allocation"), "size": memory.size}
    if kind not in _KINDS:
        allocation |= {"usm": kind.name.lower(), "address": memory.start}
    if kind in _ARGUMENTS:
        allocation["argument"] = memory.argument
    if memory.is_slice or memory.name:
        allocation["name"] = memory.name
    return {"offset": offset_of(record), "allocation": allocation}
