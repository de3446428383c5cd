"""What the scripts in `_driver/stand_ins/` run when icpx starts one of its tools for `esimd-c++`."""

import functools
import gc
import sys

from esimd_lower._commands.entry import run_command
from esimd_lower._commands.guard import run_guarded
from esimd_lower._driver import diagnostics
from esimd_lower._tools import streams


def _stand_in(tool: str, arguments: list[str]) -> None:
    if tool == "sycl-post-link":
        from esimd_lower._driver.post_link import post_link

        gc.disable()
        post_link(arguments)
    else:
        from esimd_lower._driver.cached_tool import run_cached

        streams.write_errors(run_cached(tool, arguments))


if __name__ == "__main__":
    work = functools.partial(_stand_in, sys.argv[1], sys.argv[2:])
    sys.exit(run_command(lambda: run_guarded(work, diagnostics.PROGRAM)))
