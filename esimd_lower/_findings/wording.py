"""For each problem that the C records: its kind, its message, and the details that JSON shows."""

import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from esimd_lower._findings import places
from esimd_lower._findings.finding import counted
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.places import place_of
from esimd_lower._findings.records import Record, ids_of
from esimd_lower._findings.sites import site_of, statement_at
from esimd_lower._native.abi import (
    COMMAND_PREFIX,
    AccessKind,
    Format,
    MemoryKind,
    Quantity,
    Relation,
    Trap,
    Use,
)

Details = dict[str, Any]


class Words(NamedTuple):
    kind: str
    message: str
    details: Details


_NULL_PAGE = 4096  # bytes
_RULES: dict[str, Callable[[Record], Words | None]] = {}

# Their fields are the problem's facts, and the record's `text`, `kernel` and `place`.
_REFUSALS = {
    "TOO_MUCH_SLM": (
        "error: in kernel '{kernel}': {size} bytes of SLM are asked for, and the limit is {limit}"
    ),
    "TOO_LARGE_ARGUMENTS": (
        "error: in kernel '{kernel}': its arguments take {size} bytes, but {text} allows {limit}"
    ),
    "IMAGE_IN_GRAPH": "error: the CPU cannot run a kernel on images in a graph",
    "LINK_WITHOUT_SPIRV": "error: ESIMD code can be linked only with programs that were made from SPIR-V",
    "NO_REMAINDER": "error: the CPU runtime cannot build the ordinary kernels (status {status})\n{text}",
    "NO_STUBS": "error: the CPU runtime cannot build the kernels that start ours",
    "PRINTED_TOO_MUCH": COMMAND_PREFIX
    + "a thread has printed more than its {size} bytes, and the rest is lost\n",
}
_ENDED = "; {ended} of the group's work-items have ended"
_ALL = "waits for all {size} work-items of the launch, "
_PLAIN = {
    "BLOCK_SHAPE": ("invalid-2d-surface", "no GPU moves {blocks} 2D blocks of {width} by {height} elements"),
    "UNRESERVED_BARRIER": (
        "invalid-barrier",
        "named barrier {id} is signalled, but the kernel reserves only {reserved}",
    ),
    "BARRIER_OPERANDS": (
        "invalid-barrier",
        "named barrier {id} is signalled in role {role} for {producers} producers and {consumers} consumers; "
        "ids end at 31, roles at 2, and counts start at 1",
    ),
    "BARRIER_COUNTS": (
        "invalid-barrier",
        "named barrier {id} is signalled for {producers} producers and {consumers} consumers, but another "
        "work-item has said {other_producers} and {other_consumers}",
    ),
    "PARTED": (
        "barrier-divergence",
        "passed this barrier while others of its group were at another, and then waits at one that only "
        "{arrived} of the group's {size} work-items reach",
    ),
    "STUCK_AT_BARRIER": (
        "barrier-divergence",
        "waits at a barrier that only {arrived} of the group's {size} work-items reach" + _ENDED,
    ),
    "STUCK_AT_RENDEZVOUS": (
        "barrier-divergence",
        "waits at an operation of its group or pair, which some of them do not reach" + _ENDED,
    ),
    "PARTIAL_SUB_GROUP": (
        "barrier-divergence",
        "only {arrived} of its sub-group's {size} work-items reach this operation, which all of them must",
    ),
    "OTHER_BARRIER": (
        "barrier-divergence",
        "waits at this barrier while others of its group wait at another",
    ),
    "STUCK_AT_NAMED_BARRIER": (
        "deadlock",
        "waits at named barrier {id}, which only {producers} of {needed_producers} producers and {consumers} "
        "of {needed_consumers} consumers signal" + _ENDED,
    ),
    "STUCK_AT_INVALID_BARRIER": ("deadlock", "waits at a named barrier whose id is above 31" + _ENDED),
    "ROOT_GROUP_ENDED": ("deadlock", _ALL + "some of which have ended"),
    "ROOT_GROUP_TOO_LARGE": ("deadlock", _ALL + "which are more than a GPU runs at once"),
    "ENDLESS_POLL": (
        "deadlock",
        "polls memory that nothing will change: "
        "all other work-items have ended or wait too, as does the host",
    ),
    "LONG_POLL": (
        "deadlock",
        "has polled for ten seconds on memory that only the host or another launch can change",
    ),
    "SLM_SIZE": ("invalid-slm-size", "{size} bytes of SLM are asked for, and the limit is {limit}"),
    "UNKNOWN_MESSAGE": (
        "unknown-message",
        "the CPU cannot run a raw send with descriptor {descriptor:#010x}: it is no known message for these "
        "registers",
    ),
    "FAILURE": ("crash", "{text}"),
    "NO_BINARY": ("miscompile", "{text}"),
}
# These go on from "read of 4 bytes at ...".
_OF_ACCESS = {
    "FREED": ("use-after-free", ", which has been freed"),
    "FOREIGN": ("not-usm", ", which belongs to another context than the queue's"),
    "HUGE_SURFACE": ("wrapped-offset", ": that is too large for a surface, whose offsets have 32 bits"),
}
_RACES = {
    "RACE": ": nothing orders it with another work-item's {}",
    "IN_STEP": ": only the GPU's running a sub-group in step orders it with another work-item's {}",
    "SAME_BYTES": ": nothing orders it with another work-item's {} of the same bytes",
    "UNFENCED": ": no fence stands between another work-item's {} and its barrier's signal",
}
_USES = {
    Use.ADDRESS: "an address",
    Use.MASK: "a mask",
    Use.BRANCH: "a branch",
    Use.ATOMIC: "an atomic's operand",
    Use.PIXEL: "a pixel",
    Use.WORK_ITEM: "the choice of a work-item",
}
_QUANTITIES = {
    Quantity.BASE: "base address",
    Quantity.WIDTH: "width in bytes",
    Quantity.HEIGHT: "height",
    Quantity.PITCH: "pitch in bytes",
    Quantity.X: "block's x in bytes",
}
_RELATIONS = {
    Relation.AT_LEAST: "at least",
    Relation.AT_MOST: "at most",
    Relation.MULTIPLE_OF: "a multiple of",
}
_TRAPS = {
    Trap.EXCEPTION: "raises an exception",
    Trap.WILD_JUMP: "jumps to an address at which no function or return point lies",
    Trap.ILLEGAL_INSTRUCTION: "runs into bytes that are no instruction",
}
# A mask, a quotient that is multiplied again, a remainder that is subtracted, or a helper for one of these.
_ROUNDING = re.compile(
    r"&\s*\(*\s*(?:[~-]|0x[\da-f]*0[ul]*\b)|/\s*\w+\s*\)?\s*\*|>>\s*\w+\s*\)?\s*<<|-[^,;]*%"
    r"|\w*(?:round|floor|trunc|align(?!ment|ed\b))\w*\s*(?:<[^<>]*>)?\(",
    re.IGNORECASE,
)


