from esimd_lower._cpu.passes.refusals import refusal
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import LoweringError
from esimd_lower._genx.decoders.call import Call
from esimd_lower._genx.devices import device_named
from esimd_lower._genx.sends.restating import STEMS, restate
from esimd_lower._ir import Emitter, Instruction, Value, editing
from esimd_lower._ir.emitter import NOTHING
from esimd_lower._ir.values import TRUE
from esimd_lower._native import abi
from esimd_lower._semantics import state


def decode_raw_sends(translation: Translation) -> None:
    """Restate each raw send as the named messages that do the same."""
    device = device_named(translation.options.device) if translation.options.device else None
    for function in translation.functions():
        sends, conditions = function.having(*STEMS), dict[Instruction, Value]()
        definitions = function.definitions() if sends else {}
        for send in sends:
            emit, descriptor = Emitter(before=send), Call(send)["descriptor"]
            try:
                restated = restate(emit, send, device, definitions)
            except LoweringError as error:
                named = (
                    "its descriptor"
                    if descriptor.unsigned is None
                    else f"descriptor {descriptor.unsigned:#010x}"
                )
                raise refusal(send, f"a raw send with {named}: {error.message}") from None
            if restated.is_known != TRUE:
                emit.call_helper(_refuse_unless, restated.is_known, translation.sites.add(send), descriptor)
            conditions |= restated.conditions
            send.replace_with(restated.result or NOTHING)
        editing.run_only_if(function, conditions)


def _refuse_unless(emit: Emitter, is_known: Value, site: Value, descriptor: Value) -> None:
    with emit.only_if(emit.not_(is_known), is_likely=False):
        state.call_layer(emit, abi.REFUSE_SEND, site, descriptor)
