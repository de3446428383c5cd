"""The part of the pytest plugin that is loaded only where a project asks for it."""

import argparse
import collections
import contextlib
import linecache
import tomllib
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from esimd_lower import LoweringError, LoweringWarning, _for_runtime
from esimd_lower._for_runtime import Check, Mode, Outcome, Suppression
from esimd_runtime._session import SESSION
from esimd_runtime._torch_import import give_torch_an_xpu

MARKER = "esimd_finding"
_COUNTS = "esimd_counts"


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._exit = config, contextlib.ExitStack()
        self._totals, self._suppressed = Outcome(), 0
        self._outside = Outcome()
        """What kernels did while no test ran, as in a module's own code."""
        self._stray: list[tuple[bool, str]] = []
        """Its findings, each with whether it is an error."""
        self._first_warnings, self._warning_counts = dict[str, Warning | str](), collections.Counter[str]()
        self._has_run_tests, self._verdict = False, ""
        self._exit.enter_context(SESSION.collecting(self._outside.absorb, frozenset()))
        config.add_cleanup(self._stop)

    def impose(self, options: argparse.Namespace) -> None:
        try:
            SESSION.mode = Mode.named(options.esimd_binary, options.esimd_compare)
            SESSION.check = Check.named(
                options.esimd_check or ("" if options.esimd_compare else options.esimd_check)
            )
            SESSION.device = options.esimd_device and _for_runtime.device_named(options.esimd_device).name
            SESSION.suppressions = _read_suppressions(options.esimd_suppress, self._config.rootpath)
        except (ValueError, LoweringError) as error:
            raise pytest.UsageError(f"esimd: {error}") from None
        try:
            if SESSION.is_imposed:
                SESSION.start_layer().require(
                    SESSION.check, SESSION.device, SESSION.mode, takes_findings=True
                )
                give_torch_an_xpu()
        except ValueError as error:
            raise pytest.UsageError(f"esimd: {error}: SYCL was started before pytest read them") from None
        except LoweringError as error:
            raise pytest.UsageError(f"esimd: {error}") from None

    def _stop(self) -> None:
        self._exit.close()
        SESSION.check, SESSION.device, SESSION.suppressions = Check.NOTHING, None, []
        SESSION.mode = Mode.IR

    def pytest_collection(self) -> None:
        """Under xdist, only the workers come here."""
        if SESSION.is_imposed:
            self._exit.enter_context(SESSION.start_layer().in_environment())

    def _watch(self, item: pytest.Item, expected: frozenset[str]) -> Generator[None, Any, Any]:
        outcome = Outcome()
        try:
            with SESSION.collecting(outcome.absorb, expected):
                result = yield
        except (pytest.skip.Exception, pytest.xfail.Exception):
            if unexpected := self._conclude(item, outcome, expected):
                raise pytest.fail.Exception(unexpected, pytrace=False) from None
            raise
        except (Exception, pytest.fail.Exception) as error:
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
        outcome.absorb(_from_layer())
        item.stash[_KEY] = _counts(outcome)
        others = [finding for finding in outcome.findings if not {finding.kind, "*"} & expected]
        for finding in (finding for finding in others if finding not in outcome.errors):
            place = finding.site["file"] or str(item.path), finding.site["line"] or 0
            warnings.warn_explicit(str(finding), LoweringWarning, *place)
        return "\n".join(_with_source(finding) for finding in others if finding in outcome.errors)

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        """pytest shows equal warnings once. So all of one kind and line get the words of the first."""
        start, found, rest = str(warning_message.message).partition("warning: ")
        if found and issubclass(warning_message.category, LoweringWarning):
            subject = f"{start}note: {rest.partition(':')[0]}"
            warning_message.message = self._first_warnings.setdefault(subject, warning_message.message)
            self._warning_counts[subject] += 1

    def pytest_collection_finish(self) -> None:
        self._outside.absorb(_from_layer())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._watch(item, frozenset()))

    pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        kinds = frozenset(kind for mark in item.iter_markers(MARKER) for kind in mark.args or "*")
        if unknown := kinds - {"*", *_for_runtime.KINDS}:
            pytest.fail(
                f"{MARKER}: '{min(unknown)}' is none of {', '.join(_for_runtime.KINDS)}", pytrace=False
            )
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
            self._add(counts)

    def _add(self, counts: list[Any]) -> None:
        self._totals.checked += collections.Counter(counts[0])
        self._totals.unchecked += collections.Counter(counts[1])
        self._suppressed += counts[2]
        self._totals.remarks += collections.Counter({(remark, kernel): n for remark, kernel, n in counts[3]})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        self._has_run_tests = not (self._config.option.collectonly or self._config.option.setuponly)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """xdist's controller hears what a worker's `pytest_sessionfinish` left for it."""
        if left := getattr(node, "workeroutput", {}).get(_COUNTS):
            self._add(left[0])
            self._stray += map(tuple, left[1])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        outside = self._outside
        outside.absorb(_from_layer())
        self._stray += ((finding in outside.errors, _with_source(finding)) for finding in outside.findings)
        if (output := getattr(self._config, "workeroutput", None)) is not None:
            output[_COUNTS] = _counts(outside), self._stray
            return
        self._add(_counts(outside))
        if any(is_error for is_error, _ in self._stray):
            self._verdict = "a kernel had an error outside of any test"
        elif SESSION.check and self._has_run_tests and not self._totals.checked:
            self._verdict = "no kernel that can be checked was launched, so --esimd-check has checked nothing"
        if self._verdict and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for text in dict.fromkeys(text for _, text in self._stray):
            terminalreporter.write_line(text)
        for subject, count in self._warning_counts.items():
            if count > 1:
                terminalreporter.write_line(f"{subject}: in {count} tests")
        lines = _for_runtime.summary(self._totals, SESSION.check, SESSION.mode) if SESSION.check else ()
        for line in (*lines, *[f"findings suppressed: {self._suppressed}"] * bool(self._suppressed)):
            terminalreporter.write_line(f"esimd: {line}")
        if self._verdict:
            skipped = len(terminalreporter.stats.get("skipped", ()))
            hint = f" (tests skipped: {skipped}; -rs says why)" * bool(skipped and not self._totals.checked)
            terminalreporter.write_line(f"esimd: error: {self._verdict}{hint}", red=True, bold=True)