def words_for(record: Record) -> Words | None:
    """None if there is nothing wrong after all."""
    if record.problem in _PLAIN:
        kind, pattern = _PLAIN[record.problem]
        return Words(kind, _filled(pattern, record), {})
    if record.problem in _OF_ACCESS:
        return _of_access(record, *_OF_ACCESS[record.problem])
    return _RULES[record.problem](record)


def message_of(record: Record) -> str:
    """Also of a refusal."""
    if record.problem == "GROUP_TOO_LARGE":
        pattern = "error: in kernel '{kernel}': a group has {size} work-items, but {text} allows it {limit}"
        record.text = record.text or "the GPU"
        return _filled(pattern, record) + " with 256 registers" * bool(record.facts.has_large_registers)
    if record.problem in _REFUSALS:
        return _filled(_REFUSALS[record.problem], record)
    words = words_for(record)
    return words.message if words else ""


def _filled(pattern: str, record: Record) -> str:
    return pattern.format(**vars(record.facts), text=record.text, kernel=record.own.kernel)


def _words(*problems: str) -> Callable[[Callable[[Record], Words | None]], None]:
    return lambda rule: _RULES.update(dict.fromkeys(problems, rule))


def _access(side: Any) -> str:
    return AccessKind(side.access).name.lower().replace("_", " ")


def _of_access(record: Record, kind: str, rest: str, **details: Any) -> Words:
    access, size = _access(record.own), record.own.size
    facts = {"access": access, "size": size, "lane": record.lane, **places.details_of(record), **details}
    message = f"{access} of {counted(size, 'byte')} at {place_of(record)}{rest}"
    return Words(kind, message, facts | ({"withheld": True} if record.is_withheld else {}))


def _other(record: Record, **more: Any) -> Details:
    side = record.other
    return {
        "access": _access(side),
        "size": side.size,
        "site": site_of(side.site),
        **more,
        **ids_of(record, side),
    }


def _origin(record: Record) -> Details:
    return {"origin": site_of(record.note)} if record.note else {}


@_words("OUTSIDE")
def _outside(record: Record) -> Words:
    unused = "; nothing uses its value" * record.is_warning
    if (offset := places.offset_of(record)) < 0:
        rest = f": it starts {counted(-offset, 'byte')} before the start{unused}"
        return _of_access(record, "out-of-bounds", rest, bytes_before_start=-offset)
    excess = offset + record.own.size - record.memory.size
    rest = f": it ends {counted(excess, 'byte')} past the end{unused}"
    return _of_access(record, "out-of-bounds", rest, bytes_past_end=excess)


