"""Follows values that were never written, as MemorySanitizer does, and reports where they are used.

`shadows.py` has the shadows of values. Those of memory lie at a fixed distance from it, so a message moves
them just as it moves its data.
"""

from collections.abc import Sequence

from esimd_lower._checks.extents import size_of_alloca
from esimd_lower._checks.instrument import Admitted, Instrument
from esimd_lower._checks.instruments import shadow_memory
from esimd_lower._checks.instruments.shadows import Propagation, Shadow, filled, greatest_bytes, shadow_type
from esimd_lower._checks.subject import Subject
from esimd_lower._genx.decode import blaming
from esimd_lower._genx.decoders.groups import NON_UNIFORM, REDUCE
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Effect, GroupOperation, MemoryOp, Region, Space
from esimd_lower._ir import Emitter, Instruction, Value, flow, types
from esimd_lower._ir.values import i32, i64, integers, zero
from esimd_lower._native import abi
from esimd_lower._native.abi import COMPUTED, NEVER_WRITTEN, UNTRACED, Use
from esimd_lower._semantics import state

_VARIABLE = "a variable that was never given a value"
_MASKED = "the lanes that this load's mask leaves out"
_IN_SLM = "this read of SLM that no work-item of the group has written"
_IN_MEMORY = "this read of memory that nothing has written"
_NEVER_UNDEFINED = ("freeze", "alloca", "extractvalue", "insertvalue", "atomicrmw", "cmpxchg")
_LOGIC = ("and", "or")
_LIFETIME = ("llvm.lifetime.start", "llvm.lifetime.end")
_FOLLOWED = (*flow.ADDRESS_STEPS, "ptrtoint", "phi", "select")


class Undefined(Instrument):
    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._codes: dict[object, int] = {}
        kernel = subjects[0].kernel
        own = next(subject for subject in subjects if subject.function is kernel)
        is_changed = any(
            item.byval and not own.provenance.is_only_loaded(item.value) for item in kernel.parameters
        )
        has_variables = any(item.opcode == "alloca" for block in own.blocks for item in block)
        if is_changed or has_variables or not own.is_ordinary:
            self.traits = abi.Trait.SHADOWS_STACK

    def on_values(self, subject: Subject, admitted: Admitted) -> None:
        _Function(subject, admitted, self._codes).instrument()


