"""Each kernel becomes the body of a new one, whose parameters the CPU runtime can set."""

from esimd_lower._cpu import abi
from esimd_lower._cpu.description import ParameterKind
from esimd_lower._cpu.passes.build_state_machines import pin
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Listing, Parameter, Value, types
from esimd_lower._ir.syntax import symbol

STATE = Value("ptr", "%esimd.state")

_KEPT_ATTACHMENTS = ("reqd_work_group_size", "work_group_size_hint")
_BUFFERS = (ParameterKind.SURFACE, ParameterKind.POINTER)


def write_entries(translation: Translation) -> None:
    """The entry takes surfaces as pointers, local accessors as offsets, and last the launch's address."""
    listing = translation.listing
    for kernel in translation.kernels():
        name = kernel.name
        kinds = translation.description.kernels[name].parameters
        parameters = [
            _parameter(*item, number)
            for number, item in enumerate(zip(kernel.parameters, kinds, strict=True))
        ]
        lines = [
            "%launch = inttoptr i64 %launch.address to ptr",
            *_fill_item(listing),
            *_fill_surfaces(kinds),
            *_fill_private_globals(translation, kernel),
            *_fill_state(len(kinds)),
        ]
        lines += _call_body(listing, kernel, parameters)
        attachments = {key: node for key in _KEPT_ATTACHMENTS if (node := kernel.attachment(key))}
        # The runtime's vectorizer would pack work-items into lanes, which for wide code is slow and fragile.
        attachments["intel_vec_len_hint"] = listing.metadata.add("!{i32 1}")
        _make_helper(kernel)
        listed = ", ".join([*map(str, parameters), "i64 %launch.address"])
        attached = " ".join(f"!{key} {node}" for key, node in attachments.items())
        body = "".join(f"  {line}\n" for line in [*lines, "ret void"])
        listing.add_function(
            f"define spir_kernel void {symbol(name)}({listed}) nounwind {attached} {{\n{body}}}"
        )
    for name in translation.private_globals:
        del listing.variables[name]


def _parameter(original: Parameter, kind: ParameterKind, number: int) -> Parameter:
    if kind is ParameterKind.VALUE:
        kept = [word for word in original.attributes if not word.startswith('"')]
        return Parameter(original.type, kept, f"%argument.{number}")
    type = "i32" if kind is ParameterKind.LOCAL else types.pointer(types.GLOBAL)
    return Parameter(type, [], f"%argument.{number}")


def _set(aggregate: str, pointer: str, path: tuple[int, ...], value: str) -> list[str]:
    member = ".".join([pointer, *map(str, path)])
    indices = "".join(f", i32 {index}" for index in path)
    return [
        f"{member} = getelementptr {aggregate}, ptr {pointer}, i32 0{indices}",
        f"store {value}, ptr {member}",
    ]


def _fill_item(listing: Listing) -> list[str]:
    words = f"[{abi.ITEM_BYTES // 8} x i64]"
    lines = [f"%item = alloca {words}", "store ptr %launch, ptr %item"]
    ids = [(builtin, dimension) for builtin in abi.ITEM_IDS for dimension in range(3)]
    for word, (builtin, dimension) in enumerate(ids, start=1):
        lines.append(abi.builtin_call(listing, f"%id.{word}", builtin, dimension))
        lines += _set(words, "%item", (word,), f"i64 %id.{word}")
    return lines


def _fill_surfaces(kinds: list[ParameterKind]) -> list[str]:
    """A row for each parameter, and a last one for a wrong index. Only those of buffers are not empty."""
    table = f"[{len(kinds) + 1} x {abi.SURFACE}]"
    lines = [
        f"%surfaces = alloca {table}",
        f"%launch.arguments = getelementptr {abi.LAUNCH}, ptr %launch, i32 0, i32 {abi.LAUNCH_ARGUMENTS}",
        "%arguments = load ptr, ptr %launch.arguments, !invariant.load !{}",
    ]
    for row, kind in enumerate([*kinds, ParameterKind.VALUE]):
        start, size = (f"%argument.{row}", f"%size.{row}") if kind in _BUFFERS else ("null", "0")
        if kind in _BUFFERS:
            lines.append(f"%described.{row} = getelementptr {abi.ARGUMENT}, ptr %arguments, i32 {row}")
            lines.append(f"{size} = load i64, ptr %described.{row}, !invariant.load !{{}}")
        lines += _set(table, "%surfaces", (row, 0), f"ptr addrspace(1) {start}")
        lines += _set(table, "%surfaces", (row, 1), f"i64 {size}")
    return lines


def _fill_private_globals(translation: Translation, kernel: Function) -> list[str]:
    listing = translation.listing
    table = f"[{len(translation.private_globals)} x ptr]"
    lines = [f"%privates = alloca {table}"]
    for number, name in enumerate(translation.private_globals):
        variable, copy = listing.variables[name], f"%private.{number}"
        options = [option for option in variable.options if option.startswith("align")]
        lines.append(", ".join([f"{copy} = alloca {variable.type}", *options]))
        if (
            variable.initializer == "zeroinitializer"
        ):  # a store of a large array would be done element by element
            size = Value("i64", str(types.allocation_size(variable.type, listing.types)))
            arguments = [Value("ptr", copy), Value("i8", "0"), size, Value("i1", "false")]
            lines.append(abi.declared_call(listing, "llvm.memset.p0.i64", arguments))
        else:
            lines.append(f"store {variable.type} {variable.initializer}, ptr {copy}, align 1")
        lines += _set(table, "%privates", (number,), f"ptr {copy}")
        if kernel.name in translation.state_machines:
            lines += pin(copy, f"%pin.{number}")
    return lines


def _fill_state(surface_count: int) -> list[str]:
    members = {
        abi.STATE_LAUNCH: "ptr %launch",
        abi.STATE_ITEM: "ptr %item",
        abi.STATE_SURFACES: "ptr %surfaces",
        abi.STATE_SURFACE_COUNT: f"i32 {surface_count}",
        abi.STATE_PRIVATE_GLOBALS: "ptr %privates",
    }
    stores = (
        line for index, value in members.items() for line in _set(abi.STATE, STATE.text, (index,), value)
    )
    return [f"{STATE.text} = alloca {abi.STATE}", *stores]


def _call_body(listing: Listing, kernel: Function, parameters: list[Parameter]) -> list[str]:
    lines, arguments = [], []
    for inner, outer in zip(kernel.parameters, parameters, strict=True):
        value = outer.name if inner.type == outer.type else f"{outer.name}.converted"
        if inner.type != outer.type and types.address_space(inner.type) is None:
            value = "poison"  # a surface: its uses have its index by now
        elif inner.type != outer.type:
            cast = "inttoptr" if outer.type == "i32" else "addrspacecast"
            lines.append(f"{value} = {cast} {outer.value} to {inner.type}")
        arguments.append(f"{inner.type} {f'byval({inner.byval}) ' if inner.byval else ''}{value}")
    listing.rename(kernel, f"{kernel.name}.body")
    return [*lines, f"call spir_func void {symbol(kernel.name)}({', '.join(arguments)})"]


def _make_helper(kernel: Function) -> None:
    kernel.header.qualifiers, kernel.header.trailer = ["internal", "spir_func"], []
    kernel.header.attributes, kernel.header.attachments = ["alwaysinline", "nounwind"], {}
