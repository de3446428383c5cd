"""Replaces calls by their semantics: one body for each distinct use of an intrinsic, then LLVM's inliner."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from esimd_lower import _ir
from esimd_lower._cpu.semantics.builder import size_of
from esimd_lower._cpu.semantics.homes import give_homes
from esimd_lower._cpu.semantics.memory import Memory
from esimd_lower._cpu.semantics.regions import reach_of
from esimd_lower._cpu.semantics.rules import RULES, MaybeConstant, Operation, Rule
from esimd_lower._errors import LoweringError
from esimd_lower._ir import types
from esimd_lower._ir.definitions import Definitions
from esimd_lower._ir.names import intrinsic_stem
from esimd_lower._ir.source import error_at

_NUMBERS = ("i8", "i16", "i32", "i64", "half", "float", "double")

_Known = int | tuple[int, ...] | None
"""An operand's value if its body is specialised on it."""


def apply_semantics(module: _ir.Module, memory: Memory) -> None:
    """Calls of intrinsics that have no semantics are left as they are."""
    listing = module.listing
    _bound_slm_accesses(listing)
    stems = {
        name: stem
        for name, function in listing.functions.items()
        if not function.is_definition and (stem := intrinsic_stem(name)) in RULES
    }
    _forget_alignment(listing)
    bodies = _Bodies(listing, memory)
    has_homes = [
        _redirect_calls(listing, function, stems, bodies, memory) for function in listing.definitions()
    ]
    bodies.definitions.inline_into(module)
    if any(has_homes):
        module.run("aggressive_dce")  # most values of those vectors are now unused, but keep each other alive


def _redirect_calls(
    listing: _ir.Listing, function: _ir.Function, stems: Mapping[str, str], bodies: "_Bodies", memory: Memory
) -> bool:
    """Returns whether a vector got a home in memory."""
    calls = {call: stems[str(call.callee)] for call in function.calls(stems)}
    known = {}
    for call, stem in calls.items():
        with _blaming(listing, function, call):
            known[call] = _known_operands(stem, RULES[stem], call.operands)
    regions = {call: reach for call, stem in calls.items() if (reach := reach_of(call, stem))}
    homes = give_homes(function, regions) if any(reach.is_variable for reach in regions.values()) else {}
    for call, stem in calls.items():
        with _blaming(listing, function, call):
            bodies.redirect(call, stem, known[call], homes.get(call), memory.tags(function, call, stem))
    return bool(homes)


@contextlib.contextmanager
def _blaming(listing: _ir.Listing, function: _ir.Function, call: _ir.Instruction) -> Iterator[None]:
    try:
        yield
    except LoweringError as error:
        raise error_at(listing, function, call, error.message) from None


def _bound_slm_accesses(listing: _ir.Listing) -> None:
    """A plain load or store in SLM is a message on the GPU, and so ends where SLM does."""
    local = types.pointer(types.LOCAL)
    for function in listing.definitions():
        if function.attribute("VCFunction") is None or not function.mentions(local):
            continue
        definitions = function.definitions()
        for item in function.instructions():
            if item.opcode not in ("load", "store") or {"atomic", "volatile"} & set(item.flags):
                continue
            *data, pointer = item.operands
            root = pointer
            while root.type != local and (step := definitions.get(root.text) or root.expression):
                if step.opcode not in ("getelementptr", "addrspacecast", "bitcast"):
                    break
                root = step.operands[0]
            if (
                root.type == local
                and types.element(item.stated_type) in _NUMBERS
                and item.stated_type[0] != "["
            ):
                offset = _ir.Value("i32", function.fresh("offset"))
                item.insert_before(f"{offset.text} = ptrtoint {pointer} to i32")
                name = f"llvm.genx.slm.{item.opcode}.{types.suffix(item.stated_type)}"
                listing.declare(name, item.type, [value.type for value in (offset, *data)])
                item.replace_call(name, [offset, *data], convention="")


def _forget_alignment(listing: _ir.Listing) -> None:
    """A block access by pointer is a plain load or store, on which x86 would fault if it were less aligned
    than it says. A GPU does not, and the headers claim 16 bytes for any copy from a local accessor."""
    for function in listing.definitions():
        for item in function.instructions():
            is_block = item.opcode in ("load", "store") and types.is_vector(item.stated_type)
            if is_block and item.operands[-1].type != types.pointer(types.PRIVATE):
                item.set_text(item.text.replace(f", align {item.alignment}", ", align 1"))


class _Bodies:
    def __init__(self, listing: _ir.Listing, memory: Memory) -> None:
        self.definitions = Definitions()
        self._listing, self._memory = listing, memory
        self._names: dict[object, str] = {}

    def redirect(
        self,
        call: _ir.Instruction,
        stem: str,
        known: tuple[_Known, ...],
        home: _ir.Value | None,
        tags: Sequence[_ir.Value],
    ) -> None:
        passed = [operand for operand, value in zip(call.operands, known, strict=True) if value is None]
        if home:
            known, passed = (*known, None), [*passed, home]
        arguments = [*passed, *tags]
        key = (stem, call.type, known, *(argument.type for argument in arguments))
        if key not in self._names:
            name = self._names[key] = self._unused_name(stem)
            signature = _ir.Signature(name, call.type, tuple(argument.type for argument in arguments))
            self._listing.declare(*signature)
            self._define(signature, stem, known)
        call.replace_call(self._names[key], arguments)

    def _unused_name(self, stem: str) -> str:
        number = len(self._names)
        while (name := f"__esimd_cpu.{stem}.{number}") in self._listing.functions:
            number += 1
        return name

    def _define(self, signature: _ir.Signature, stem: str, known: Sequence[_Known]) -> None:
        block = self.definitions.define(signature).block
        parameters = iter(block.function.args)
        operands = [next(parameters) if value is None else value for value in known]
        op = Operation(block, stem, self._memory, tags=list(parameters))
        try:
            result = RULES[stem].emit(op, *operands)
        except (TypeError, ValueError, AssertionError) as error:  # how llvmlite.ir reports mismatched types
            raise LoweringError(f"{stem}: the types of its operands do not fit together") from error
        if signature.result == "void":
            op.ret_void()
        else:
            fits = result is not None and size_of(result.type) == size_of(op.result_type)
            op.require(fits, f"its result cannot be {signature.result}")
            op.ret(op.bitcast(result, op.result_type))


def _known_operands(stem: str, rule: Rule, operands: Sequence[_ir.Value]) -> tuple[_Known, ...]:
    if not rule.takes(len(operands)):
        raise LoweringError(f"{stem} cannot take {len(operands)} operands")
    known: list[_Known] = [None] * len(operands)
    for index, (parameter, operand) in enumerate(zip(rule.operands, operands, strict=False)):
        if parameter.annotation is int:
            known[index] = operand.integer
            if operand.integer is None:
                raise LoweringError(f"{stem}: its {parameter.name.replace('_', ' ')} must be a constant")
        elif parameter.annotation == MaybeConstant and (numbers := operand.integers):
            known[index] = tuple(numbers)
    return tuple(known)
