"""All that the C shares with kernels and with Python. `header()` writes it as `abi.h`."""

import enum
import signal

from esimd_lower._native import records
from esimd_lower._native.declarations import (
    BOOL,
    STRING,
    U32,
    U64,
    LayerFunction,
    Struct,
    Type,
    c_enum,
    c_table,
    pointer,
)

SLM_WINDOW = 1 << 24
"""The bytes that an offset into SLM can reach."""
SURFACES = 256
FEW_BUFFERS = 12
"""What the smaller of the two stubs takes. The other takes `SURFACES`."""
UNKNOWN_EXTENT, SLM_EXTENT, FIRST_ARGUMENT_EXTENT = range(3)
"""Places in `launch.extents`. After the arguments come the pointers inside them."""
NO_SITE = NO_ARGUMENT = 2**31 - 1
UNTRACED, NEVER_WRITTEN, COMPUTED = 0x7E, 0x7F, 0x80
"""In the shadow of a byte; see `instruments/shadows.py`."""
GRANULE_BITS, ORDINARY_GRANULE_BITS = 4, 1
"""The race detector has a cell of 32 bits for each 2**n bytes. Its top bit says that reads change nothing."""
SOCKET_NAME = "server"
COMMAND_PREFIX = "esimd-run: "
MEETING_VALUES = 16
"""The bytes from the start of a `SHARED` to the values that follow it."""
KERNEL_ENTRY = "esimd_run"
"""What a kernel's library exports: `void esimd_run(uint64_t count, struct item *)` runs `count` work-items,
which follow each other in dimension 0."""


FAILURES = {
    "PREFIX": f"{COMMAND_PREFIX}error: ",
    "NO_MEMORY": "out of memory",
    "NO_MEMORY_FOR_RACES": "out of memory for --check=races",
    "TOO_MANY_ACCESSES": "this launch makes too many accesses for --check=races",
    "NO_SHADOW": "cannot reserve the address space that --check=uninit needs",
    "NO_STACK": "cannot map a stack for a work-item",
    "NO_SLM": "cannot map memory for SLM",
    "NO_IMAGE": "a media block is moved to or from something that is no image",
    "NO_VARIABLE": "the CPU runtime has no variable %s",
    "NO_SYMBOL": "the SYCL runtime has no %s",
    "OF_A_CHILD": "%s fails, for %s",
    "NOT_STARTED": "this OpenCL layer must be started by esimd-run",
    "NO_ANSWER": "the server of esimd-run does not answer; a program cannot outlive that command",
    "NO_TRANSLATION": "error: the translator of ESIMD kernels did not finish",
    "UNTRANSLATED": "its translation did not finish",
    "CUT_OFF": "an answer of the server is cut off",
    "CANNOT_LOAD": "cannot load a kernel's code: %s",
    "CANNOT_STORE": "cannot store this finding in %s (%m)",
    "CANNOT_RECORD": "the CPU runtime cannot add a check to this graph",
    "LOCK_RULE": "the OpenCL layer has broken its own rules for locks",
    "INTERRUPTED": "it was interrupted",
    "ENDLESS": "it does not end",
    **{
        name: f"it crashed with {name} ({signal.strsignal(signal.Signals[name])})"
        for name in ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL")
    },
}
"""Words for what happens when the server cannot be asked for any. Some are formats for `printf`."""


class Check(enum.IntFlag):
    NOTHING = 0
    MEMORY = 1
    RACES = 2
    UNINIT = 4
    NAN = 8

    @classmethod
    def named(cls, names: str | None) -> "Check":
        """Memory, and those in a list with commas."""
        known = {name: item for item in cls for name in item.names} | {"all": ~cls.NOTHING}
        found = cls.NOTHING if names is None else cls.MEMORY
        for name in filter(None, map(str.strip, (names or "").split(","))):
            if name not in known:
                raise ValueError(f"'{name}' is none of {', '.join(known)}")
            found |= known[name]
        return found

    @property
    def names(self) -> list[str]:
        return [str(item.name).lower() for item in self]


