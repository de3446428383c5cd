"""Running passes over the ESIMD side of a module."""

import warnings
from collections.abc import Sequence

from esimd_lower._errors import InvalidIRError, LoweringError, LoweringWarning
from esimd_lower._ir import Listing, Module
from esimd_lower._ir.passes import Runner, name_of, verifying
from esimd_lower.metadata import read_kernels
from esimd_lower.passes.analysis.front_end import NEWEST, front_end_of, untested_front_end
from esimd_lower.passes.analysis.sides import Sides, esimd_kernels, esimd_side
from esimd_lower.passes.check_device import check_sub_groups
from esimd_lower.passes.options import Options
from esimd_lower.passes.order import ALREADY_LOWERED, LOWERING, Pass
from esimd_lower.passes.record_format import has_format_mark
from esimd_lower.passes.rules import intrinsic_name


def run_pipeline(
    module: Module, options: Options, steps: Sequence[Pass] | None = None, runner: Runner | None = None
) -> None:
    """Run `steps`; by default, whatever the module still needs. One without ESIMD code stays as it is."""
    is_marked_as_lowered = has_format_mark(module.listing)
    sides = Sides(module.listing)
    if not sides.esimd:
        return
    if steps is None and is_marked_as_lowered and not unlowered_names(module.listing):
        # Setting the ordinary side aside and back would reorder the module, so check a copy.
        steps, module = ALREADY_LOWERED, module.copy() if sides.ordinary else module
    elif ident := untested_front_end(module.listing):
        message = f"made by '{ident}', which is newer than the tested DPC++ {NEWEST}; trying it all the same"
        warnings.warn(message, LoweringWarning, stacklevel=3)
    if options.device and sides.ordinary:
        check_sub_groups(module.listing, options.device)
    options = options_for(module.listing, options)
    steps, original = LOWERING if steps is None else steps, module.listing.snapshot()
    try:
        with esimd_side(module, sides) as side:
            (runner or Runner()).run(side, steps, side, options)
        module.verify()
    except InvalidIRError as error:
        _find_faulty_pass(Module.parse("\n".join(original)), options, steps)
        raise LoweringError(f"the passes left IR that is {error.message}") from None


def _find_faulty_pass(module: Module, options: Options, steps: Sequence[Pass]) -> None:
    """Verifying after each pass costs a parse, so it is done only in a second run."""
    with esimd_side(module, Sides(module.listing)) as side:
        for step in steps:
            with verifying(side, name_of(step)):
                step(side, options)


def options_for(listing: Listing, options: Options) -> Options:
    """With what the passes need to know of the front end."""
    is_unoptimized = listing.has_attribute_word('"sycl-optlevel"="0"')
    return options._replace(front_end=front_end_of(listing), is_unoptimized=is_unoptimized)


def unlowered_names(listing: Listing) -> list[str]:
    """The intrinsics and kernels that still need lowering, as after an edit or a merge."""
    described = read_kernels(listing)
    declared = (name for name, function in listing.functions.items() if not function.is_definition)
    kernels = (kernel.name for kernel in esimd_kernels(listing) if kernel.attribute("VCFunction") is None)
    intrinsics = [name for name in declared if intrinsic_name(name) is not None]
    return intrinsics + [name for name in kernels if name not in described]
