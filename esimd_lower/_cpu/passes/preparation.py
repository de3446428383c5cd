from esimd_lower._cpu.image import ASSERTION_FAILURES
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import x86
from esimd_lower._ir.detours import close_detours
from esimd_lower._semantics import simt


def loop_over_lanes(translation: Translation) -> None:
    """Make each SIMT function a loop over its lanes. Inlining would lose their number."""
    simt.loop_over_lanes(translation.listing)


def inline_calls(translation: Translation) -> None:
    """Leave only the kernel, recursive functions and those whose address is taken, all in SSA form."""
    close_detours(translation.listing)  # those round the back end's defects, which would mislead the checks
    for function in translation.listing.definitions():
        if function.name in ASSERTION_FAILURES:
            function.make_declaration()
        elif function.name != translation.symbol:
            function.make_internal()
            function.header.attributes.append("alwaysinline")
    unwanted = "noinline", "optnone", "min-legal-vector-width"
    translation.listing.remove_attributes(lambda key: key in unwanted or key.endswith("-math"))
    translation.module.run(
        "always_inliner", "global_dead_code_eliminate", "sroa", "sccp", "instruction_namer"
    )


def drop_hints(translation: Translation) -> None:
    """Drop fast-math flags, hints to unroll, and what parameters promise, lest a check rest on a promise."""
    for function in translation.functions():
        if not (translation.options.check or translation.options.debug):
            x86.drop_debug_records(function)
        x86.drop_hints(function)
        for parameter in function.parameters:
            kept = ("byval", "align") if parameter.byval else ("sret", "signext", "zeroext")
            parameter.attributes = [word for word in parameter.attributes if word.startswith(kept)]
