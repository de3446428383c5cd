"""A program that another has started under `esimd-run`, as ctest does, fails for its own findings."""

import os
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from esimd_lower._findings.suppressions import Suppression

_RULES = "rules"


def write_rules(folder: str, suppressions: "Sequence[Suppression]", warnings_fail: bool) -> None:
    """Into the server's private folder."""
    Path(folder, _RULES).write_bytes(pickle.dumps((os.getpid(), suppressions, warnings_fail)))


def verdict(folder: str, findings: Path, process: int, parent: int) -> str:
    """Why the process with this file of findings fails, if it does."""
    from esimd_lower._findings.outcome import outcome_of
    from esimd_lower._findings.records import FROM_HANDLERS, records_in

    if not Path(folder, _RULES).exists() or findings.parent.parent != Path(folder):
        return ""  # Python takes them
    supervisor, suppressions, warnings_fail = pickle.loads(Path(folder, _RULES).read_bytes())
    if parent == supervisor:
        return ""
    files = filter(Path.exists, (findings, findings.with_name(f"{FROM_HANDLERS}{process}")))
    outcome = outcome_of((item for path in files for item in records_in(path.read_bytes())), suppressions)
    failing = outcome.findings if warnings_fail else outcome.errors
    return ", ".join(dict.fromkeys(" at ".join(filter(None, (item.kind, item.location))) for item in failing))
