"""Findings as SARIF, in the form that GitHub's code scanning accepts."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from esimd_lower._findings.finding import Finding, related_sites
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.kinds import KINDS
from esimd_lower._findings.outcome import Outcome
from esimd_lower._version import __version__

_BASE = "%SRCROOT%"


def as_sarif(outcome: Outcome, program: str) -> bytes:
    """GitHub would make an alert of a result that is marked as suppressed, so those are left out."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    rules = [{"id": name, "shortDescription": {"text": kind.description}} for name, kind in KINDS.items()]
    run = {
        "tool": {"driver": {"name": "esimd-run", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_BASE: {"uri": root.as_uri().rstrip("/") + "/"}},
        "results": [_result(finding, program, root) for finding in outcome.findings],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2).encode() + b"\n"


def _result(finding: Finding, program: str, root: Path) -> dict[str, Any]:
    """Each needs a file, so one without a line is put at the program."""
    kernels = [{"name": shortened(name), "fullyQualifiedName": name} for name in [finding.kernel] if name]
    places = finding.site, finding.details, {"file": program, "line": 1}
    return {
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": {"text": finding.message},
        "occurrenceCount": finding.count,
        "locations": [
            _location(next(place for place in places if place.get("file")), root)
            | {"logicalLocations": kernels}
        ],
        "relatedLocations": [
            _location(site, root) | {"message": {"text": what}}
            for site, what in related_sites(finding)
            if site["file"]
        ],
    }


def _location(site: Mapping[str, Any], root: Path) -> dict[str, Any]:
    path = Path(site["file"]).resolve()
    artifact = {"uri": path.as_uri()}
    if path.is_relative_to(root):
        artifact = {"uri": quote(os.fsencode(path.relative_to(root))), "uriBaseId": _BASE}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": site["line"] or 1}}}
