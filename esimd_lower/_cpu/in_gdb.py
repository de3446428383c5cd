"""gdb runs this for `esimd-run --debug gdb`. It is no part of our own process."""

import re
from collections.abc import Iterator
from typing import Any

import gdb

_SIMD = re.compile(
    r"sycl::_V1::ext::intel::esimd::(simd|simd_mask|detail::simd_mask_impl|detail::simd_obj_impl)<"
)
_HEADERS = re.compile(r"/include/(sycl|CL|std|c\+\+)/|/torch/include/|/_native/")


class _Lanes:
    def __init__(self, value: Any) -> None:
        self._lanes, self._is_bfloat = value["M_data"], "bfloat16" in str(value.type.strip_typedefs())

    def display_hint(self) -> str:
        return "array"

    def children(self) -> Iterator[tuple[str, Any]]:
        name = str(self._lanes.type.strip_typedefs().target().strip_typedefs())
        for lane in range(self._lanes.type.strip_typedefs().range()[1] + 1):
            value = self._lanes[lane]
            if self._is_bfloat and "short" in name:
                value = gdb.Value((int(value) << 16).to_bytes(4, "little"), gdb.lookup_type("float"))
            yield f"[{lane}]", int(value) if "char" in name else value


def _printer(value: Any) -> _Lanes | None:
    return _Lanes(value) if _SIMD.match(value.type.strip_typedefs().tag or "") else None


def _ids(name: str) -> list[int]:
    """In SYCL's order. Empty outside a kernel."""
    item: Any = (
        gdb.parse_and_eval("esimd_running_item") if gdb.lookup_global_symbol("esimd_running_item") else 0
    )
    if not int(item):
        return []
    return [int(item[name][d]) for d in reversed(range(int(item["launch"]["dimensions"])))]


def _work_item() -> str:
    own, local, group = (
        str(ids[0] if len(ids) == 1 else tuple(ids))
        for ids in map(_ids, ("global_id", "local_id", "group_id"))
    )
    return f"work-item {own} (number {local} of group {group})"


class _WorkItem(gdb.Command):  # type: ignore[misc]
    """Say which ESIMD work-item is running."""

    def invoke(self, *_: object) -> None:
        print(_work_item() if _ids("global_id") else "No ESIMD kernel is running.")


class _Id(gdb.Function):  # type: ignore[misc]
    """An id of the running ESIMD work-item, in a dimension that is 0 by default; -1 outside a kernel."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._name = name

    def invoke(self, dimension: int = 0) -> int:
        ids = _ids(self._name)
        return ids[int(dimension)] if ids else -1


def _on_stop(_: object) -> None:
    frame = gdb.newest_frame()
    if frame.name() == "esimd_finding":
        print(frame.read_var("words").string() or "The host touches memory that it must not.")
        while frame and not _is_users(frame):
            frame = frame.older()
        if frame:
            frame.select()
            gdb.execute("frame")
    if _ids("global_id"):
        print(f"[{_work_item()}]")


def _is_users(frame: Any) -> bool:
    place = frame.find_sal()
    return bool(place.symtab and place.line and not _HEADERS.search(place.symtab.fullname()))


gdb.execute("set breakpoint pending on")
gdb.pretty_printers.append(_printer)
gdb.events.stop.connect(_on_stop)
gdb.Breakpoint("esimd_finding", internal=True).silent = True
_WorkItem("work-item", gdb.COMMAND_STATUS)
for _name in ("global_id", "local_id", "group_id"):
    _Id(_name)
