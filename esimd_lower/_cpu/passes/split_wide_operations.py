"""The runtime turns vector conversions and SPIR-V builtins into calls of its OpenCL library, which has only
OpenCL's vector widths. Any other width is done in pieces. This comes last, or LLVM would join them again."""

from collections.abc import Callable

from llvmlite import ir

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Instruction, Signature, types
from esimd_lower._ir.definitions import Builder, Definitions, Operand, builder_type
from esimd_lower._ir.names import intrinsic_stem

_OPENCL_WIDTHS = (2, 4, 8, 16)
_OPENCL_ELEMENTS = ("i8", "i16", "i32", "i64", "half", "float", "double")
_CONVERSIONS = ("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp")
_I32 = ir.IntType(32)


def split_wide_operations(translation: Translation) -> None:
    listing, bodies = translation.listing, Definitions()
    names: dict[tuple[str, ...], str] = {}
    for function in listing.definitions():
        for item in filter(_needs_splitting, function.instructions()):
            parameters = tuple(operand.type for operand in item.operands)
            key = (item.callee or item.opcode, item.type, *parameters)
            if key not in names:
                signature = Signature(f"__esimd_split.{len(names)}", item.type, parameters)
                names[key] = signature.name
                listing.declare(*signature)
                _define(bodies, signature, item)
            item.replace_call(names[key], item.operands)
    bodies.inline_into(translation.module)


def _needs_splitting(item: Instruction) -> bool:
    is_builtin = intrinsic_stem(item.callee or "").startswith("__spirv_")
    if not (item.opcode in _CONVERSIONS or is_builtin) or not types.is_vector(item.type):
        return False
    if not is_builtin and "i1" in _elements(item):  # the runtime leaves these to LLVM
        return False
    is_elementwise = not is_builtin or all(
        types.lanes(v.type) == types.lanes(item.type) for v in item.operands
    )
    return is_elementwise and (types.lanes(item.type) not in _OPENCL_WIDTHS or _has_odd_element(item))


def _elements(item: Instruction) -> set[str]:
    return {types.element(type) for type in (item.type, item.operands[0].type)}


def _has_odd_element(item: Instruction) -> bool:
    """Such as `i24`, which LLVM's own passes can make."""
    return item.opcode in _CONVERSIONS and not _elements(item).issubset(_OPENCL_ELEMENTS)


def _define(bodies: Definitions, signature: Signature, item: Instruction) -> None:
    builder, lanes = bodies.define(signature), types.lanes(item.type)
    width = next((width for width in _OPENCL_WIDTHS if width >= lanes), _OPENCL_WIDTHS[-1])
    piece = types.vector(width, types.element(item.type))
    if _has_odd_element(item):
        builder.ret(_lane_by_lane(builder, item))
    elif callee := item.callee:
        name = callee.replace(f"Dv{lanes}_", f"Dv{width}_")
        pure = ("nounwind", "willreturn", "memory(none)")
        builder.ret(
            _in_pieces(builder, lanes, width, lambda part: bodies.call(builder, name, piece, part, pure))
        )
    else:
        convert = getattr(builder, item.opcode)
        builder.ret(_in_pieces(builder, lanes, width, lambda part: convert(*part, builder_type(piece))))


def _lane_by_lane(builder: Builder, item: Instruction) -> Operand:
    result = ir.Constant(builder_type(item.type), ir.Undefined)
    for lane in map(_I32, range(types.lanes(item.type))):
        operand = builder.extract_element(builder.function.args[0], lane)
        result = builder.insert_element(
            result, getattr(builder, item.opcode)(operand, result.type.element), lane
        )
    return result


def _in_pieces(
    builder: Builder, lanes: int, width: int, apply: Callable[[list[Operand]], Operand]
) -> Operand:
    def shuffle(first: Operand, second: Operand, indices: list[int]) -> Operand:
        return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, len(indices)), indices))

    pieces = []
    for start in range(0, lanes, width):
        # The last lane fills a short piece: a library function may branch on each lane that it is given.
        indices = [min(lane, lanes - 1) for lane in range(start, start + width)]
        pieces.append(apply([shuffle(operand, operand, indices) for operand in builder.function.args]))
    while len(pieces) > 1:
        pairs = zip(pieces[::2], [*pieces[1::2], pieces[-1]], strict=False)
        pieces = [shuffle(low, high, list(range(2 * low.type.count))) for low, high in pairs]
    return shuffle(pieces[0], pieces[0], list(range(lanes)))
