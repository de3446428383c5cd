"""From GenX IR to bitcode for the OpenCL CPU runtime."""

from collections.abc import Callable

from esimd_lower._checks.instrumentation import apply_checked_semantics
from esimd_lower._cpu import semantics
from esimd_lower._cpu.description import Description
from esimd_lower._cpu.passes.arithmetic import (
    convert_like_gpu,
    fuse_multiply_adds,
    widen_absolute_values,
    wrap_shift_counts,
)
from esimd_lower._cpu.passes.build_state_machines import build_state_machines
from esimd_lower._cpu.passes.count_barriers import count_barriers
from esimd_lower._cpu.passes.define_hooks import define_hooks
from esimd_lower._cpu.passes.describe_kernels import describe_kernels
from esimd_lower._cpu.passes.drop_gpu_marks import drop_gpu_marks
from esimd_lower._cpu.passes.fold_sub_groups import fold_sub_groups
from esimd_lower._cpu.passes.inline_calls import inline_calls
from esimd_lower._cpu.passes.interleave_work_items import interleave_work_items
from esimd_lower._cpu.passes.keep_loops_scalar import keep_loops_scalar
from esimd_lower._cpu.passes.lower_fences import lower_fences
from esimd_lower._cpu.passes.merge_groups import merge_groups
from esimd_lower._cpu.passes.name_parameter_types import name_parameter_types
from esimd_lower._cpu.passes.number_surfaces import number_surfaces
from esimd_lower._cpu.passes.pass_state import pass_state
from esimd_lower._cpu.passes.pause_spin_loops import pause_spin_loops
from esimd_lower._cpu.passes.privatize_globals import lower_volatile_accesses, privatize_globals
from esimd_lower._cpu.passes.rebase_slm import rebase_slm, reserve_slm
from esimd_lower._cpu.passes.refuse_kernels import refuse_kernels
from esimd_lower._cpu.passes.report_assertions import report_assertions
from esimd_lower._cpu.passes.run_every_work_item import run_every_work_item
from esimd_lower._cpu.passes.split_wide_operations import split_wide_operations
from esimd_lower._cpu.passes.write_entries import write_entries
from esimd_lower._cpu.reading import read_images
from esimd_lower._cpu.request import Request
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._tools import spirv


def loop_over_lanes(translation: Translation) -> None:
    semantics.loop_over_lanes(translation.module)


def apply_semantics(translation: Translation) -> None:
    if translation.request.check:
        apply_checked_semantics(translation)
    else:
        semantics.apply_semantics(translation.module, semantics.Memory())


def strip_debug_info(translation: Translation) -> None:
    """Every site has its number by now."""
    translation.module.run("strip_symbols")


def simplify(translation: Translation) -> None:
    translation.module.inline()
    translation.module.run("global_dead_code_eliminate", *["sroa", "instruction_combine", "simplify_cfg"] * 2)


PIPELINE: list[Callable[[Translation], None]] = [
    describe_kernels,
    loop_over_lanes,
    report_assertions,
    inline_calls,
    refuse_kernels,
    reserve_slm,
    number_surfaces,
    lower_volatile_accesses,
    fold_sub_groups,
    wrap_shift_counts,
    convert_like_gpu,
    widen_absolute_values,
    fuse_multiply_adds,
    pause_spin_loops,
    apply_semantics,
    lower_fences,
    count_barriers,
    strip_debug_info,
    rebase_slm,
    privatize_globals,
    build_state_machines,
    write_entries,
    pass_state,
    define_hooks,
    drop_gpu_marks,
    name_parameter_types,
    simplify,
    merge_groups,
    interleave_work_items,
    run_every_work_item,
    keep_loops_scalar,
    split_wide_operations,
]


def translate(request: Request) -> Description:
    translation = Translation(read_images(request.images), request)
    for step in PIPELINE:
        step(translation)
    translation.module.verify()
    translation.description.bitcode = spirv.assemble(llvm21_text(translation.module))
    return translation.description
