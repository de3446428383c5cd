"""Ways round the defects of the GPU back end, one to a file. docs/back-end-defects.md describes them.

They are applied on the way from GenX IR to SPIR-V, so they also reach IR that was stored or edited, and no
pass of ours can undo them. Each is a detour, which the CPU closes: its checks see what the source says.
"""

from collections.abc import Iterable

from esimd_lower._genx.devices import DEVICES, device_named
from esimd_lower._ir import Function, Instruction, Module, twins
from esimd_lower._ir.detours import Rewrite, add_detour, is_detour
from esimd_lower.passes.analysis.sides import Sides
from esimd_lower.passes.options import WORKAROUNDS, Options
from esimd_lower.passes.workarounds.abs_in_logic import abs_in_logic
from esimd_lower.passes.workarounds.abs_of_constant import abs_of_constant
from esimd_lower.passes.workarounds.atomic_feedback import atomic_feedback
from esimd_lower.passes.workarounds.branch_on_any import branch_on_any
from esimd_lower.passes.workarounds.dpas_alignment import dpas_alignment
from esimd_lower.passes.workarounds.empty_rgba_mask import empty_rgba_mask
from esimd_lower.passes.workarounds.float_atomic_loop import float_atomic_loop
from esimd_lower.passes.workarounds.fused_saturation import fused_saturation
from esimd_lower.passes.workarounds.gathered_operand import gathered_operand
from esimd_lower.passes.workarounds.generic_local_pointer import generic_local_pointer
from esimd_lower.passes.workarounds.ieee_root import ieee_root
from esimd_lower.passes.workarounds.invoked_division import invoked_division
from esimd_lower.passes.workarounds.invoked_stack import invoked_stack
from esimd_lower.passes.workarounds.load_inside_access import load_inside_access
from esimd_lower.passes.workarounds.local_copy_alignment import local_copy_alignment
from esimd_lower.passes.workarounds.long_shift import long_shift
from esimd_lower.passes.workarounds.mask_offset import mask_offset
from esimd_lower.passes.workarounds.masked_bfloat import masked_bfloat
from esimd_lower.passes.workarounds.masked_comparison import masked_comparison
from esimd_lower.passes.workarounds.masked_raw_send import masked_raw_send
from esimd_lower.passes.workarounds.narrow_counter import narrow_counter
from esimd_lower.passes.workarounds.padded_comparison import padded_comparison
from esimd_lower.passes.workarounds.phi_copy_order import phi_copy_order
from esimd_lower.passes.workarounds.region_across_rows import region_across_rows
from esimd_lower.passes.workarounds.result_in_place import result_in_place
from esimd_lower.passes.workarounds.returned_parts import returned_parts
from esimd_lower.passes.workarounds.saturated_difference import saturated_difference
from esimd_lower.passes.workarounds.scattered_lane import scattered_lane
from esimd_lower.passes.workarounds.select_into_region import select_into_region
from esimd_lower.passes.workarounds.signed_operand import signed_operand
from esimd_lower.passes.workarounds.split_carry import split_carry
from esimd_lower.passes.workarounds.subtracted_offset import subtracted_offset
from esimd_lower.passes.workarounds.two_lane_split import two_lane_split
from esimd_lower.passes.workarounds.unreserved_local_accessor import unreserved_local_accessor
from esimd_lower.passes.workarounds.variable_descriptor import variable_descriptor
from esimd_lower.passes.workarounds.wide_column import wide_column
from esimd_lower.passes.workarounds.wide_private_access import wide_private_access
from esimd_lower.passes.workarounds.widened_abs import widened_abs
from esimd_lower.passes.workarounds.workaround import Body, Workaround

# Where several meet in one instruction, the earlier wraps the later. So those that replace it come late.
ALL: tuple[Workaround, ...] = (
    branch_on_any,
    mask_offset,
    generic_local_pointer,
    unreserved_local_accessor,
    subtracted_offset,
    padded_comparison,
    masked_raw_send,
    variable_descriptor,
    atomic_feedback,
    masked_bfloat,
    scattered_lane,
    wide_private_access,
    signed_operand,
    select_into_region,
    region_across_rows,
    abs_in_logic,
    widened_abs,
    dpas_alignment,
    gathered_operand,
    empty_rgba_mask,
    result_in_place,
    load_inside_access,
    local_copy_alignment,
    abs_of_constant,
    saturated_difference,
    float_atomic_loop,
    ieee_root,
    invoked_division,
    masked_comparison,
    long_shift,
    split_carry,
    narrow_counter,
    wide_column,
    two_lane_split,
    fused_saturation,
    # Last, as they add instructions that the others need not know of.
    phi_copy_order,
    returned_parts,
    invoked_stack,
)
assert {item.name for item in ALL} == set(WORKAROUNDS)


def work_around_defects(module: Module, options: Options) -> None:
    """Rewrite what the back end would miscompile. Writing SPIR-V or a binary does this by itself."""
    devices = [device_named(options.device)] if options.device else list(DEVICES.values())
    wanted = [item for item in ALL if item.name not in options.no_workarounds]
    affected = {item: [device for device in devices if item.affects(device)] for item in wanted}
    listing = module.listing
    sides = Sides(listing)
    for function in listing.definitions():
        if function.name in sides.esimd and function.name not in sides.ordinary and _is_suited(function):
            with twins.without_unused_body(function):
                body = Body(function)
                _add_detours(
                    cure for item, among in affected.items() if among for cure in item.find(body, among)
                )


def _is_suited(function: Function) -> bool:
    """Not a function that is written for one lane: the back end makes vector code of it only later."""
    return not is_detour(function) and all(
        function.attribute(key) is None for key in ("CMGenxSIMT", "VCSIMTCall")
    )


def _add_detours(cures: Iterable[tuple[Instruction, Rewrite]]) -> None:
    """All are found first, because a detour hides its instruction."""
    rewrites: dict[Instruction, list[Rewrite]] = {}
    for instruction, rewrite in cures:
        rewrites.setdefault(instruction, []).append(rewrite)
    for instruction, steps in rewrites.items():
        add_detour(instruction, steps)
