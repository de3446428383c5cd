"""Running the passes on each shard, and joining the results."""

import functools
import os

from esimd_lower._errors import LoweringError
from esimd_lower._front_end import front_end_of, untested_front_end
from esimd_lower._intrinsics import RESERVATIONS, intrinsic_name, is_vector_code
from esimd_lower._ir import Listing, Module, llvm
from esimd_lower._ir.definitions import Definitions
from esimd_lower._ir.limits import MAX_VECTOR_LENGTH
from esimd_lower._options import Options
from esimd_lower._pipeline import options_for
from esimd_lower._reader import check_target
from esimd_lower._sharding.bitstream import UnreadableError
from esimd_lower._sharding.shards import DISGUISED_LIFETIME, Shards
from esimd_lower._sharding.workers import Worker, usable_cores
from esimd_lower._sides import esimd_kernels, is_exported
from esimd_lower.metadata import buffer_accessors, has_surface_buffers
from esimd_lower.passes import LOWERING
from esimd_lower.passes.describe_kernels import describe_kernels
from esimd_lower.passes.drop_hints import drop_hints
from esimd_lower.passes.inline_functions import LANE_FUNCTION
from esimd_lower.passes.lower_intrinsics import define_intrinsic, lower_intrinsics
from esimd_lower.passes.record_format import has_format_mark, record_format

_NO_ACCESSORS, _SURFACES, _POINTERS = b"-", b"s", b"p"
# LLVM's inliner copies this attribute to callers, so it shows which kernels had a call to an intrinsic.
_TRACE_KEY, _TRACE_VALUE = "probe-stack", "esimd"


class _NotIndependentError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NotIndependentError


def lower_in_shards(shards: Shards, options: Options) -> Module | None:
    """No body is printed until LLVM's passes have made it small."""
    try:
        _require(hasattr(os, "fork"))
        return _Lowering(shards, options).run()
    except (_NotIndependentError, UnreadableError, LoweringError, OSError):
        return None


class _Lowering:
    def __init__(self, shards: Shards, options: Options) -> None:
        _require(shards.bitcode.longest_vector() <= MAX_VECTOR_LENGTH)
        _require(not shards.bitcode.may_attach(LANE_FUNCTION))  # the outline would not show it
        outline = Module.parse(shards.bitcode.without()).listing
        _require(_looks_independent(outline))
        _require(shards.disguised == sum(name.startswith(DISGUISED_LIFETIME) for name in outline.functions))
        self._shards, self._outline = shards, outline
        self._options = options_for(outline, options)._replace(intrinsics=_traced_intrinsics(outline))
        self._already_read = shards.already_read()

    def run(self) -> Module:
        """This process takes the first shard itself."""
        jobs = [functools.partial(self._serialized, index) for index in range(1, self._shards.count)]
        cores = usable_cores()
        workers: list[Worker] = []
        try:
            workers += map(Worker, jobs[: cores - 1])
            mode, merged = self._lower(0)
            modes = {mode}
            for index in range(len(jobs)):
                workers += map(Worker, jobs[len(workers) : index + cores])
                result = workers[index].result() or b""
                modes.add(result[:1])
                _require(result and not {_SURFACES, _POINTERS} <= modes)  # a module has one memory mode
                merged.link(result[1:])
        finally:
            for worker in workers:
                worker.cancel()
        return merged

    def _serialized(self, index: int) -> bytes:
        mode, module = self._lower(index)
        return mode + module.bitcode()

    def _lower(self, index: int) -> tuple[bytes, Module]:
        """The shard's memory mode, and its GenX IR."""
        module = self._read(index)
        _shrink(module, self._options)
        for step in (step for step in LOWERING if step is not lower_intrinsics):
            if step is describe_kernels:
                _require_esimd_kernels_only(module.listing)
            step(module, self._options)
            if step is record_format:  # the last pass that has the text at hand
                mode = _memory_mode(module.listing)
        module.verify()
        return mode, module

    def _read(self, index: int) -> Module:
        if index in self._already_read:
            module = Module(*llvm.adopt(*self._already_read[index]))
        else:
            module = Module.parse(self._shards.data(index))
            module.verify()
        check_target(module)
        definitions = self._outline.definitions()
        others = [definitions[position].name for position in self._shards.others(index)]
        for name in others:
            module.set_linkage(name, "internal")
        module.run("global_dead_code_eliminate")
        remaining = module.function_names()
        _require(remaining.isdisjoint(others))
        module.outline = self._outline.only_functions(remaining)
        return module


def _looks_independent(outline: Listing) -> bool:
    return (
        any(map(is_vector_code, outline.functions))
        and all(function.is_kernel == is_exported(function) for function in outline.definitions())
        and not any(name.isdigit() for name in outline.functions)  # LLVM cannot look up what has no name
        and all(item.is_constant for item in outline.variables.values() if item.initializer)
        and not outline.metadata.elements("!llvm.dbg.cu")
        and not has_format_mark(outline)
        and not untested_front_end(outline)
    )


def _traced_intrinsics(outline: Listing) -> str:
    bodies, front_end = Definitions(), front_end_of(outline)
    for declaration in outline.declarations():
        define_intrinsic(bodies, declaration, front_end)
        if intrinsic_name(declaration.name) is not None:
            bodies.add_attribute(declaration.name, f'"{_TRACE_KEY}"="{_TRACE_VALUE}"')
    return bodies.text(built_in_order=True)


def _shrink(module: Module, options: Options) -> None:
    """Lower the intrinsics before helpers are inlined, or it would be done again in each of their copies."""
    outline = module.outline
    drop_hints(module, options)
    lower_intrinsics(module, options)
    module.run("sroa")
    remaining = module.function_names()
    # An intrinsic stays if a call says `noinline`, which the outline does not show.
    _require(all(intrinsic_name(name) in (None, *RESERVATIONS) for name in remaining))
    module.outline = outline.only_functions(remaining)


def _require_esimd_kernels_only(listing: Listing) -> None:
    """A function that was not inlined will not do: its SLM offsets depend on all the kernels that call it."""
    _require(len(listing.kernels()) == len(listing.definitions()))
    untraced = set()
    for kernel in listing.kernels():
        if kernel.attribute(_TRACE_KEY) == _TRACE_VALUE:
            kernel.remove_attributes(lambda key: key == _TRACE_KEY)
        else:
            untraced.add(kernel.name)
    _require(not untraced or untraced <= {kernel.name for kernel in esimd_kernels(listing)})


def _memory_mode(listing: Listing) -> bytes:
    if has_surface_buffers(listing):
        return _SURFACES
    has_accessors = any(buffer_accessors(listing, kernel) for kernel in listing.kernels())
    return _POINTERS if has_accessors else _NO_ACCESSORS
