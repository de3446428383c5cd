"""SIMT functions, which the back end runs once for each lane. `sycl::sin` of a `simd` is one."""

from esimd_lower._ir import Emitter, Function, Listing, Parameter, types

LANE_ID = "lane.id"
_WIDTH_ATTRIBUTES = ("VCSIMTCall", "CMGenxSIMT")


def loop_over_lanes(listing: Listing) -> None:
    for function in listing.definitions():
        width = next(filter(None, map(function.attribute, _WIDTH_ATTRIBUTES)), None)
        if width and function.header.return_type == types.VOID:
            _wrap(listing, function, int(width))


def _wrap(listing: Listing, function: Function, width: int) -> None:
    name, lane = function.name, Parameter(types.I32, [], function.fresh("lane"))
    listing.rename(function, f"{name}.lane")
    wrapper = listing.define(name, types.VOID, function.parameters)
    for call in function.having(LANE_ID):
        call.replace_with(lane.value)
    function.parameters.append(lane)
    function.remove_attributes(lambda key: key in _WIDTH_ATTRIBUTES)
    emit = Emitter(at_end=wrapper.blocks[0])
    with emit.counting(width) as number:
        emit.call(function.name, types.VOID, *(item.value for item in wrapper.parameters), number)
    emit.ret()
