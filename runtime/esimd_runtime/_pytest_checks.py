"""The part of the pytest plugin that is loaded only where a project asks for it."""

import collections
import contextlib
import linecache
import tomllib
import warnings
from collections.abc import Generator
from typing import Any

import pytest

from esimd_lower import LoweringError, LoweringWarning, _host
from esimd_lower._host import Check, Outcome, Suppression
from esimd_runtime._session import SESSION

MARKER = "esimd_finding"
_COUNTS = "esimd_counts"


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        self._exit, self._outcome = contextlib.ExitStack(), Outcome()
        self._totals = Outcome()
        self._suppressed = 0
        try:
            SESSION.check = Check.named(config.getoption("esimd_check"))
            device = config.getoption("esimd_device")
            SESSION.device = device and _host.device_named(device).name
            SESSION.suppressions = _read_suppressions(config)
        except (ValueError, LoweringError) as error:
            raise pytest.UsageError(f"esimd: {error}") from None

    def pytest_collection(self) -> None:
        """Under xdist, only the workers come here."""
        if SESSION.is_imposed:
            self._exit.enter_context(SESSION.start_layer(Check.NOTHING, None).in_environment())

    def pytest_unconfigure(self) -> None:
        self._exit.close()
        SESSION.check, SESSION.device, SESSION.suppressions = Check.NOTHING, None, []

    def _watch(self, item: pytest.Item, expected: frozenset[str]) -> Generator[None, Any, Any]:
        outcome = Outcome()
        try:
            with SESSION.collecting(outcome.absorb, expected):
                result = yield
        except Exception as error:
            if unexpected := self._conclude(item, outcome, expected):
                error.add_note(unexpected)
            raise
        if unexpected := self._conclude(item, outcome, expected):
            pytest.fail(unexpected, pytrace=False)
        found = {finding.kind for finding in outcome.findings}
        if missing := sorted(kind for kind in expected if not (found if kind == "*" else kind in found)):
            if not (outcome.checked and (SESSION.check or self._totals.checked)):
                pytest.skip("it expects a finding, and needs --esimd-check")
            pytest.fail(
                f"expected a finding of the kind {', '.join(missing)}, but there was none", pytrace=False
            )
        return result

    def _conclude(self, item: pytest.Item, outcome: Outcome, expected: frozenset[str]) -> str:
        """The errors that the test does not expect."""
        if SESSION.layer and SESSION.is_imposed:
            outcome.absorb(SESSION.layer.take_outcome(SESSION.suppressions, is_due=True))
        counts = [dict(outcome.checked), dict(outcome.unchecked), len(outcome.suppressed)]
        item.stash[_KEY] = counts
        others = [finding for finding in outcome.findings if not {finding.kind, "*"} & expected]
        for finding in (finding for finding in others if finding not in outcome.errors):
            place = finding.site["file"] or str(item.path), finding.site["line"] or 0
            warnings.warn_explicit(str(finding), LoweringWarning, *place)
        return "\n".join(_with_source(finding) for finding in others if finding in outcome.errors)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._watch(item, frozenset()))

    pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        kinds = frozenset(kind for mark in item.iter_markers(MARKER) for kind in mark.args or "*")
        if unknown := kinds - {"*", *_host.KINDS}:
            pytest.fail(f"{MARKER}: '{min(unknown)}' is none of {', '.join(_host.KINDS)}", pytrace=False)
        return (yield from self._watch(item, kinds))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """xdist sends a report's attributes to its controller."""
        report = yield
        setattr(report, _COUNTS, item.stash.get(_KEY, None))
        item.stash[_KEY] = None
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if counts := getattr(report, _COUNTS, None):
            self._totals.checked += collections.Counter(counts[0])
            self._totals.unchecked += collections.Counter(counts[1])
            self._suppressed += counts[2]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if SESSION.check:
            suppressed = [f"findings suppressed: {self._suppressed}"] * bool(self._suppressed)
            for line in (*_host.summary(self._totals, SESSION.check), *suppressed):
                terminalreporter.write_line(f"esimd: {line}")


_KEY = pytest.StashKey[list[Any] | None]()


def _with_source(finding: _host.Finding) -> str:
    text = linecache.getline(finding.site["file"] or "", finding.site["line"] or 0).strip()
    first, _, rest = str(finding).partition("\n")
    return "\n".join(filter(None, [first, text and f"    {finding.site['line']} | {text}", rest]))


def _read_suppressions(config: pytest.Config) -> list[Suppression]:
    found = [item for path in config.getoption("esimd_suppress") for item in _host.read_suppressions(path)]
    project = config.rootpath / "pyproject.toml"
    if project.is_file():
        try:
            tables = tomllib.loads(_host.decode_text(project.read_bytes())).get("tool", {}).get("esimd", {})
            found += _host.from_tables(tables.get("suppress", []))
        except LoweringError as error:
            error.file = str(project)
            raise
    return found
