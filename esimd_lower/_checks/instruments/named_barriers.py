from collections.abc import Sequence

from esimd_lower._checks.instrument import Instrument
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.operations import Barrier
from esimd_lower._native import abi
from esimd_lower._semantics import state

_GRANTED = (0, 1, 2, 4, 8, 16, 24, 32)  # the back end rounds a kernel's number up to one of these


class NamedBarriers(Instrument):
    """A named barrier must be one of those that its kernel has reserved."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        operations = (item for subject in subjects for step in subject.steps for item in step.operations)
        has_plain = any(isinstance(item, Barrier) and item.id is None for item in operations)
        self._reserved = int(subjects[0].kernel.attribute("VCNamedBarrierCount") or 0) + has_plain
        self._is_known = subjects[0].kernel.attribute("VCFunction") is not None

    def before_barrier(self, step: Step, barrier: Barrier) -> None:
        if self._is_known and barrier.id and not barrier.is_wait:
            granted = next((count for count in _GRANTED if count >= self._reserved), _GRANTED[-1])
            state.call_layer(step.emit, abi.CHECK_RESERVATION, step.site, barrier.id, self._reserved, granted)