NEED_IR = Check.UNINIT | Check.NAN
"""Machine code computes with lanes that mean nothing, so these checks would find faults everywhere in it."""


class Way(enum.IntEnum):
    """To run a kernel."""

    IR = 0
    BINARY = 1
    VARIED = 2
    """Its IR, with other results wherever a compiler or a GPU may choose."""


class Mode(enum.IntEnum):
    """What is done with SPIR-V. A binary without any always runs as it is."""

    IR = 0
    BINARY = 1
    COMPARE = 2

    @classmethod
    def named(cls, binary: bool, compare: bool) -> "Mode":
        """To compare is to run the binary too."""
        return cls.COMPARE if compare else cls.BINARY if binary else cls.IR


class Trap(enum.IntEnum):
    """Why machine code cannot go on."""

    EXCEPTION = 0
    WILD_JUMP = 1
    ILLEGAL_INSTRUCTION = 2


class ArgumentKind(enum.IntEnum):
    VALUE = 0
    SURFACE = 1
    POINTER = 2
    """USM, or a buffer in pointer mode."""
    LOCAL = 3
    IMAGE = 4


class Trait(enum.IntFlag):
    """What a kernel may do."""

    WAITS = 1
    USES_SLM = 2
    PRINTS = 4
    WRITES_ANYWHERE = 8
    """Through a pointer that is not among its arguments."""
    ORDERS_PAIRS = 16
    """It orders some work-items but not others: by named barriers, or through flags."""
    SIZES_SLM = 32
    """By an `slm_init` whose size is known only at run time."""
    HAS_LANES = 64
    """Its sub-groups are threads, of which each passes a barrier as a whole."""
    SUSPENDS = 128
    """It returns at each barrier, and can go on from `item.frame`."""
    MAY_SIGNAL = 256
    """It has a wide fence and atomics, by which it may hand its results to the host or to another launch."""
    IS_BINARY = 512
    SETTLES_READS = 1024
    """This and the next switch on two shortcuts of the race detector."""
    NOTES_BLOCKS = 2048
    IS_ORDINARY = 4096
    """Then all its work-items must wait at the same barrier."""
    SHADOWS_STACK = 8192
    IS_HANDWRITTEN = 16384
    """Machine code without SPIR-V, as oneDNN's is. That relies on more than the documents promise."""


class Meeting(enum.IntEnum):
    """Who is waited for at a rendezvous."""

    OF_GROUP = 0
    OF_ALL = 1
    """A sub-group. If some do not come, that is a finding, and the others go on."""
    OF_SOME = 2
    STEP = 3
    """Like the last, but it orders nothing."""
    OF_PAIR = 4
    """Two threads, neither of which can go on alone."""


