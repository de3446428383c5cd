"""The back end compiles a function whose address is taken by itself, with registers of its own. So that
function and its caller each get their own copy of an `ESIMD_PRIVATE` variable."""

from collections.abc import Iterator

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Function, flow, types
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import error_at


def unshared(kernel: Function) -> Iterator[LoweringError]:
    """An error for each variable that this kernel expects to share through a function pointer."""
    listing = kernel.listing
    variables = listing.variables.values()
    private = {
        item.name for item in variables if item.address_space == types.PRIVATE and not item.is_constant
    }
    reached = listing.reachable([kernel.name]) if private else []
    targets = flow.address_taken(listing, listing.functions.keys() & reached) if reached else set()
    parts = {name: listing.reachable([name], stop=targets) for name in (kernel.name, *sorted(targets))}
    for variable in sorted(private):
        users = [name for name, part in parts.items() if variable in part]
        if len(users) > 1:
            message = (
                f"'{readable(users[-1])}' is called through a pointer, so on a GPU it does not share "
                f"'{readable(variable)}' with '{readable(users[0])}'"
            )
            note = "pass the variable as an argument and a result, or call the function directly"
            yield error_at(listing, listing.functions[users[-1]], None, message, note)
