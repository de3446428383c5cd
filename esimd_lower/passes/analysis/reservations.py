"""Calls that reserve SLM or named barriers for a whole kernel, and the kernels that reach them."""

from typing import NamedTuple

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Function, Instruction, Listing, flow
from esimd_lower._ir.source import error_at, error_at_call
from esimd_lower._ir.values import constant
from esimd_lower.passes.rules import intrinsic_name


class Reservation(NamedTuple):
    name: str
    listing: Listing
    function: Function
    call: Instruction
    kernels: list[Function]

    def error(self, message: str, note: str | None = None) -> LoweringError:
        return error_at(self.listing, self.function, self.call, message, note)

    def give(self, number: int) -> None:
        """Replace the call by its result."""
        self.call.replace_with(constant(self.call.type, number)) if self.call.result else self.call.erase()

    def amount(self, what: str) -> int:
        number = self.call.operands[0].unsigned
        if number is None:
            raise self.error(f"{what} is not a compile-time constant")
        return number


def find_reservations(listing: Listing, *names: str) -> list[Reservation]:
    """The calls to these intrinsics. Each must be direct, and reached from an ESIMD kernel."""
    symbols = {
        symbol: name
        for symbol, function in listing.functions.items()
        if not function.is_definition and (name := intrinsic_name(symbol)) and name in names
    }
    if not symbols:
        return []
    for symbol in sorted(flow.address_taken(listing, set(symbols))):
        raise error_at_call(listing, symbol, f"the address of {symbols[symbol]} is taken", "call it directly")
    reaching: dict[str, list[Function]] = {}
    for kernel in listing.kernels():
        for name in listing.reachable([kernel.name]):
            reaching.setdefault(name, []).append(kernel)
    found = [
        Reservation(symbols[call.callee or ""], listing, function, call, reaching.get(function.name, []))
        for function, call in listing.calls(symbols)
    ]
    for item in found:
        if not item.kernels:
            raise item.error(
                f"{item.name} is not reached from any ESIMD kernel", "lower it together with its kernels"
            )
        if [operand.type[0] for operand in item.call.operands] != ["i"] or (
            item.call.result and item.call.type[0] != "i"
        ):
            raise item.error(f"{item.name} must take one integer, and return an integer or nothing")
    return found
