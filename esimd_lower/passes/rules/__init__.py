"""The table of `__esimd_*` intrinsics: what each becomes, or why it is refused."""

from esimd_lower._errors import LoweringError
from esimd_lower._genx import intrinsics as genx
from esimd_lower._ir import Signature
from esimd_lower._ir.names import base_name
from esimd_lower.passes.rules import arithmetic, lsc, memory, older, regions, threads
from esimd_lower.passes.rules.rule import PREFIX, Rule

# The first rule that fits wins, and only older rules have a condition.
RULES_OF_2025 = (*regions.RULES, *arithmetic.RULES, *memory.RULES, *lsc.RULES, *threads.RULES)
RULES = (*older.RULES, *RULES_OF_2025, *arithmetic.SINCE_2026)

RESERVATIONS = {
    "slm_init": "lay-out-slm",
    "slm_alloc": "lay-out-slm",
    "slm_free": "lay-out-slm",
    "nbarrier_init": "number-named-barriers",
    "named_barrier_allocate": "number-named-barriers",
}
"""Intrinsics that reserve something for a whole kernel, and the pass that lowers each."""

REFUSED = {
    "reduce": "the headers declare it, but no API uses it and GenX has no counterpart",
    "linearize": "the headers declare it, but no API uses it and GenX has no counterpart",
}


def intrinsic_name(symbol: str) -> str | None:
    """`rdregion` for any instance of `__esimd_rdregion`; None for what is no intrinsic."""
    if symbol.startswith("_ZN2cl4sycl") and symbol.endswith("8slm_initEj"):  # its name until 2022.0
        return "slm_init"
    name = base_name(symbol)
    return name.removeprefix(PREFIX) if name.startswith(PREFIX) else None


def is_vector_code(symbol: str) -> bool:
    """Whether only ESIMD code may call this declaration."""
    return symbol.startswith(genx.PREFIX) or intrinsic_name(symbol) is not None


def rule_for(name: str, signature: Signature) -> Rule:
    if name in REFUSED:
        raise LoweringError(f"not supported: {REFUSED[name]}")
    named = [rule for rule in RULES if rule.name == name]
    if not named:
        raise LoweringError("unknown intrinsic")
    for rule in named:
        if rule.fits(signature):
            return rule
    raise LoweringError(
        f"it has {len(signature.parameters)} arguments, not ({', '.join(named[-1].args.split())})"
    )
