"""From device IR to machine code for this CPU, by LLVM's own optimiser and back end."""

import functools
import re
from typing import Any

from llvmlite import binding

from esimd_lower._ir import llvm
from esimd_lower._ir.function import Function
from esimd_lower._ir.module import Module

_FAST_MATH = re.compile(r"(?: (?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc))+(?= )")
_LOOP_HINTS = re.compile(r", !llvm\.loop !\d+")
# These search whole modules. Each choice starts with a fixed character, to which `re` skips quickly.
_DEVICE_ONLY = re.compile(r'"(?<!target\(")[^"\n]*"|spir_(?<!\wspir_)(?:func|kernel) |target\("[^)]*\)')
_ALIGNED_ACCESS = re.compile(r"(\n  (?:\S+ = load|store) (?!atomic).*), align \d+")
_ALIGNED_COPY = re.compile(r"\n  (?:\w*tail )?call void @llvm\.mem.*")


def drop_hints(function: Function) -> None:
    """Fast-math flags would let LLVM change results, and hints to unroll make it slow."""
    for item in function.instructions():
        if _FAST_MATH.search(item.text) and not item.is_inline_assembly:
            item.set_text(_FAST_MATH.sub("", item.text, count=1))
        elif item.opcode == "br" and "!llvm.loop" in item.text:
            item.set_text(_LOOP_HINTS.sub("", item.text))


def drop_debug_records(function: Function) -> None:
    """With `-g` they are most of a kernel's lines. Instructions keep their source locations."""
    for item in function.instructions():
        if item.opcode[0] == "#":
            item.erase()


@functools.cache
def _machine(level: int = 2) -> Any:
    _start_llvm()
    return binding.Target.from_default_triple().create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), level, "pic", "small"
    )


@functools.cache
def _start_llvm() -> None:
    binding.set_option("", "--cgpp-huge-func=100")  # blocks; below that, a pass starts anew after each change
    binding.set_option("", "--disable-vector-combine")  # it aborts on a shuffle of selects by one condition
    binding.set_option("", "--post-RA-scheduler=false")  # slow, and the processor reorders by itself
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()


def vector_bytes() -> int:
    """Of the registers in which functions take vectors."""
    features = binding.get_host_cpu_features()
    return 64 if features.get("avx512dq") else 32 if features.get("avx") else 16


def retarget(module: Module) -> None:
    """Address spaces stay: to x86 they are all one. Opaque types become pointers.

    Accesses promise no alignment any more. x86 faults on a false promise where a GPU does not, and LLVM finds
    the true alignment of variables again.
    """
    text, mark, metadata = str(module.listing).partition("\n!")
    text = _DEVICE_ONLY.sub(lambda found: {"s": "", "t": "ptr"}.get(found[0][0], found[0]), text)
    text = _ALIGNED_ACCESS.sub(r"\1, align 1", text)
    text = _ALIGNED_COPY.sub(lambda call: re.sub(r" align \d+", "", call[0]), text)
    module.become(Module.parse(text + mark + re.sub(r", dwarfAddressSpace: \d+", "", metadata)))
    module.handle.triple, module.handle.data_layout = _machine().triple, str(_machine().target_data)


def optimize(module: Module) -> None:
    """ESIMD code has said by its types what is to be a vector, so the vectorizers are left out."""
    llvm.verify(module.handle)  # or a fault of ours would end in one of LLVM's assertions
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    builder = binding.create_pass_builder(_machine(), tuning)
    builder.getModulePassManager().run(module.handle, builder)


def split_coroutines(module: Module) -> None:
    """LLVM's -O0 does that, and little else."""
    module.inline()
    builder = binding.create_pass_builder(_machine(), binding.create_pipeline_tuning_options(speed_level=0))
    builder.getModulePassManager().run(module.handle, builder)
    module.run("simplify_cfg", "dead_store_elimination", "global_dead_code_eliminate")


def vector_types(module: Module) -> set[str]:
    """Costs a print, but no parse."""
    return set(re.findall(r"<\d+ x \w+>", str(module)))


def object_code(module: Module, level: int = 2) -> bytes:
    code: bytes = (_machine() if level == 2 else _machine(level)).emit_object(module.handle)
    return code
