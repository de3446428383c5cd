"""What instrumented kernels and the C code in layer/ agree on. checked.h holds the other copy."""

from enum import IntEnum, IntFlag

from esimd_lower._cpu.abi import HOST_PREFIX
from esimd_lower._ir import Value

POINTER = "ptr"
NULL = Value(POINTER, "null")

EXTENT_WORDS = 9
EXTENT = f"[{EXTENT_WORDS} x i64]"
UNKNOWN_EXTENT, SLM_EXTENT, FIRST_ARGUMENT_EXTENT = range(3)

ACQUIRES = 4
"""Added to an `AccessKind`."""


class AccessKind(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC_READ = 2
    ATOMIC_WRITE = 3


class ExtentKind(IntEnum):
    UNKNOWN = 0
    PRIVATE = 1
    VARIABLE = 2


class Trait(IntFlag):
    WRITES_ANYWHERE = 1
    ORDERS_PAIRS = 2


class Reach(IntEnum):
    SLM = 0
    ALL = 1


def i32(number: int) -> Value:
    return Value("i32", str(int(number)))


def as_address(pointer: Value) -> str:
    """The instruction that gives a pointer, which may be an i64 already, as an i64."""
    return f"{'bitcast' if pointer.type == 'i64' else 'ptrtoint'} {pointer} to i64"


def host_function(name: str) -> str:
    """The declaration through which a kernel reaches `esimd_host_<name>`."""
    return HOST_PREFIX + name
