"""The kinds of finding. docs/findings.md explains each."""

from typing import NamedTuple

from esimd_lower._native.abi import Check


class Kind(NamedTuple):
    description: str
    check: Check = Check.MEMORY
    """That finds it. `NOTHING` if it is always found."""
    is_bad_address: bool = False
    """Then a write of this kind is withheld."""


KINDS = {
    "out-of-bounds": Kind("An access lies outside its allocation", is_bad_address=True),
    "use-after-free": Kind("Memory is used after it has been freed", is_bad_address=True),
    "not-usm": Kind("A kernel uses memory that its device cannot reach", is_bad_address=True),
    "device-memory-on-host": Kind("The host touches device memory"),
    "misaligned": Kind("An address is less aligned than is needed or promised"),
    "wrapped-offset": Kind("An offset does not fit in 32 bits"),
    "region-out-of-bounds": Kind("A region reaches outside its vector", is_bad_address=True),
    "invalid-2d-surface": Kind("A 2D block breaks a rule of the hardware"),
    "data-race": Kind("Nothing orders two accesses to the same memory", Check.RACES),
    "barrier-divergence": Kind("Only some work-items reach a barrier or a group operation", Check.NOTHING),
    "deadlock": Kind("A work-item waits for something that never comes", Check.NOTHING),
    "invalid-barrier": Kind("A named barrier is misused", Check.NOTHING),
    "miscompile": Kind(
        "The machine code does something else than the IR that it was built from", Check.NOTHING
    ),
    "uninitialized": Kind("A value is used that was never written", Check.UNINIT),
    "nan": Kind("An operation makes a NaN from numbers", Check.NAN),
    "float-overflow": Kind("An operation makes an infinity from finite numbers", Check.NAN),
    "crash": Kind("A kernel inside Python crashes, or is interrupted", Check.NOTHING),
    "assertion": Kind("An assertion fails", Check.NOTHING),
    "unknown-message": Kind("A raw send cannot be decoded", Check.NOTHING),
    "invalid-slm-size": Kind("A kernel asks for more SLM than there is", Check.NOTHING),
}
