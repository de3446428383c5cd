"""Rules for messages to the load/store cache (LSC), 2D blocks included."""

from functools import partial

from esimd_lower._ir import Value, types
from esimd_lower.passes.rules.rule import UNDEFINED, Call, Rule, same_name

_LOAD_OPCODE, _STORE_OPCODE = 0, 4
_REGISTER_BYTES = 64  # of every GPU that has 2D blocks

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


def _load_blocks(call: Call, stem: str, *, is_packed: bool = False) -> Value:
    """The hardware starts each block in a new register. The headers swap the operands of that rounding, and
    so may expect the blocks nearer together or further apart."""
    blocks, lanes = call.number("blocks"), types.lanes(call.result_type)
    size = types.store_size(types.element(call.result_type))
    pack = max(4 // size, 1) if is_packed else 1
    used = (1 << (call.number("width") * pack - 1).bit_length()) * -(-call.number("height") // pack)
    expected, pitch = lanes // max(blocks, 1), types.round_up(used, _REGISTER_BYTES // size)
    if blocks < 2 or lanes % blocks or expected < used or expected == pitch:
        return call.genx(stem)
    if "values" in call.arguments:  # which is never read, as the headers' mask is always on
        call.arguments["values"] = call.emit.padded(call.arguments["values"], blocks * pitch)
    loaded = call.genx_as(types.vector(blocks * pitch, types.element(call.result_type)), stem)
    places = (
        block * pitch + n if n < pitch else loaded.lanes for block in range(blocks) for n in range(expected)
    )
    return call.emit.shuffle(loaded, places)


def _load_blocks_as_stated(call: Call, stem: str) -> Value:
    return _load_blocks(call, stem, is_packed=bool(call.number("vnni")))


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
    Rule(
        "lsc_load2d_stateless", "lsc.load2d.stateless", _BLOCK_2D, _SURFACE_2D, around=_load_blocks_as_stated
    ),
    *same_name("lsc_prefetch2d_stateless", _SURFACE_2D, _BLOCK_2D),
    *same_name("lsc_store2d_stateless", f"{_SURFACE_2D} values", _BLOCK_2D),
    Rule("lsc_load2d_descriptor", "lsc.load.2d.ugm.desc", *_DESCRIPTOR, around=_load_blocks),
    Rule("lsc_load2d_descriptor_transpose", "lsc.load.2d.ugm.desc.transpose", *_DESCRIPTOR),
    Rule(
        "lsc_load2d_descriptor_transform",
        "lsc.load.2d.ugm.desc.vnni",
        *_DESCRIPTOR,
        around=partial(_load_blocks, is_packed=True),
    ),
    Rule("lsc_prefetch_descriptor", "lsc.prefetch.2d.ugm.desc", *_DESCRIPTOR),
    Rule("lsc_store_descriptor", "lsc.store.2d.ugm.desc", *_DESCRIPTOR),
)
