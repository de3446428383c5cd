"""An estimate of the bytes of registers that are in use at each instruction."""

import itertools

from esimd_lower._ir import Instruction, flow, types
from esimd_lower.passes.tuning.kernel import Kernel

_RESERVED = 0.125
"""The share for scalars, addresses, payloads and the gaps between variables."""
_CROWDED = 0.75
"""Beyond this share, the back end's order of instructions decides whether a kernel spills."""
_SLICE = 256
"""The back end's scheduler can take a long computation of lanes slice by slice, so many bytes at a time."""
_VIEWS = {"bitcast", "rdregioni", "rdregionf", "shufflevector", "insertelement", "wrregioni", "wrregionf"}
_WHOLE = {"phi", "load", "call"}
_BYTES_PER_INSTRUCTION = 128
_SCALAR_COSTS = {"sdiv": 4, "mul": 3, "getelementptr": 2}


class Pressure:
    """A vector lives from its definition to its last use, and through any loop that uses it from outside."""

    def __init__(self, kernel: Kernel) -> None:
        function = kernel.function
        order = flow.blocks_in_order(function)
        items = [item for block in order for item in block.instructions]
        owners = [block.label for block in order for _ in block.instructions]
        self.places = {item: place for place, item in enumerate(items)}
        spans = {
            block.label: (self.places[block.instructions[0]], self.places[block.instructions[-1]])
            for block in order
        }
        loops = [
            (spans[header.label][0], max(spans[block.label][1] for block in body))
            for header, body in flow.loops(function).items()
        ]
        last_uses: dict[str, int] = {}
        for phi in function.having("phi"):
            for value, label in zip(phi.operands, phi.labels, strict=True):
                last_uses[value.text] = max(last_uses.get(value.text, 0), spans.get(label, (0, 0))[1])
        changes, fixed = [0] * (len(items) + 1), 0
        for place, item in reversed(list(enumerate(items))):
            if item.opcode == "alloca":
                size = types.allocation_size(item.stated_type, function.listing.types)
                fixed += size if size < kernel.register_bytes else 0
            end = max(last_uses.get(item.result or "", place), place)
            end = max([end, *(last for first, last in loops if place < first <= end <= last)])
            if size := _size(item, end > spans[owners[place]][1]):
                changes[place] += size
                changes[end] -= size
            reach = end if item.operation in _VIEWS else place  # a view keeps its source alive
            for name in item.used_names if item.opcode != "phi" else ():
                last_uses[name] = max(last_uses.get(name, 0), reach)
        self._used = list(itertools.accumulate(changes))
        self._budget = int(kernel.register_bytes * (1 - _RESERVED)) - fixed
        self.is_crowded = max(self._used) + fixed > kernel.most_register_bytes * _CROWDED
        """Whether the kernel nearly fills the registers of every GPU for which it may be built."""

    def room(self, first: Instruction, last: Instruction) -> int:
        return self._budget - max(self._used[self.places[first] : self.places[last] + 1])

    def occupy(self, first: Instruction, last: Instruction, size: int) -> None:
        span = slice(self.places[first], self.places[last])
        self._used[span] = [used + size for used in self._used[span]]


def _size(item: Instruction, leaves_block: bool) -> int:
    if not item.result or "<" not in item.text or item.operation in _VIEWS or not types.is_vector(item.type):
        return 0
    if item.opcode == "fpext":  # the back end moves it down to its use
        return item.operands[0].size if leaves_block else min(item.value.size, _SLICE)
    is_whole = leaves_block or (item.opcode in _WHOLE and not item.stem.startswith(("llvm.", "__spirv_")))
    return item.value.size if is_whole else min(item.value.size, _SLICE)


def instructions_for(item: Instruction) -> int:
    """About as many as the GPU runs."""
    if not item.result or item.operation in (*_VIEWS, "phi", "addrspacecast", "ptrtoint"):
        return int(not item.result)
    if types.is_vector(item.type):
        return 1 if item.opcode == "load" else -(-item.value.size // _BYTES_PER_INSTRUCTION)
    return _SCALAR_COSTS.get(item.opcode, 1)
