"""From one kernel in GenX IR to a shared library for this CPU."""

import array
import os
import tempfile
from collections.abc import Callable

from esimd_lower._cpu import wire
from esimd_lower._cpu.passes import (
    arithmetic,
    binaries,
    entry,
    ids,
    preparation,
    semantics,
    slm,
    sub_groups,
    variables,
    varying,
    waiting,
)
from esimd_lower._cpu.passes.debugging import keep_variables
from esimd_lower._cpu.passes.interleave_work_items import interleave_work_items
from esimd_lower._cpu.passes.library_accesses import expand_library_accesses, resolve_generic_pointers
from esimd_lower._cpu.passes.lock_step import keep_lanes_in_step
from esimd_lower._cpu.passes.matrices import share_out_matrices
from esimd_lower._cpu.passes.number_surfaces import number_surfaces
from esimd_lower._cpu.passes.pad_odd_vectors import pad_odd_vectors
from esimd_lower._cpu.passes.raw_sends import decode_raw_sends
from esimd_lower._cpu.passes.refusals import check_device, refuse_unknown_calls
from esimd_lower._cpu.passes.suspend_at_barriers import split_at_barriers, suspend_at_barriers
from esimd_lower._cpu.passes.truncated_loads import pick_truncated_lanes
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import x86
from esimd_lower._ir.passes import Runner, name_of
from esimd_lower._native import abi
from esimd_lower._native.abi import Mode, Way
from esimd_lower._semantics.math_library import VECTOR_PREFIX
from esimd_lower._tools import process, toolchain


def retarget(translation: Translation) -> None:
    """Make it IR for this CPU. Debug information stays only with --debug."""
    x86.retarget(translation.module)
    if not translation.options.debug:
        translation.module.run("strip_symbols")


def optimize(translation: Translation) -> None:
    """Run LLVM's -O2, without its vectorizers. With --debug, only inline our own helpers."""
    translation.module.inline() if translation.options.debug else x86.optimize(translation.module)


PIPELINE: list[Callable[[Translation], None]] = [
    preparation.loop_over_lanes,
    preparation.inline_calls,
    sub_groups.call_simd_functions,
    resolve_generic_pointers,
    expand_library_accesses,
    share_out_matrices,
    check_device,
    arithmetic.fuse_multiply_adds,
    preparation.drop_hints,
    number_surfaces,
    ids.replace_id_variables,
    variables.lower_volatile_accesses,
    decode_raw_sends,
    refuse_unknown_calls,
    keep_lanes_in_step,
    sub_groups.choose_sub_group_size,
    slm.lay_out_slm,
    arithmetic.wrap_shift_counts,
    arithmetic.keep_signs_in_shifts,
    arithmetic.convert_like_gpu,
    arithmetic.widen_absolute_values,
    arithmetic.divide_without_traps,
    waiting.pause_spin_loops,
    semantics.lower_memory,
    slm.place_group_variables,
    keep_variables,
    semantics.keep_vectors_in_memory,
    semantics.lower_regions,
    semantics.lower_arithmetic,
    sub_groups.lower_group_operations,
    waiting.report_assertions,
    variables.place_variables,
    slm.rebase_slm,
    suspend_at_barriers,
    waiting.lower_synchronization,
    ids.pass_ids,
    interleave_work_items,
    ids.read_ids,
    entry.write_entry,
    entry.pass_item,
    retarget,
    optimize,
    split_at_barriers,
    pad_odd_vectors,
    pick_truncated_lanes,
]
FOR_BINARIES: list[Callable[[Translation], None]] = [
    binaries.bind_hooks,
    decode_raw_sends,
    slm.lay_out_slm,
    semantics.lower_memory,
    *PIPELINE[PIPELINE.index(semantics.lower_arithmetic) :],
]
"""For lifted machine code, whose arithmetic is that of the GPU already."""
FOR_BINARIES.remove(interleave_work_items)
BY_NAME = {name_of(step): step for step in PIPELINE}


def _passes_for(translation: Translation) -> list[Callable[[Translation], None]]:
    steps = list(FOR_BINARIES if translation.way is Way.BINARY else PIPELINE)

    def add_before(later: Callable[[Translation], None], step: Callable[[Translation], None]) -> None:
        steps.insert(steps.index(later), step)

    if translation.options.mode is Mode.COMPARE:
        add_before(
            slm.lay_out_slm, varying.find_obstacle if translation.way is Way.IR else varying.limit_loops
        )
    if translation.way is Way.VARIED:
        add_before(arithmetic.fuse_multiply_adds, varying.vary_choices)
        steps.remove(suspend_at_barriers)  # its work-items are shuffled
    return steps


def translate(translation: Translation) -> bytes:
    """The answer for `load_code` in scheduler/code.c, after the library itself."""
    module, options = translation.module, translation.options
    runner, library = Runner(options.printed), bytearray()

    def generate_code(_: Translation) -> None:
        library.extend(
            _link(
                x86.object_code(module, 0 if options.debug else 2), bool(module.declarations(VECTOR_PREFIX))
            )
        )

    steps = [step for step in _passes_for(translation) if name_of(step) not in options.skipped]
    runner.run(module, [*steps, generate_code], translation)
    if options.is_timed:
        runner.print_times()
    roots = b"".join(
        abi.ROOT.pack(
            argument=root.argument,
            offset=root.offset,
            size=root.size,
            is_written=root.is_written,
            stride=root.stride.bytes,
            needs_groups_of_one=root.stride.needs_groups_of_one,
            pitch=root.stride.pitch,
            pitch_argument=root.stride.pitch_argument,
        )
        for root in translation.roots
    )
    origins = array.array(
        "I", (translation.sites.origins.get(code, abi.NO_SITE) for code in range(abi.COMPUTED))
    )
    lanes = 1 if translation.way is Way.BINARY else translation.sub_group_size
    facts = lanes, translation.traits, translation.slm_bytes, translation.obstacle, translation.sites
    return wire.encode((bytes(library), *facts, origins.tobytes(), roots, translation.variables))


def _link(code: bytes, needs_vector_math: bool) -> bytes:
    """Files without a name are not left behind if this process is killed."""
    folder = toolchain.dpcpp_root() / "lib"
    libraries = [folder / "libsvml.so"] * needs_vector_math + [folder / "libimf.so"]
    libraries += folder.glob("clang/*/lib/x86_64-*/libclang_rt.builtins.a")
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as target:
        source.write(code)
        source.flush()
        paths = [f"/proc/{os.getpid()}/fd/{file.fileno()}" for file in (source, target)]
        # An old-style search path also holds for the libraries' own dependencies.
        flags = ["-shared", "-z", "noexecstack", "--as-needed", "--disable-new-dtags", f"-rpath={folder}"]
        process.run(["ld", *flags, paths[0], *libraries, "-o", paths[1]])
        return target.read()
