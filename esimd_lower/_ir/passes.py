"""The pass runner of both pipelines: the lowering, and the translation for the CPU.

A pass is a function. Its name on the command line is the function's with dashes, and the first line of its
docstring says what it does.
"""

import contextlib
import difflib
import sys
import time
from collections.abc import Callable, Container, Iterable, Iterator
from typing import ParamSpec

from esimd_lower._errors import InvalidIRError, LoweringError
from esimd_lower._ir.module import Module

_Arguments = ParamSpec("_Arguments")


def name_of(step: Callable[..., object]) -> str:
    return str(getattr(step, "__name__", type(step).__name__)).replace("_", "-")


def summaries(steps: Iterable[Callable[..., object]]) -> str:
    """A line for each pass."""
    lines = {name_of(step): (step.__doc__ or "").splitlines()[0] for step in steps}
    width = max(map(len, lines))
    return "".join(f"{name:{width}}  {summary}\n" for name, summary in lines.items())


def _dump(title: str, text: object) -> None:
    print(f"; *** IR Dump {title} ***\n{text}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def verifying(module: Module, name: str) -> Iterator[None]:
    """Invalid IR is blamed on the pass of this name. LLVM's message quotes the instruction."""
    try:
        yield
        module.verify()
    except InvalidIRError as error:
        raise LoweringError(f"pass '{name}' left IR that is {error.message}") from None


class Runner:
    """Times passes, and prints the IR around them: on standard error, as LLVM's tools do."""

    def __init__(
        self, printed: Container[str] = (), printed_before: Container[str] = (), changes: str | None = None
    ) -> None:
        """`changes` is `full` or `diff`."""
        self._printed, self._printed_before, self._changes = printed, printed_before, changes
        self._start = time.perf_counter()
        self._seconds: list[tuple[str, float]] = []

    def run(
        self,
        module: Module,
        steps: Iterable[Callable[_Arguments, None]],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> None:
        """Call each step with the arguments, through which it reaches `module`."""
        for step in steps:
            name, old = name_of(step), str(module) if self._changes else ""
            if name in self._printed_before:
                _dump(f"Before {name}", module)
            start = time.perf_counter()
            step(*arguments, **keywords)
            self._seconds.append((name, time.perf_counter() - start))
            if name in self._printed:
                _dump(f"After {name}", module)
            elif self._changes and (new := str(module)) != old:
                lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), "before", "after")
                _dump(f"After {name}", "".join(lines) if self._changes == "diff" else new)

    def print_times(self) -> None:
        total = time.perf_counter() - self._start
        rest = total - sum(seconds for _, seconds in self._seconds)
        lines = ["   seconds   share  pass"]
        for name, seconds in (*self._seconds, ("(reading, verifying, writing)", rest), ("total", total)):
            lines.append(f"{seconds:10.4f}  {seconds / total:6.1%}  {name}")
        print("\n".join(lines), file=sys.stderr, flush=True)