@_words("BEYOND_RANGE")
def _beyond_range(record: Record) -> Words:
    first, last = record.facts.first, record.facts.end - 1
    rest = f": its accessor's range is bytes {first} to {last}"
    return _of_access(
        record, "out-of-bounds", rest + ", and ESIMD ignores an accessor's offset" * bool(first)
    )


@_words("NOT_USM")
def _not_usm(record: Record) -> Words:
    if record.address < _NULL_PAGE:
        return _of_access(record, "not-usm", ": a null pointer, outside all USM allocations and buffers")
    return _of_access(record, "not-usm", ": host memory that is not USM, so a GPU cannot reach it")


@_words("WRAPPED")
def _wrapped(record: Record) -> Words:
    rest = f": its 32-bit offset wrapped, and in 64 bits would be {record.facts.true_offset}"
    return _of_access(record, "wrapped-offset", rest, true_offset=record.facts.true_offset)


@_words("MISALIGNED")
def _misaligned(record: Record) -> Words | None:
    """Where the headers drop an offset's low bits, the optimiser deletes the source's own rounding."""
    if record.facts.dropped_bits and _ROUNDING.search(statement_at(site_of(record.own.site))):
        return None
    alignment, verb = record.facts.alignment, "promises" if record.is_warning else "needs"
    excess = record.address % alignment
    rest = f": it {verb} {alignment}-byte alignment, and is {counted(excess, 'byte')} past that"
    return _of_access(record, "misaligned", rest, alignment=alignment, bytes_past_alignment=excess)


@_words(*_RACES)
def _race(record: Record) -> Words:
    details = {"other": _other(record)} | ({"fence": site_of(record.note)} if record.note else {})
    sides = {side.access: side for side in (record.own, record.other)}
    if sides.keys() == {AccessKind.WRITE, AccessKind.ATOMIC_READ}:
        details["flag_store"] = site_of(sides[AccessKind.WRITE].site)
    return _of_access(record, "data-race", _RACES[record.problem].format(_access(record.other)), **details)


@_words("STORES_UNDEFINED")
def _stores_undefined(record: Record) -> Words:
    return _of_access(
        record, "uninitialized", ": it stores a value that comes from undefined ones", **_origin(record)
    )


@_words("UPDATES_UNDEFINED")
def _updates_undefined(record: Record) -> Words:
    return _of_access(record, "uninitialized", ": nothing has written that memory", **_origin(record))


@_words("USES_UNDEFINED")
def _uses_undefined(record: Record) -> Words:
    use = _USES[record.facts.use]
    details = {"use": use.partition(" ")[2], "lane": record.lane, **_origin(record)}
    return Words("uninitialized", f"{use} depends on an undefined value", details)


@_words("OVERFLOW", "NOT_A_NUMBER")
def _not_finite(record: Record) -> Words:
    facts, is_nan = record.facts, record.problem == "NOT_A_NUMBER"
    operands = struct.unpack("4d", struct.pack("4q", facts.a, facts.b, facts.c, facts.d))[
        : facts.operand_count
    ]
    result = "NaN" if is_nan else "-inf" if facts.is_negative else "inf"
    type = Format(facts.format).name.lower().replace("bf16", "bfloat16")
    listed = (
        ", ".join(f"{n:.9g}" for n in operands)
        or f"operands that are all {'numbers' if is_nan else 'finite'}"
    )
    message = f"'{site_of(record.own.site).get('operation', '')}' gives the {type} {result} from {listed}"
    message += "" if record.is_warning else ", and its work-group then stores an infinity or a NaN"
    details = {"lane": record.lane, "result": result, "operands": [f"{n:.17g}" for n in operands]}
    return Words("nan" if is_nan else "float-overflow", message, details)


@_words("REGION")
def _region(record: Record) -> Words:
    facts, access = record.facts, _access(record.own)
    size = facts.lanes * facts.element_bytes
    message = (
        f"{access} of {size} bytes: a region of {counted(facts.lanes, 'element')} leaves its vector of "
        f"{facts.length}, and reaches element {facts.element}"
    )
    vector = {"kind": "vector", "size": facts.length * facts.element_bytes, "elements": facts.length}
    details = {
        "access": access,
        "size": size,
        "lane": record.lane,
        "element": facts.element,
        "allocation": vector,
    }
    return Words("region-out-of-bounds", message, details)


