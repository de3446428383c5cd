from esimd_lower._ir import Module
from esimd_lower.passes.options import Options


def clean_up(module: Module, options: Options) -> None:
    """Move `simd` objects from memory into values, and fold constants (LLVM's SROA and InstCombine)."""
    module.run("sroa", "instruction_combine", "global_dead_code_eliminate")