class AccessKind(enum.IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC_READ = 2
    ATOMIC_WRITE = 3

    @classmethod
    def of(cls, writes: bool, is_atomic: bool) -> "AccessKind":
        return cls(writes + 2 * is_atomic)


class MemoryKind(enum.IntEnum):
    UNKNOWN = 0
    """The address was not traced to a pointer."""
    PRIVATE = 1
    VARIABLE = 2
    NOT_USM = 3
    """It was traced to a pointer that is in no allocation."""
    BUFFER = 4
    IMAGE = 5
    SLM = 6
    LOCAL_ACCESSOR = 7
    GROUP_VARIABLE = 8
    HOST = 9
    """From here on, they are allocations: three kinds of USM, and tensors."""
    DEVICE = 10
    SHARED = 11
    TENSOR = 12


class Request(enum.IntEnum):
    """To the server, which has a function for each."""

    SETTINGS = 0
    ROUTE = 1
    CPU_OPTIONS = 2
    MODULE = 3
    KERNEL = 4
    STUBS = 5
    MESSAGE = 6
    HEADLINE = 7
    REMAINDER = 8
    VERDICT = 9


class Reach(enum.IntEnum):
    """Of a fence: SLM, global memory for the group, or global memory for all."""

    SLM = 0
    GROUP = 1
    ALL = 2


class Format(enum.IntEnum):
    """Of floating-point numbers."""

    HALF = 0
    FLOAT = 1
    DOUBLE = 2
    BF16 = 3
    BF8 = 4
    HF8 = 5


class Use(enum.IntEnum):
    """Of a value that must be defined."""

    ADDRESS = 0
    MASK = 1
    BRANCH = 2
    ATOMIC = 3
    PIXEL = 4
    WORK_ITEM = 5


class Quantity(enum.IntEnum):
    """Of a 2D block. All but the height are in bytes."""

    BASE = 0
    WIDTH = 1
    HEIGHT = 2
    PITCH = 3
    X = 4


class Relation(enum.IntEnum):
    AT_LEAST = 0
    AT_MOST = 1
    MULTIPLE_OF = 2


_IDS = U64.times(3)  # in OpenCL's order, which is the reverse of SYCL's

SURFACE = Struct(
    "surface", start=U64, size=U64, pitch=U32, row_bytes=U32, rows=U32
)  # these three of an image
ARGUMENT = Struct(
    "argument",
    address=U64,  # of a buffer, of USM or of a value's bytes; a local accessor's offset in SLM
    size=U64,
    memory=pointer("void"),  # OpenCL's handle of a buffer or image
    kind=U32,
    pixel_bytes=U32,  # this and the rest are an image's
    row_bytes=U32,
    rows=U32,
    pitch=U64,
    range_start=U64,  # as in an extent
    range_end=U64,
)
# The memory that a pointer may reach. For surfaces and SLM, an "address" is an offset.
EXTENT = Struct(
    "extent",
    **records.MEMORY.members,
    limit=U64,  # `size`, or zero if every access has to be looked at
    base=U64,  # of a surface: the real address of offset zero
    cells=pointer("const uint32_t"),  # of its granules, once the race detector has found a settled one
    range_start=U64,  # the part of a buffer that its accessors cover, from `start` on; no end if unknown
    range_end=U64,
    is_freed=BOOL,
    is_foreign=BOOL,  # USM of another context
    may_be_written=BOOL,
    may_race=BOOL,
    is_noted=BOOL,  # in the launch's footprint
)
# One run of a kernel.
LAUNCH = Struct(
    "launch",
    layer_functions=pointer("void *const"),
    arguments=ARGUMENT.pointer,
    variables=pointer("void *const"),  # the addresses of those that kernels share
    extents=EXTENT.pointer,
    command=pointer("const struct command"),
    checks=pointer("struct checks"),
    global_offset=_IDS,
    global_size=_IDS,
    local_size=_IDS,
    group_count=_IDS,
    dimensions=U32,
    seed=U64,  # of a varied run
    slm_size=U64,
    shadow=U64,  # that of an address is at `shadow + (address & shadow_mask)`
    shadow_mask=U64,
    surfaces=SURFACE.type.times(SURFACES),  # by the position of their argument
)
ITEM = Struct(
    "item",
    launch=LAUNCH.pointer,
    group=pointer("struct group"),
    slm=pointer("char"),  # a multiple of 4 GiB
    private_variables=pointer("void *"),
    slot=U64,  # its group's number among those that run at the same time
    global_id=_IDS,
    local_id=_IDS,
    group_id=_IDS,
    frame=pointer("char"),  # of a kernel that suspends
    stopped_at=U32,  # the site of its barrier
)
# An access that a check has doubts about.
MESSAGE = Struct(
    "message",
    extent=pointer("const struct extent"),
    variables=pointer("const struct extent"),  # up to an unknown one; null where the callers' are not known
    addresses=pointer("const uint64_t"),
    enabled=pointer("uint8_t"),  # a check switches off the lanes that must not go ahead
    data=STRING,  # the registers that are stored, or null
    lane_stride=U32,  # in those
    element_stride=U32,
    bytes=U64,  # of each lane
    site=U32,
    kind=U32,
    lanes=U32,
    element_bytes=U32,
    acquires=BOOL,  # an atomic whose result the kernel looks at
)

# What work-items that have met can all read. The absent have a bit each.
SHARED = Struct("shared", absent=U32, is_folded=U32)

NUMBERS = Struct("numbers", data=pointer("const void"), count=U32, format=U32)

BLOCK_2D = Struct(
    "block_2d",
    first=pointer("char"),  # the first byte of its first row that is not left of the surface
    registers=pointer("char"),
    pitch=U64,
    enabled=U64,  # a bit for each row
    skipped=U32,  # the bytes of each row that lie left of the surface, and then those inside it
    kept=U32,
    register_bytes=U32,
    element_bytes=U32,
    blocks=U32,
    width=U32,
    height=U32,
    most_rows=U32,
    is_transposed=BOOL,
    is_vnni=BOOL,
    is_store=BOOL,
)

BYTES = Struct("bytes", data=Type("char *", STRING.ctype), size=U64)
# How to translate.
TARGET = Struct("target", options=STRING, checks=U32, mode=U32)
KERNEL_FACTS = Struct(
    "kernel_facts",
    argument_count=U64,
    buffer_count=U64,
    value_bytes=U64,
    sub_group_size=U64,  # zero if the translation chooses it
    slm_size=U64,
    required_size=_IDS,  # of its work-groups; zeros if any will do
    largest_group=U64,  # on the stated GPU, or zero
    slm_limit=U64,
    has_large_registers=BOOL,
    is_ordinary=BOOL,
)
# An argument, a pointer inside one, or a work-group variable of `size` bytes at this offset in SLM.
ROOT = Struct(
    "root",
    argument=U32,
    offset=U32,
    size=U32,
    is_written=U32,
    stride=U32,
    needs_groups_of_one=U32,
    pitch=U32,
    pitch_argument=U32,
)
SETTINGS = Struct(
    "settings",
    target=TARGET.type,
    limits=KERNEL_FACTS.type,  # of ordinary kernels
    device=STRING,
    allocation_limit=U64,
    parameter_limit=U64,
    eu_width=U64,
    seed=U64,
    is_shuffled=BOOL,
    is_debugged=BOOL,
)
EMBEDDED_PROGRAM = Struct("embedded_program", image=pointer("struct image"), error=STRING)
EMBEDDED_LAUNCH = Struct(
    "embedded_launch",
    queue=pointer("void"),
    symbol=STRING,
    findings_folder=STRING,
    offset=pointer("const size_t"),
    global_size=pointer("const size_t"),
    local_size=pointer("const size_t"),
    arguments=BYTES.pointer,
    argument_count=U32,
    dimensions=U32,
    arguments_set=U32,  # from here on, the answer
    refusal=STRING,
    failure=STRING,
)

LAYER_FUNCTIONS: list[LayerFunction] = []
"""In the order of `launch.layer_functions`."""


def _function(name: str, *parameters: Type, result: Type | None = None) -> LayerFunction:
    LAYER_FUNCTIONS.append(LayerFunction(name, parameters, result))
    return LAYER_FUNCTIONS[-1]


_SITE = U32

SIGNAL_GROUP = _function("signal_group", _SITE)
SIGNAL_NAMED = _function("signal_named", _SITE, U32, U32, U32, U32)  # id, role, producers, consumers
WAIT = _function("wait_at_barrier", _SITE, U32)
SIGNAL_ALL, WAIT_FOR_ALL = _function("signal_all_groups", _SITE), _function("wait_for_all_groups", _SITE)
SPIN = _function("spin", _SITE)  # `NO_SITE` unless the loop does nothing but wait
STOP_POLLING = _function("stop_polling")
SIGNAL_THREAD = _function("signal_thread", _SITE, U32)  # for so many work-items
# The kind, the first work-item, their number, those that are needed, a value and its size.
RENDEZVOUS = _function("rendezvous", _SITE, U32, U32, U32, U32, STRING, U32, result=STRING)
MOVE_BLOCK_2D = _function("move_block_2d", pointer("const struct block_2d"))
# Whether it is a store, the surface, x, y, the size, the registers and their size.
MOVE_MEDIA_BLOCK = _function("move_media_block", U32, U32, U32, U32, U32, pointer("char"), U32)
REFUSE_SEND = _function("refuse_send", _SITE, U32)
RESERVE_SLM = _function("reserve_slm", _SITE, U32)
ASSERTION_FAILED = _function("assertion_failed", _SITE, STRING, STRING, U32)  # condition, file, line
TRAP = _function("trap", _SITE, U32, STRING)  # why, and the buffer of an assertion
WATCH_CLOCK = _function("watch_clock")
PRINT_BUFFER = _function("print_buffer", STRING, U32)
# For each line, its site and the instructions and messages that it has executed; the number of lines.
COUNT_EXECUTED = _function("count_executed", pointer("const uint64_t"), U32)

FIND_EXTENT = _function("find_extent", U64, MESSAGE.members["variables"], result=MESSAGE.members["extent"])
# The kind, the extent, the address and the size. Gives whether it has left nothing for `judge_races`.
NOTE_PLAINLY = _function("note_plainly", _SITE, U32, MESSAGE.members["extent"], U64, U64, result=U32)
NOTE_FENCE = _function("note_fence", _SITE, U32)  # a bit for each `Reach`
NOTE_UNFENCED_SIGNAL = _function("note_unfenced_signal")
CHECK_RESERVATION = _function(
    "check_reservation", _SITE, U32, U32, U32
)  # the id, barriers asked for, granted
REPORT_UNDEFINED = _function(
    "report_undefined", _SITE, U32, STRING, U32, U32
)  # a use, a shadow, lanes, their bytes
MARK_SHADOW = _function("mark_shadow", U64, U64, U32)  # address, size, code
COPY_SHADOW = _function("copy_shadow", U64, U64, U64)  # target, source, size
JUDGE_SHADOW = _function(
    "judge_shadow", _SITE, U32, pointer("const uint64_t"), STRING, U32, U64
)  # kind, lanes
# The result and the operands, their number, and whether the operation is lane-wise.
JUDGE_NUMBERS = _function("judge_numbers", _SITE, NUMBERS.pointer, U32, U32)
NOTE_STORED_NUMBERS = _function("note_stored_numbers")
NOTE_ACQUIRE = _function("note_acquire")
# Kind, lanes, bytes of an element, the vector's length, each lane's index, whether it is outside.
REPORT_REGION = _function(
    "report_region", _SITE, U32, U32, U32, U32, pointer("const int32_t"), pointer("const uint8_t")
)
(
    JUDGE_2D_SURFACE,
    JUDGE_WRAPPING,
    JUDGE_BOUNDS,
    JUDGE_ALIGNMENT,
    JUDGE_RACES,
    JUDGE_FOOTPRINT,
    JUDGE_TRAFFIC,
    JUDGE_STORE,
) = (
    _function(f"judge_{name}", MESSAGE.pointer, pointer("const int64_t"))  # the check's own facts
    for name in ("2d_surface", "wrapping", "bounds", "alignment", "races", "footprint", "traffic", "store")
)


def header() -> str:
    declared = globals().items()
    enums = (item for _, item in declared if isinstance(item, enum.EnumType))
    return "\n".join(
        [
            "/* Generated from abi.py, which has the comments. */\n#pragma once",
            "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>",
            *(f"enum {{ {name} = {item} }};" for name, item in declared if type(item) is int),
            *(
                f'#define {name} "{globals()[name]}"'
                for name in ("SOCKET_NAME", "COMMAND_PREFIX", "KERNEL_ENTRY")
            ),
            *(f'#define FAILURE_{name} "{text}"' for name, text in FAILURES.items()),
            *records.declarations(),
            *map(c_enum, enums),
            *(str(item) for _, item in declared if isinstance(item, Struct)),
            *map(str, LAYER_FUNCTIONS),
            c_table("LAYER_FUNCTIONS", LAYER_FUNCTIONS),
            "",
        ]
    )
