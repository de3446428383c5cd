"""The summary of a run, and its findings as JSON. docs/checks.md describes the format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from esimd_lower._findings.finding import Finding, counted
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.outcome import Outcome
from esimd_lower._native.abi import NEED_IR, Check, Mode

JSON_VERSION = 1


def _unchecked(outcome: Outcome) -> dict[str, int]:
    if not outcome.unchecked:
        return {}
    from esimd_lower._ir.names import readable  # which loads LLVM

    return {readable(symbol): count for symbol, count in outcome.unchecked.items()}


def _why_unchecked(outcome: Outcome) -> dict[str, list[str]]:
    """The kernels, by the reason."""
    reasons = {
        symbol: reason for reason, symbols in outcome.reasons("declined").items() for symbol in symbols
    }
    found: dict[str, list[str]] = {}
    for symbol, name in zip(outcome.unchecked, _unchecked(outcome), strict=False):
        found.setdefault(reasons.get(symbol, "it did not come as SPIR-V"), []).append(name)
    return found


def _launches(counts: Counter[str]) -> str:
    return f"{counted(len(counts), 'kernel')} in {counted(counts.total(), 'launch', 'es')}"


def _listed(kernels: Iterable[str]) -> str:
    return ", ".join(f"'{shortened(name)}'" for name in kernels)


def summary(outcome: Outcome, checks: Check, mode: Mode = Mode.IR) -> Iterator[str]:
    findings, errors, binaries = outcome.findings, len(outcome.errors), outcome.with_remark("binary")
    if checks and (outcome.checked - binaries or not binaries):
        yield f"checked {_launches(outcome.checked - binaries)} ({', '.join(checks.names)})"
    if binaries:
        yield f"checked {_launches(binaries)} as machine code ({', '.join((checks & ~NEED_IR).names)})"
    if binaries and checks & NEED_IR:
        yield f"not checked in machine code: {', '.join((checks & NEED_IR).names)}"
    for reason, kernels in _why_unchecked(outcome).items():
        what = "checked or compared" if mode is Mode.COMPARE else "checked"
        yield f"not {what}, as {reason}: {_listed(kernels)}"
    if mode is Mode.COMPARE:
        yield f"compared {_launches(outcome.with_remark('compared'))}"
    if excused := outcome.with_remark("excused"):
        yield f"allowed for rounding, order or undefined values in: {_listed(excused)}"
    for reason, names in outcome.reasons("uncompared").items():
        yield f"not compared, as {reason}: {_listed(names)}"
    if outcome.suppressed:
        yield f"{counted(len(outcome.suppressed), 'finding')} suppressed"
    if findings:
        kinds = {"error": errors, "warning": len(findings) - errors}
        yield " and ".join(counted(count, noun) for noun, count in kinds.items() if count)


def as_json(outcome: Outcome, checks: Check) -> bytes:
    findings = outcome.findings
    report = {
        "version": JSON_VERSION,
        "total": len(findings),
        "occurrences": sum(finding.count for finding in findings),
        "errors": len(outcome.errors),
        "warnings": len(findings) - len(outcome.errors),
        "suppressed": len(outcome.suppressed),
        "checks": checks.names,
        "checked": dict(outcome.checked),
        "unchecked": _unchecked(outcome),
        "why_unchecked": _why_unchecked(outcome),
        "as_machine_code": dict(outcome.with_remark("binary")),
        "compared": dict(outcome.with_remark("compared")),
        "uncompared": outcome.reasons("uncompared"),
        "findings": [_record(finding) for finding in findings],
    }
    return json.dumps(report, indent=2).encode() + b"\n"


def _record(finding: Finding) -> dict[str, Any]:
    record = {
        "kind": finding.kind,
        "severity": finding.severity,
        "message": finding.message,
        "kernel": finding.kernel,
        "short_kernel": shortened(finding.kernel),
        "other_kernels": finding.other_kernels,
        "count": finding.count,
        **finding.site,
        "location": finding.location,
        "global_id": finding.global_id,
        "local_id": finding.local_id,
        "group_id": finding.group_id,
        **finding.details,
    }
    if other := finding.details.get("other"):
        record["other"] = other["site"] | {key: value for key, value in other.items() if key != "site"}
    return record