@_words("SURFACE_RULE")
def _surface_rule(record: Record) -> Words:
    facts, access = record.facts, _access(record.own)
    quantity, relation = _QUANTITIES[facts.quantity], _RELATIONS[facts.relation]
    value = hex(facts.value) if facts.quantity == Quantity.BASE else facts.value
    message = (
        f"2D block {access} of {facts.size} bytes: "
        f"the {quantity} is {value}, and must be {relation} {facts.limit}"
    )
    details = {"access": access, "size": facts.size, "quantity": quantity, "value": facts.value}
    return Words("invalid-2d-surface", message, details | {"must_be": relation, "limit": facts.limit})


@_words("STUCK_WITHOUT_SIGNAL")
def _stuck_without_signal(record: Record) -> Words:
    message = _filled("waits at barrier {id} without having signalled it as a consumer" + _ENDED, record)
    return Words("deadlock" if record.facts.id else "barrier-divergence", message, {})


@_words("ASSERTION")
def _assertion(record: Record) -> Words:
    return Words(
        "assertion", f"assertion `{record.text}` failed", {"file": record.note, "line": record.facts.line}
    )


@_words("TRAP")
def _trap(record: Record) -> Words:
    return Words("crash", _TRAPS[record.facts.why], {})


@_words("DIFFERS")
def _differs(record: Record) -> Words:
    facts = record.facts
    binary, ir = (
        struct.pack("2q", *halves)[: facts.shown].hex(" ")
        for halves in ((facts.binary, facts.more_binary), (facts.ir, facts.more_ir))
    )
    is_buffer = record.memory.kind == MemoryKind.BUFFER
    place = (
        f"offset {places.offset_of(record)} of the buffer in argument {record.memory.argument}"
        if is_buffer
        else place_of(record)
    )
    message = (
        f"at {place}, the machine code leaves {binary} where the IR leaves {ir}; "
        f"{facts.elements} elements differ in all"
    )
    return Words("miscompile", message, {"binary": binary, "ir": ir, "elements": facts.elements})


@_words("FAILS_AS_BINARY")
def _fails_as_binary(record: Record) -> Words:
    failure = (
        record.text.removeprefix("it ") if record.text.startswith("it ") else f"has an error: {record.text}"
    )
    return Words("miscompile", f"unlike its IR, the machine code {failure}", {})


def _between_commands(record: Record, kind: str, message: str) -> Words:
    return Words(
        kind, message, {"access": _access(record.own), "other": _other(record, kernel=record.other.kernel)}
    )


def _verb(side: Any) -> str:
    return "writes" if side.access in (AccessKind.WRITE, AccessKind.ATOMIC_WRITE) else "reads"


@_words("UNORDERED")
def _unordered(record: Record) -> Words:
    rest = f"no event, wait or in-order queue orders it with an earlier command's {_access(record.other)}"
    return _between_commands(record, "data-race", f"{_access(record.own)} at {place_of(record)}: {rest}")


@_words("EARLY_ACCESS")
def _early_access(record: Record) -> Words:
    rest = f"the host has not waited for the command that {_verb(record.other)} there"
    return _between_commands(record, "data-race", f"{_access(record.own)} at {place_of(record)}: {rest}")


@_words("DEVICE_MEMORY")
def _device_memory(record: Record) -> Words:
    message = f"{_access(record.own)} at {place_of(record)}, which only kernels and copies can reach"
    return Words("device-memory-on-host", message, {"access": _access(record.own)})


@_words("COPY_OUTSIDE", "COPY_OF_FREED")
def _bad_copy(record: Record) -> Words:
    start = f"a copy or fill {_verb(record.own)} {record.own.size} bytes at {place_of(record)}"
    if record.problem == "COPY_OF_FREED":
        return Words("use-after-free", f"{start}, which has been freed", {})
    return Words("out-of-bounds", f"{start}, and so passes its end", {})


@_words("BORROWED_FREED")
def _borrowed_freed(record: Record) -> Words:
    role = "source" if record.own.access == AccessKind.READ else "target"
    message = (
        f"the {role} of this copy of {record.own.size} bytes is freed before anything has waited for the copy"
    )
    return Words("use-after-free", message, {})


@_words("FREED_EARLY", "FREED_WHILE_GIVEN")
def _freed_early(record: Record) -> Words:
    start = f"{places.name_of(record.memory)} is freed before anything has waited for"
    if record.problem == "FREED_WHILE_GIVEN":
        return Words(
            "use-after-free", f"{start} kernel '{shortened(record.text)}', which has a pointer to it", {}
        )
    details = {"other": _other(record, kernel=record.other.kernel)}
    return Words("use-after-free", f"{start} the command that {_verb(record.other)} it", details)
