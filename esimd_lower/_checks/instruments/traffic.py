from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Emitter
from esimd_lower._native import abi


class Traffic(Instrument):
    """Counts what each access moves, for `--profile`. It finds no fault."""

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        return Question(_always, abi.JUDGE_TRAFFIC)


def _always(emit: Emitter, lanes: Lanes) -> Doubt:
    return Doubt(emit.any(lanes.access.mask))