class _Function:
    def __init__(self, subject: Subject, admitted: Admitted, codes: dict[object, int]) -> None:
        self._subject, self._admitted, self._codes = subject, admitted, codes
        self._instructions = [item for block in subject.blocks for item in block if item.opcode[0] != "#"]
        self._operations = {step.instruction: step.operations for step in subject.steps}
        self._shadows: dict[str, Value] = {}
        self._flagged: set[Value] = set()

    def instrument(self) -> None:
        doubtful = flow.dependents(
            filter(self._is_source, self._instructions), self._subject.provenance.users
        )
        phis = [
            item
            for item in self._instructions
            if item.opcode == "phi" and item in doubtful and shadow_type(item.type)
        ]
        for phi in phis:
            self._shadows[phi.value.text] = Emitter(before=phi).reserve(str(shadow_type(phi.type)))
        self._clear_given_memory()
        for item in self._instructions:
            with blaming(item):
                if item.opcode != "phi" and (shadow := self._visit(item)):
                    self._shadows[item.value.text] = shadow
        for phi in phis:
            own = self._shadows[phi.value.text]
            incoming = (self._of(value, phi) or zero(own.type) for value in phi.operands)
            Emitter(before=phi).phi(own.type, zip(incoming, phi.labels, strict=True), own)

    def _is_source(self, item: Instruction) -> bool:
        reads = any(
            isinstance(op, MemoryOp) and self._is_followed(op) for op in self._operations.get(item, ())
        )
        return reads or ("undef" in item.text or "poison" in item.text)

    def _is_followed(self, op: MemoryOp) -> bool:
        """Not so the kernel's arguments, built-in variables, constants and images."""
        base = flow.path_to(op.place, self._subject.provenance.definitions)[0]
        is_argument = any(item.byval and item.value == base for item in self._subject.function.parameters)
        is_image = bool(op.block and op.block.is_media)
        return not (is_argument or is_image) and (base.symbol is None or self._is_in_slm(op))

    def _is_in_slm(self, op: MemoryOp) -> bool:
        """Also by way of a generic pointer."""
        sources = self._subject.provenance.of(op.place)
        return op.space is Space.SLM or all(
            item and types.address_space(item.type) == types.LOCAL for item in sources
        )

    # Origins

    def _code(self, item: Instruction, cause: str) -> int:
        """All undefined values of one line and cause share a number."""
        lines = tuple(frame[:2] for frame in self._subject.frames(item) if not frame.in_library)
        key = (lines[:1], cause)
        if key not in self._codes and len(self._codes) + 1 < UNTRACED:
            self._codes[key] = len(self._codes) + 1
            site = self._subject.site(item, cause=cause, code=self._codes[key])
            self._subject.sites.origins[self._codes[key]] = site.integer or 0
        return self._codes.get(key, UNTRACED)

    def _first_user_with_line(self, item: Instruction) -> Instruction:
        """A variable's declaration leaves no instruction."""
        pending, users = [item], self._subject.provenance.users
        for candidate in pending[:1] if not item.function.attachment("dbg") else pending:
            if candidate.opcode != "phi" and self._subject.has_line(candidate):
                return candidate
            if len(pending) < 32:
                pending += users.get(candidate.result or "", ())
        return item

    def _of(self, value: Value, user: Instruction) -> Shadow:
        if value.is_local:
            return self._shadows.get(value.text)
        type = shadow_type(value.type)
        if not type or not ("undef" in value.text or "poison" in value.text):
            return None
        code = self._code(self._first_user_with_line(user), _VARIABLE)
        lanes = [lane.is_undefined for lane in value.elements or [value]]
        if all(lanes):
            return filled(type, code)
        undefined = filled(types.element(type), code).integer or 0
        return integers(types.element(type), (undefined * lane for lane in lanes)) if any(lanes) else None

    # Instructions

    def _visit(self, item: Instruction) -> Shadow:
        emit, operations = Emitter(before=item), self._operations.get(item, ())
        if accesses := [op for op in operations if isinstance(op, MemoryOp)]:
            return self._access(item, accesses)
        if operations and isinstance(operations[0], GroupOperation):
            return self._shared(item, operations[0])
        if item.opcode == "alloca":
            self._begin_life(item, item)
        elif item.stem == "llvm.lifetime.start":
            base = flow.path_to(item.operands[-1], self._subject.provenance.definitions)[0]
            if (alloca := self._subject.provenance.definitions.get(base.text)) and alloca.opcode == "alloca":
                self._begin_life(alloca, item)
        elif item.opcode in ("br", "switch") and item.operands:
            self._require(item, item.operands[0], Use.BRANCH)
        if not item.result or item.opcode in _NEVER_UNDEFINED or not shadow_type(item.type):
            return None
        if item.opcode == "call" and not item.stem:  # of a function that is not inlined
            return None
        if scalar := flow.splatted(item.value, self._subject.provenance.definitions):
            shadow = self._of(scalar, item)
            return shadow and emit.splat(shadow, item.value.lanes)
        shadows = [self._of(value, item) for value in self._used_operands(item)]
        if not any(shadows):
            return None
        propagation = Propagation(emit, item, shadows, self._flagged)
        if self._sets_bit_field(item):
            return propagation.of_bit_field()
        regions = [op for op in operations if isinstance(op, Region)]
        return propagation.of_region(regions[0]) if regions else propagation.of_others()

    def _shared(self, item: Instruction, operation: GroupOperation) -> Shadow:
        """The shadows go the same way as the values."""
        self._require(item, operation.partner, Use.WORK_ITEM)
        emit, shadows = Emitter(before=item), [self._of(value, item) for value in operation.values]
        if not any(shadows) or not item.result or not shadow_type(item.type):
            return None
        given = [
            own or zero(str(shadow_type(value.type)))
            for own, value in zip(shadows, operation.values, strict=True)
        ]
        partner = [emit.freeze(operation.partner)] if operation.partner else []
        if operation.combines:
            constants = (*operation.constants, i32(REDUCE))[:2]  # a vote states no kind
            stem = f"{NON_UNIFORM}UMax" if item.stem.startswith(NON_UNIFORM) else "__spirv_GroupUMax"
            greatest = state.call_builtin(emit, stem, given[0].type, *constants, given[0], *partner)
            return Propagation(emit, item, [greatest], self._flagged).of_any()
        return state.call_builtin(
            emit, item.stem, str(shadow_type(item.type)), *operation.constants, *given, *partner
        )

    def _sets_bit_field(self, item: Instruction) -> bool:
        """Whether it changes some constant bits of a number that is loaded, and then stored where it was."""
        if item.opcode not in _LOGIC or item.operands[1].integer is None or types.is_vector(item.type):
            return False
        provenance, sources, results = self._subject.provenance, [item], [item]
        for step in sources:
            found = map(provenance.definition, step.operands if step.opcode in _LOGIC else ())
            sources += (source for source in found if source and source not in sources)
        for step in results:
            users = provenance.users.get(step.result or "", ()) if step.opcode in _LOGIC else ()
            results += (user for user in users if user not in results)
        places = {step.operands[0] for step in sources if step.opcode == "load"}
        return any(step.opcode == "store" and step.operands[1] in places for step in results)

    def _used_operands(self, item: Instruction) -> list[Value]:
        """Undefined constants that plainly do not reach the result become zero, to spare an origin."""
        operands, users = item.operands, self._subject.provenance.users.get(item.value.text, [])
        unused = set()
        if item.opcode == "shufflevector":
            takes_second = any(
                (lane.integer or 0) >= operands[0].lanes for lane in operands[2].elements or ()
            )
            unused = {2} if takes_second else {1, 2}
        elif item.opcode == "insertelement" and all(
            user.opcode == "shufflevector" and user.operands[2].is_zero for user in users
        ):
            unused = {0} if operands[2].is_zero else set()
        elif item.stem in GENX:
            unused = {index for index, name in enumerate(GENX[item.stem].operands) if name == "parent_width"}
        return [zero(value.type) if index in unused else value for index, value in enumerate(operands)]

    def _require(self, item: Instruction, value: Value | None, use: Use, mask: Value | None = None) -> None:
        if value and (shadow := self._of(value, item)):
            Emitter(before=item).call_helper(_require, shadow, mask, use, self._subject.site(item))

    # Memory

    def _clear_given_memory(self) -> None:
        """Arguments and private variables of the image are put on the stack, over older shadows."""
        function, listing = self._subject.function, self._subject.function.listing
        given = {
            item.value: item.byval
            for item in function.parameters
            if item.byval and not self._subject.provenance.is_only_loaded(item.value)
        }
        for variable in filter(None, map(listing.variables.get, listing.reachable([function.name]))):
            if function.is_kernel and variable.address_space == types.PRIVATE and not variable.is_constant:
                given[variable.address] = variable.type
        first = next(item for item in self._instructions if not item.is_fixed_alloca)
        for address, type in given.items():
            shadow_memory.mark(Emitter(before=first), address, i64(types.store_size(type, listing.types)), 0)

    def _begin_life(self, alloca: Instruction, place: Instruction) -> None:
        if place.is_fixed_alloca and place in self._subject.blocks[0]:
            emit = Emitter(before=next(item for item in self._instructions if not item.is_fixed_alloca))
        else:
            emit = Emitter(after=place)
        code = NEVER_WRITTEN * self._is_only_accessed(alloca)
        shadow_memory.mark(emit, alloca.value, size_of_alloca(emit, alloca), code)

    def _is_only_accessed(self, alloca: Instruction) -> bool:
        """A function such as `sincos` would write it without our knowing."""
        pointers = [alloca]
        for pointer in pointers:
            for user in self._subject.provenance.users.get(pointer.value.text, []):
                if user.opcode in _FOLLOWED and user not in pointers:
                    pointers.append(user)
                elif user.opcode == "call" and user not in self._operations and user.stem not in _LIFETIME:
                    return False
        return True

    def _access(self, item: Instruction, ops: list[MemoryOp]) -> Shadow:
        emit, first, result = Emitter(before=item), ops[0], None
        if first.effect is Effect.PREFETCH:
            return None
        self._require(item, first.mask, Use.MASK)
        block = first.block
        places = [first.base, first.surface, *((block.x, block.y, *block.surface) if block else ())]
        for place in (*places, *dict.fromkeys(op.place for op in ops if not block or block.surface)):
            self._require(item, place, Use.ADDRESS, first.mask)
        if block and block.is_media and first.data and (shadow := self._of(first.data[0], item)):
            computed = emit.and_(emit.view(shadow, types.I8), COMPUTED)
            kept = emit.select(emit.compare(computed, "!=", 0), emit.view(shadow, types.I8), 0)
            emit.call_helper(_require, kept, None, Use.PIXEL, self._subject.site(item))
        masks = self._admitted.get(item) or [None] * len(ops)
        if first.copied_bytes:
            emit.call_helper(shadow_memory.copy, tuple(ops), tuple(masks), self._subject.site(item))
            return None
        for op, admitted in zip(ops, masks, strict=True):
            type = shadow_type(op.data[0].type if op.data else item.type)
            if op.effect is Effect.ATOMIC:
                for operand in op.data[: shadow_memory.operands_of(op)]:
                    self._require(item, operand, Use.ATOMIC, op.mask)
                emit.call_helper(
                    shadow_memory.update, op._replace(data=(), old=None), admitted, self._subject.site(item)
                )
            elif op.effect is Effect.WRITE and self._is_followed(op):
                shadow = (
                    self._of(op.data[0], item) if type and types.store_size(type) == op.data[0].size else None
                )
                site = (
                    None
                    if self._is_in_slm(op) or not shadow or self._subject.provenance.is_private(op.place)
                    else self._subject.site(item)
                )
                emit.call_helper(
                    shadow_memory.store, op._replace(data=(shadow,) if shadow else ()), admitted, site
                )
            elif item.result and type and types.store_size(type) == item.value.size and self._is_followed(op):
                old = result or self._lanes_left_out(item, op, type)
                code = filled(types.I8, self._code(item, _IN_SLM if self._is_in_slm(op) else _IN_MEMORY))
                result = emit.call_helper(shadow_memory.load, op._replace(old=old), admitted, type, code)
        return result

    def _lanes_left_out(self, item: Instruction, op: MemoryOp, type: str) -> Shadow:
        """They count as computed: no correct program stores them."""
        if not op.mask or all(op.mask.integers or [0]):
            return None
        if op.old and not op.old.is_undefined:
            return self._of(op.old, item)
        return filled(type, self._code(item, _MASKED) | COMPUTED)


def _require(emit: Emitter, shadow: Value, mask: Value | None, use: Use, site: Value) -> None:
    shadow = emit.as_vector(shadow)
    if mask:
        mask = emit.as_vector(emit.freeze(mask))
        if mask.lanes != shadow.lanes:
            shadow, mask = greatest_bytes(emit, shadow, 1), emit.any(mask)
        shadow = emit.select(mask, shadow, 0)
    with emit.only_if(emit.any(emit.compare(shadow, "!=", 0)), is_likely=False):
        state.call_layer(
            emit, abi.REPORT_UNDEFINED, site, int(use), emit.spill(shadow), shadow.lanes, shadow.bits // 8
        )
