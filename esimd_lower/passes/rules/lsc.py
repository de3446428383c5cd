"""Rules for messages to the load/store cache (LSC), 2D blocks included."""

from esimd_lower.passes.rules.rule import UNDEFINED, Rule, same_name

_LOAD_OPCODE, _STORE_OPCODE = 0, 4

_MESSAGE = "l1 l2 scale immediate size count order"
_BLOCK_2D = "T l1 l2 size order blocks width height vnni"
_SURFACE_2D = "mask address surface_width surface_height pitch x y"
_DESCRIPTOR = ("T blocks width height x y", "mask descriptor values cache")


def message(name: str, args: str) -> Rule:
    """A load, prefetch or store. Only `bti` messages have a surface."""
    fixed = {"opcode": _STORE_OPCODE if "values" in args else _LOAD_OPCODE, "channels": 0, "surface": 0}
    return Rule(name, name.replace("_", "."), f"T {_MESSAGE}", f"mask address {args}", fixed)


def _atomic(memory: str, sources: str) -> Rule:
    name = f"lsc_xatomic_{memory}_{len(sources.split())}"
    args = f"mask address {sources} {'surface' if memory == 'bti' else ''}"
    fixed = {"channels": 0, "surface": 0, "a": UNDEFINED, "b": UNDEFINED, "old": UNDEFINED}
    return Rule(name, f"lsc.xatomic.{memory}", f"T opcode {_MESSAGE}", args, fixed)


RULES = (
    message("lsc_load_slm", ""),
    message("lsc_load_bti", "surface"),
    message("lsc_load_merge_slm", "old"),
    message("lsc_load_merge_bti", "surface old"),
    message("lsc_load_merge_stateless", "old"),
    message("lsc_prefetch_bti", "surface"),
    message("lsc_prefetch_stateless", ""),
    message("lsc_store_slm", "values"),
    message("lsc_store_bti", "values surface"),
    message("lsc_store_stateless", "values"),
    *(_atomic(memory, sources) for memory in ("slm", "bti", "stateless") for sources in ("", "a", "a b")),
    *same_name("lsc_load2d_stateless lsc_prefetch2d_stateless", _SURFACE_2D, _BLOCK_2D),
    *same_name("lsc_store2d_stateless", f"{_SURFACE_2D} values", _BLOCK_2D),
    Rule("lsc_load2d_descriptor", "lsc.load.2d.ugm.desc", *_DESCRIPTOR),
    Rule("lsc_load2d_descriptor_transpose", "lsc.load.2d.ugm.desc.transpose", *_DESCRIPTOR),
    Rule("lsc_load2d_descriptor_transform", "lsc.load.2d.ugm.desc.vnni", *_DESCRIPTOR),
    Rule("lsc_prefetch_descriptor", "lsc.prefetch.2d.ugm.desc", *_DESCRIPTOR),
    Rule("lsc_store_descriptor", "lsc.store.2d.ugm.desc", *_DESCRIPTOR),
)
