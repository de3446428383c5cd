"""What the pytest plugin asks of every launch in this process, and where it collects their findings."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from esimd_lower import LoweringWarning, _for_runtime
from esimd_lower._for_runtime import KINDS, Check, Finding, KernelError, Mode, Outcome, Suppression


@dataclass
class Session:
    check: Check = Check.NOTHING
    device: str | None = None
    mode: Mode = Mode.IR
    suppressions: list[Suppression] = field(default_factory=list)
    collect: Callable[[Outcome], None] | None = None
    """Takes the findings that are not raised."""
    expected: frozenset[str] = frozenset()
    """Kinds that the running test expects. They are collected too."""
    layer: "_for_runtime.Layer | None" = None
    _warnings: dict[str, str] = field(default_factory=dict)

    @property
    def is_imposed(self) -> bool:
        return bool(self.check or self.device or self.mode)

    def start_layer(self) -> "_for_runtime.Layer":
        self.layer = self.layer or _for_runtime.Layer()
        return self.layer

    def deliver(self, outcome: Outcome, is_raised: Callable[[Finding], bool]) -> None:
        """`is_raised` tells the errors that the caller would get without the plugin."""
        __tracebackhide__ = True
        raised = [item for item in outcome.errors if is_raised(item) and not {item.kind, "*"} & self.expected]
        outcome.folded = {key: item for key, item in outcome.folded.items() if item not in raised}
        if self.collect:
            self.collect(outcome)
        else:
            for key, finding in outcome.folded.items():  # Python shows equal warnings once
                warnings.warn(self._warnings.setdefault(key, str(finding)), LoweringWarning, stacklevel=4)
        if raised:
            raise KernelError(raised)

    @contextlib.contextmanager
    def collecting(self, collect: Callable[[Outcome], None], expected: frozenset[str]) -> Iterator[None]:
        before = self.collect, self.expected
        self.collect, self.expected = collect, expected
        try:
            yield
        finally:
            self.collect, self.expected = before


def is_found_by(check: Check, finding: Finding) -> bool:
    return KINDS[finding.kind].check in check


def checks_named(check: object) -> Check:
    try:
        return Check.named(check if isinstance(check, str) else "" if check else None)
    except ValueError as error:
        raise ValueError(f"check must be False, True or a list such as 'races,nan': {error}") from None


SESSION = Session()
