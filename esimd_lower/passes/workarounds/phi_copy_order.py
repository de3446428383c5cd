"""Defect: the copies for a block's phis must act as if made at once. The back end plans them in a safe order,
and then emits them sorted by variable (`applyCopiesOptimized` in GenXCoalescing.cpp). So one may overwrite
the source of another. On every device.

Trigger: two phis of one block are in one *web*: the values that phis and updates in place connect, and that
the back end may therefore give one variable. A value that is used after its loop counts as a phi at the
exits, since unrolling makes one of it.

Why the rewrite is right: it adds zero to a phi's operand. The sum is a new value, so that cuts the web there.
It mostly takes the place of a copy which the back end would have needed.
"""

from collections.abc import Iterator
from typing import NamedTuple

from esimd_lower._ir import Block, Emitter, Instruction, Value, editing, flow, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_copy, separate_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, is_split, workaround

_IN_PLACE = ("wrregioni", "wrregionf", "insertelement", "bitcast", "freeze")  # of their first operand


class _Edge(NamedTuple):
    source: Value
    target: str
    """A phi's name, or one that is made up for a value after its loop."""
    block: Block
    """Where the copy would stand."""
    users: list[tuple[Instruction, str | None]]
    """For a phi, with the label that the value comes from."""
    leaves_loop: bool


class _Webs:
    """Disjoint sets of values. Each knows the blocks in which it has a phi."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self.blocks: dict[str, set[str]] = {}

    def find(self, name: str) -> str:
        path = []
        while name in self._parents:
            path.append(name)
            name = self._parents[name]
        self._parents |= dict.fromkeys(path, name)
        return name

    def collide(self, first: str, second: str) -> bool:
        """Whether they are in two webs that both have a phi in one block."""
        first, second = self.find(first), self.find(second)
        return first != second and not self.blocks.get(first, set()).isdisjoint(self.blocks.get(second, ()))

    def join(self, first: str, second: str) -> bool:
        """Unless they collide."""
        if self.collide(first, second):
            return False
        first, second = self.find(first), self.find(second)
        if first != second:
            self.blocks.setdefault(first, set()).update(self.blocks.pop(second, ()))
            self._parents[second] = first
        return True


@workaround()
def phi_copy_order(body: Body, devices: Devices) -> Cures:
    if not body.having("phi"):
        return
    webs, loops = _Webs(), flow.loops(body.function)
    edges = [*_into_phis(body, webs, loops), *_out_of_loops(body, webs, loops)]
    for step in (*body.having(*_IN_PLACE), *body.accesses):
        op = body.accesses.get(step)
        if step.result and (old := op.old if op else step.operands[0]) and old.is_local:
            webs.join(old.text, step.result)

    def urgency(edge: _Edge) -> tuple[int, bool]:
        """Those that are joined first are not cut: the innermost, and a variable's own update."""
        source = body.definitions.get(edge.source.text)
        return -sum(edge.block in blocks for blocks in loops.values()), bool(
            source and source.opcode == "phi"
        )

    cuts = [edge for edge in sorted(edges, key=urgency) if not webs.join(edge.target, edge.source.text)]
    reused = _reused_phis(body, devices)
    cuts += [
        edge
        for edge in edges
        if any(webs.collide(edge.target, phi) for phi in reused.get(edge.source.text, ()))
        and edge not in cuts
    ]
    variants: dict[tuple[str, Value], int] = {}  # equal sums would be merged, and join two webs again
    for edge in cuts:
        variant = variants.setdefault((webs.find(edge.target), edge.source), len(variants))
        emit = Emitter(before=edge.block.instructions[-1])
        copy = emit.reserve(edge.source.type)
        emit.fulfil(copy, edge.source)
        for user, label in edge.users:
            editing.replace_value(user, edge.source, copy, coming_from=label)
        # LLVM would move the sum behind the loop's exit, and the back end would compute a split one in place.
        is_in_place = is_split(edge.source, devices) or edge.source.lanes == 1
        yield emit.emitted[-1], Rewrite(_as_sum, (variant, edge.leaves_loop or is_in_place))


def _reused_phis(body: Body, devices: Devices) -> dict[str, set[str]]:
    """For a value, the phis whose variable it may have taken over.

    An instruction that is split writes over an operand that is not needed any more (GenXUnbaling.cpp).
    """
    phis = {phi.value: phi for phi in body.having("phi") if is_split(phi.value, devices)}
    reused = {value.text: {value.text} for value in phis}
    for block in flow.blocks_in_order(body.function) if len(phis) > 1 else ():
        steps = [step for step in block.instructions if step.opcode != "phi"]
        last_users = {name: step for step in steps for name in step.used_names}
        for step in (step for step in steps if step.result and not reused.keys().isdisjoint(step.used_names)):
            if step.operation in _IN_PLACE:
                sources = step.operands[:1]
            else:
                sources = [
                    item
                    for item in step.operands
                    if item.type == step.type and last_users.get(item.text) is step
                ]
                sources = [
                    item for item in sources if item in phis and step.value in phis[item].operands
                ] or sources
            if found := {phi for source in sources for phi in reused.get(source.text, ())}:
                reused[step.value.text] = found
    return reused


def _is_in_registers(value: Value) -> bool:
    element = value.element
    is_plain = element in (*types.NUMBERS, types.I1) or types.address_space(element) not in (
        None,
        types.PRIVATE,
    )
    return value.is_local and is_plain and not value.type.startswith("[")


def _into_phis(body: Body, webs: _Webs, loops: dict[Block, set[Block]]) -> Iterator[_Edge]:
    by_label = {block.label: block for block in body.function.blocks}
    for block in by_label.values():
        for phi in (item for item in block.instructions if item.opcode == "phi"):
            webs.blocks[phi.value.text] = {block.label}
            for label, source in dict(zip(phi.labels, phi.operands, strict=True)).items():
                if _is_in_registers(source):
                    leaves = any(
                        by_label[label] in blocks and block not in blocks for blocks in loops.values()
                    )
                    yield _Edge(source, phi.value.text, by_label[label], [(phi, label)], leaves)


def _out_of_loops(body: Body, webs: _Webs, loops: dict[Block, set[Block]]) -> Iterator[_Edge]:
    for header, blocks in loops.items():
        labels = {block.label for block in blocks}
        exits = {label for block in blocks for label in block.successors} - labels
        inside = {
            item: block for block in body.function.blocks if block in blocks for item in block.instructions
        }
        for item, block in inside.items():
            outside = [user for user in body.users.get(item.result or "", ()) if user not in inside]
            uses = [
                (user, label) for user in outside for label in _ways(user, item.value) if label not in labels
            ]
            if uses and _is_in_registers(item.value):
                name = f"{item.result} after {header.label}"
                webs.blocks[name] = set(exits)
                yield _Edge(item.value, name, block, uses, True)


def _ways(user: Instruction, value: Value) -> list[str | None]:
    if user.opcode != "phi":
        return [None]
    return [label for label, operand in zip(user.labels, user.operands, strict=True) if operand == value]


def _as_sum(emit: Emitter, copy: Instruction, _: Proceed, variant: int, is_separate: bool) -> Value:
    return (separate_copy if is_separate else opaque_copy)(emit, copy.operands[0], variant)
