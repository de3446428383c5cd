"""The headers of DPC++ 2025.3 convert bfloat16 to integers by value before `store_2d` stores it."""

from collections.abc import Mapping

from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Instruction, Module, Value, types
from esimd_lower._ir.source import error_at
from esimd_lower.passes.options import Options

_STORES = ("lsc.store2d.stateless", "lsc.store.2d.ugm.desc")
_PROBLEM = "store_2d of bfloat16 would store each number converted to an integer, by a fault of the headers"
_REMEDY = (
    "store its bits: pass a uint16_t pointer and bit_cast_view<uint16_t>().read(); "
    "if you do mean integers, make them with saturate<uint16_t>"
)


def refuse_converted_blocks(module: Module, options: Options) -> None:
    """Refuse a 2D block store of bfloat16, whose values the headers destroy."""
    listing = module.listing
    for function in listing.definitions():
        stores = function.having(*_STORES)
        definitions = function.definitions() if stores else {}
        for store in stores:
            values = GENX[store.stem].arguments(store)["values"]
            if values.element == types.I16 and _is_converted_bfloat(values, definitions):
                raise error_at(listing, function, store, _PROBLEM, _REMEDY)


def _is_converted_bfloat(value: Value, definitions: Mapping[str, Instruction]) -> bool:
    """A vector of floats goes to 16 bits by way of 32."""
    steps: list[str] = []
    while (step := definitions.get(value.text)) and step.operands and len(steps) < 3:
        steps.append(step.operation)
        value = step.operands[0]
    return steps[:2] == ["fptoui", "bf.cvt"] or steps == ["trunc", "fptoui", "bf.cvt"]
