"""Findings that a project has chosen to live with. docs/checks.md describes the file."""

import fnmatch
import glob
import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from esimd_lower._errors import LoweringError, require
from esimd_lower._findings.finding import Finding
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.kinds import KINDS
from esimd_lower._tools.files import MAX_FILE_BYTES, encode_text, read_text, write_atomically

VERSION = 1


class Suppression(NamedTuple):
    """All but the line are patterns, as in a shell."""

    kind: str = "*"
    kernel: str = "*"
    file: str | None = None
    line: int | None = None
    reason: str = ""

    def matches(self, finding: Finding) -> bool:
        """A race matches by either of its accesses."""
        other = finding.details.get("other")
        sides = [
            (finding.kernel, finding.site),
            *([(other.get("kernel", finding.kernel), other["site"])] if other else []),
        ]
        return fnmatch.fnmatchcase(finding.kind, self.kind) and any(
            any(fnmatch.fnmatchcase(name, self.kernel) for name in (kernel, shortened(kernel)))
            and (self.file is None or _ends_with(site["file"] or "", self.file))
            and self.line in (None, site["line"])
            for kernel, site in sides
        )


def _ends_with(path: str, pattern: str) -> bool:
    return any(fnmatch.fnmatchcase(path, start + os.path.normpath(pattern)) for start in ("", "*/"))


def read_suppressions(path: str) -> list[Suppression]:
    import tomllib  # which most runs need not wait for

    try:
        content = tomllib.loads(read_text(path, MAX_FILE_BYTES))
        version, tables = content.pop("version", VERSION), content.pop("suppress", [])
        require(version == VERSION, f"it has version {version!r}, and this release reads version {VERSION}")
        require(not content, f"unknown key '{next(iter(content), '')}': each entry starts with [[suppress]]")
        return from_tables(tables)
    except tomllib.TOMLDecodeError as error:
        raise LoweringError(f"not valid TOML: {error}", file=path) from None
    except LoweringError as error:
        error.file = path
        raise


def from_tables(tables: Any) -> list[Suppression]:
    are_tables = isinstance(tables, list) and all(isinstance(table, dict) for table in tables)
    require(are_tables, "'suppress' must be a list of tables, as [[suppress]] makes it")
    for number, table in enumerate(tables, 1):
        for key, value in table.items():
            known, wanted = ", ".join(Suppression._fields), int if key == "line" else str
            require(key in Suppression._fields, f"suppression {number}: '{key}' is none of {known}")
            require(type(value) is wanted, f"suppression {number}: '{key}' must be of type {wanted.__name__}")
        require(table.keys() - {"reason"}, f"suppression {number} is empty, and would hide every finding")
        kind = table.get("kind", "*")
        require(fnmatch.filter(KINDS, kind), f"suppression {number}: '{kind}' is none of {', '.join(KINDS)}")
    return [Suppression(**table) for table in tables]


def add_to_file(path: str, findings: Iterable[Finding]) -> None:
    """What the file holds already stays as it is, comments included."""
    exists = os.path.isfile(path)
    known = {item._replace(reason="") for item in read_suppressions(path)} if exists else set()
    lines = [read_text(path, MAX_FILE_BYTES).rstrip() if exists else f"version = {VERSION}"]
    for item in dict.fromkeys(item for item in map(_covering, findings) if item not in known):
        given = {key: value for key, value in item._asdict().items() if value != item._field_defaults[key]}
        lines += [
            "",
            "[[suppress]]",
            *(" = ".join((k, json.dumps(v, ensure_ascii=False))) for k, v in given.items()),
        ]
    write_atomically(path, encode_text("\n".join([*lines, ""])))


def _covering(finding: Finding) -> Suppression:
    """By its line if it has one, which covers every kernel that shares the line."""
    if file := finding.site["file"]:
        near = os.path.relpath(file)
        shown = os.path.basename(file) if near.startswith("..") else near
        return Suppression(finding.kind, file=glob.escape(shown), line=finding.site["line"])
    return Suppression(finding.kind, glob.escape(finding.kernel))
