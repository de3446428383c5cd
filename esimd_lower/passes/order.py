"""The passes of the lowering, in the order in which they run."""

from collections.abc import Callable

from esimd_lower._ir import Module
from esimd_lower._ir.passes import name_of
from esimd_lower.passes import (
    adapt_for_spirv,
    check_device,
    clean_up,
    describe_kernels,
    drop_hints,
    fold_sub_group_builtins,
    inline_functions,
    keep_register_globals,
    lay_out_slm,
    lower_intrinsics,
    mark_surfaces,
    merge_repeated_values,
    number_named_barriers,
    record_format,
    refuse_converted_blocks,
    retype_globals,
    split_fmuladd,
    split_wide_integers,
    widen_float_casts,
    widen_messages,
    widen_region_updates,
)
from esimd_lower.passes.options import Options
from esimd_lower.passes.tuning import tune_kernels
from esimd_lower.passes.workarounds import work_around_defects

Pass = Callable[[Module, Options], None]

# The passes between the two clean-ups edit text, and share one print and one parse.
LOWERING: tuple[Pass, ...] = (
    retype_globals.retype_globals,
    inline_functions.inline_functions,
    drop_hints.drop_hints,
    lower_intrinsics.lower_intrinsics,
    keep_register_globals.keep_register_globals,
    merge_repeated_values.merge_repeated_values,
    clean_up.clean_up,
    refuse_converted_blocks.refuse_converted_blocks,
    mark_surfaces.mark_surfaces,
    describe_kernels.describe_kernels,
    lay_out_slm.lay_out_slm,
    number_named_barriers.number_named_barriers,
    fold_sub_group_builtins.fold_sub_group_builtins,
    split_fmuladd.split_fmuladd,
    widen_float_casts.widen_float_casts,
    widen_region_updates.widen_region_updates,
    widen_messages.widen_messages,
    record_format.record_format,
    clean_up.clean_up,
    check_device.check_device,
    split_wide_integers.split_wide_integers,  # last, so that `--check` finds the indices as it left them
)

ALREADY_LOWERED: tuple[Pass, ...] = (
    mark_surfaces.mark_surfaces,
    describe_kernels.describe_kernels,
    check_device.check_device,
)
"""For GenX IR. These bind its range-rounded kernels rightly, and hold it to the stated mode and device."""

ON_REQUEST: tuple[Pass, ...] = (tune_kernels, work_around_defects, adapt_for_spirv.adapt_for_spirv)
"""Writing SPIR-V runs these."""

BY_NAME = {name_of(step): step for step in (*LOWERING, *ON_REQUEST)}