def _from_layer() -> Outcome:
    """What the programs that were started have found, and the count of launches."""
    if SESSION.layer and SESSION.is_imposed:
        return SESSION.layer.take_outcome(SESSION.suppressions, is_due=True)
    return Outcome()


def _counts(outcome: Outcome) -> list[Any]:
    """In a form that xdist can send."""
    remarks = [[*key, count] for key, count in outcome.remarks.items()]
    return [dict(outcome.checked), dict(outcome.unchecked), len(outcome.suppressed), remarks]


_KEY = pytest.StashKey[list[Any] | None]()


def _with_source(finding: _for_runtime.Finding) -> str:
    text = linecache.getline(finding.site["file"] or "", finding.site["line"] or 0).strip()
    first, _, rest = str(finding).partition("\n")
    return "\n".join(filter(None, [first, text and f"    {finding.site['line']} | {text}", rest]))


def _read_suppressions(paths: list[str], root: Path) -> list[Suppression]:
    found = [item for path in paths for item in _for_runtime.read_suppressions(path)]
    project = root / "pyproject.toml"
    if project.is_file():
        try:
            tables = (
                tomllib.loads(_for_runtime.decode_text(project.read_bytes())).get("tool", {}).get("esimd", {})
            )
            found += _for_runtime.from_tables(tables.get("suppress", []))
        except LoweringError as error:
            error.file = str(project)
            raise
    return found
