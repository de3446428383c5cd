from esimd_lower._ir import Module
from esimd_lower.passes.options import Options


def merge_repeated_values(module: Module, options: Options) -> None:
    """In `-O0` code, compute each value once, or InstCombine would rewrite every copy in its own way."""
    if options.is_unoptimized:
        module.run("sroa", "new_gvn")
