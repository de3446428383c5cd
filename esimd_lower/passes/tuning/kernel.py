"""What the rewrites know of the kernel that they work on."""

import functools
from collections.abc import Callable, Collection

from esimd_lower._ir import Emitter, Function, Instruction, Value, flow
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.sums import Sums
from esimd_lower._ir.values import TRUE

_REGISTERS = 128


class Kernel:
    def __init__(
        self, function: Function, register_sizes: Collection[int], is_on: Callable[[str], bool]
    ) -> None:
        self.function = function
        """The twin."""
        self.register_sizes = register_sizes
        """In bytes, of the GPUs for which it may be built."""
        self.register_bytes = _REGISTERS * min(register_sizes)
        """Of all the registers that a thread surely has."""
        self.most_register_bytes = _REGISTERS * max(register_sizes)
        self.is_on = is_on
        self.applies: Callable[[Emitter], Value] = lambda _: TRUE
        """Tests the arguments. Unless that holds, the first body runs."""
        self.aligned: dict[Value, int] = {}
        """What guards have shown values to be multiples of."""
        self.apart: set[frozenset[Value]] = set()
        """Pairs of stepping pointers that reach no common byte within one round."""

    @functools.cached_property
    def arguments(self) -> dict[Value, list[Instruction]]:
        """What the host gives: parameters, and members of unchanged structs with the code that reads each."""
        parameters, users = (
            self.function.parameters,
            self.function.users() if any(item.byval for item in self.function.parameters) else {},
        )
        found: dict[Value, list[Instruction]] = {item.value: [] for item in parameters if not item.byval}
        for struct in (item.value for item in parameters if item.byval):
            places, members = [(struct, list[Instruction]())], {}
            for place, path in places:
                for user in users.get(place.text, ()):
                    if user.opcode in flow.ADDRESS_STEPS:
                        places.append((user.value, [*path, user]))
                    elif user.opcode != "load" or user.flags:
                        members[struct] = path
                    elif all(not index.is_local for step in path for index in step.operands[1:]):
                        members[user.value] = [*path, user]
                        casts = (item for item in users.get(user.value.text, ()) if item.opcode == "inttoptr")
                        members |= {cast.value: [*path, user, cast] for cast in casts}
            found |= {} if struct in members else members
        return found

    def sums(self) -> Sums:
        """For the code as it is now."""
        return Sums(Integers(self.function.definitions(), self.aligned))
