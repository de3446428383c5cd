"""Barriers and fences."""

from functools import partial

from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.operations import Barrier, Fence, Operation
from esimd_lower._ir.values import i32

SIGNAL, WAIT = Barrier(is_wait=False), Barrier(is_wait=True)

_PRODUCER_AND_CONSUMER = i32(0)
_LOCAL_BARRIER = 1 << 5  # among the flags of `fence`
_IMAGE_FENCE, SLM_FENCE, _SUB_SLICE_SCOPE = 2, 3, 1  # operands of `lsc.fence`
_SPIRV_WORK_GROUP = 2  # SPIR-V's scopes widen as their numbers fall


def _named_barrier(call: Call) -> list[Operation]:
    counts = (_PRODUCER_AND_CONSUMER, call["threads"], call["threads"])
    return [
        SIGNAL._replace(id=call["id"], counts=counts) if call.number("mode") else WAIT._replace(id=call["id"])
    ]


def _arrival(call: Call) -> list[Operation]:
    return [SIGNAL._replace(id=call["id"], counts=(call["role"], call["producers"], call["consumers"]))]


def _fence(call: Call) -> list[Operation]:
    """GenX's, or LLVM's own. With the local flag, as in `barrier()`, it orders memory within a group."""
    flags = call["flags"].integer if call.named else 0
    return [Fence(is_within_group=bool((flags or 0) & _LOCAL_BARRIER))]


def _lsc_fence(call: Call) -> list[Operation]:
    """It waits for one data port alone."""
    is_for_slm = call["memory"].integer == SLM_FENCE
    is_for_global = call["memory"].integer not in (SLM_FENCE, _IMAGE_FENCE)
    return [Fence(is_for_slm, is_for_global, is_for_slm or (call["scope"].integer or 0) <= _SUB_SLICE_SCOPE)]


def _spirv_barrier(halves: tuple[Barrier, ...], call: Call) -> list[Operation]:
    """One that is narrower than the group has only this work-item to wait for."""
    scope, memory = (
        _SPIRV_WORK_GROUP if item.integer is None else item.integer for item in call.operands[:2]
    )
    waits = [half._replace(spans_groups=scope < _SPIRV_WORK_GROUP) for half in halves]
    return [
        Fence(is_within_group=memory >= _SPIRV_WORK_GROUP),
        *(waits if scope <= _SPIRV_WORK_GROUP else ()),
    ]


DECODERS: dict[str, Decoder] = {
    "barrier": lambda _: [SIGNAL, WAIT],
    "sbarrier": lambda call: [SIGNAL if call.number("signal") else WAIT],
    "nbarrier": _named_barrier,
    "nbarrier.arrive": _arrival,
    "fence": _fence,
    "lsc.fence": _lsc_fence,
    "__spirv_MemoryBarrier": lambda call: [
        Fence(is_within_group=(call.operands[0].integer or 0) >= _SPIRV_WORK_GROUP)
    ],
    "__spirv_ControlBarrier": partial(_spirv_barrier, (SIGNAL, WAIT)),
    "__spirv_ControlBarrierArriveINTEL": partial(_spirv_barrier, (SIGNAL,)),
    "__spirv_ControlBarrierWaitINTEL": partial(_spirv_barrier, (WAIT,)),
}
