"""SIMT functions, which the back end runs once for each lane. `sycl::sin` of a `simd` is one."""

from esimd_lower import _ir
from esimd_lower._ir.syntax import symbol

LANE_ID = "lane.id"
_LANE_ID_CALL = f"llvm.genx.{LANE_ID}"
_WIDTH_ATTRIBUTES = ("VCSIMTCall", "CMGenxSIMT")


def loop_over_lanes(module: _ir.Module) -> None:
    """Make each SIMT function a loop over its lanes. Inlining loses their number, so this comes first."""
    if not any(declaration.name == _LANE_ID_CALL for declaration in module.declarations()):
        return
    listing = module.listing
    for function in listing.definitions():
        width = next(filter(None, map(function.attribute, _WIDTH_ATTRIBUTES)), None)
        if width and function.header.return_type == "void":
            _wrap(listing, function, int(width))


def _wrap(listing: _ir.Listing, function: _ir.Function, width: int) -> None:
    name = function.name
    arguments = [
        _ir.Value(parameter.type, f"%a{index}") for index, parameter in enumerate(function.parameters)
    ]
    lane = _ir.Parameter("i32", [], function.fresh("lane"))
    for call in function.calls({_LANE_ID_CALL}):
        call.replace_with(lane.name)
    function.parameters.append(lane)
    function.remove_attributes(lambda key: key in _WIDTH_ATTRIBUTES)
    function.make_internal()
    listing.rename(function, f"{name}.lane")
    listing.add_function(f"""
define internal spir_func void {symbol(name)}({", ".join(map(str, arguments))}) "VCFunction" {{
entry:
  br label %round
round:
  %lane = phi i32 [ 0, %entry ], [ %next, %round ]
  {_ir.call_text(None, "void", function.name, [*arguments, _ir.Value("i32", "%lane")])}
  %next = add i32 %lane, 1
  %more = icmp ult i32 %next, {width}
  br i1 %more, label %round, label %done
done:
  ret void
}}""")
