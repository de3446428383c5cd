from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter
from esimd_lower._native import abi


class Stores(Instrument):
    """Notes what is written outside SLM: for `--compare`, and so that what machine code stores is defined."""

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        return Question(_always, abi.JUDGE_STORE) if op.writes and op.space is not Space.SLM else None


def _always(emit: Emitter, lanes: Lanes) -> Doubt:
    return Doubt(emit.any(lanes.access.mask))
