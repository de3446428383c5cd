"""`esimd-lower --load-pass`, and the list of passes that the options ask for."""

import argparse
import runpy
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from esimd_lower._api import Module, own_pass
from esimd_lower._errors import LoweringError, require
from esimd_lower._ir.passes import name_of
from esimd_lower._tools.files import MAX_FILE_BYTES, read_bytes
from esimd_lower.passes.order import BY_NAME, LOWERING, Pass

_Result = TypeVar("_Result")
_USUAL_PLACE = "widen-messages"  # the last pass that changes code, but for a clean-up


def pass_name(file: str) -> str:
    return Path(file).stem.replace("_", "-")


def chosen_passes(arguments: argparse.Namespace) -> list[Pass] | None:
    """None stands for whatever the input still needs."""
    known, steps = dict(BY_NAME), list(LOWERING)
    for file in reversed(arguments.load_pass):  # of those behind one pass, the last to be put there is first
        step, after = _load(file)
        require(name_of(step) not in known, f"there is already a pass called '{name_of(step)}'")
        known[name_of(step)] = step
        steps.insert(_position(steps, after, f"AFTER in {file}") + 1, step)
    if arguments.passes is not None:
        steps = [known[name] for name in arguments.passes]
    if arguments.stop_after:
        steps = steps[: _position(steps, arguments.stop_after, "--stop-after") + 1]
    return steps if arguments.passes is not None or arguments.load_pass or arguments.stop_after else None


def _position(steps: list[Pass], name: str, source: str) -> int:
    names = list(map(name_of, steps))
    require(name in names, f"{source} names '{name}', which is not among the passes that run")
    return names.index(name)


def _load(file: str) -> tuple[Pass, str]:
    read_bytes(file, MAX_FILE_BYTES)  # for its errors
    defined: dict[str, Any] = _as_user_code(file, lambda: runpy.run_path(file))
    if not callable(defined.get("run")):
        raise LoweringError("it defines no function run(module)", file=file)

    def run(module: Module) -> object:
        return _as_user_code(file, lambda: defined["run"](module))

    run.__name__ = pass_name(file)
    return own_pass(run), defined.get("AFTER", _USUAL_PLACE)


def _as_user_code(file: str, work: Callable[[], _Result]) -> _Result:
    """Its exceptions are no bugs of ours, and are shown with its own frames."""
    try:
        return work()
    except LoweringError:
        raise
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        shown = "".join([*traceback.format_list(frames), *traceback.format_exception_only(error)])
        raise LoweringError(f"the pass failed:\n{shown.rstrip()}", file=file) from None
