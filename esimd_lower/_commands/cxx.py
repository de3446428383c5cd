"""`esimd-c++`: `icpx -fsycl`, with this project doing the ESIMD lowering."""

import os
import sys
import tempfile
from collections.abc import Sequence

from esimd_lower._commands.entry import run_command
from esimd_lower._driver import building, compiler, diagnostics, large_registers, response_files
from esimd_lower._errors import LoweringError
from esimd_lower._tools import slots, supervision
from esimd_lower._tools.files import plain_path

# Linux allows 128 KiB for one argument, and at least that for all of them together.
_MAX_COMMAND_LENGTH = 100_000

_HELP = """\
usage: esimd-c++ [options] FILE...

Runs 'icpx -fsycl' with esimd-lower doing the ESIMD lowering. Every option goes to icpx, except:

  --esimd-device=D           optimize for this GPU and refuse what it lacks, as an ahead-of-time
                             target does
  --esimd-kernels=DIR        save each lowered ESIMD kernel in DIR, and link the files there that
                             were edited by hand in place of their kernels
  --esimd-no-header-cache    neither use nor make precompiled headers
  --esimd-no-tuning[=A,B]    leave out the rewrites for faster GPU code, or only these
  --esimd-no-widen-messages  keep each memory access the message that the source asks for
  --esimd-no-workaround=A,B  leave out these ways round the back end's defects, or 'all'
  --esimd-verbose            name each image that is rebuilt rather than found in the cache

All but --esimd-no-header-cache act when linking. The options of icpx follow.
"""


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: _main(sys.argv[1:] if argv is None else argv))


def _main(arguments: Sequence[str]) -> int:
    if {"--help", "-help"} & set(arguments):
        print(_HELP, flush=True)
    try:
        shared = slots.as_environment()
        icpx = compiler.prepare(arguments)
        # An icpx that is ended by a signal leaves its tools running and its files behind.
        with tempfile.TemporaryDirectory(prefix="esimd-cxx-", ignore_cleanup_errors=True) as name:
            folder = plain_path(name)
            shared |= {"TMPDIR": folder, large_registers.LIST_VARIABLE: os.path.join(name, "large-kernels")}
            icpx = icpx._replace(environment=icpx.environment | shared)
            return building.build(icpx, folder, lambda: _run_icpx(icpx))
    except LoweringError as error:
        diagnostics.report(error)
        return 2 if isinstance(error, compiler.UsageError) else 1


def _run_icpx(icpx: compiler.Invocation) -> int:
    too_long = sum(len(argument) + 1 for argument in icpx.arguments) > _MAX_COMMAND_LENGTH
    passed = [response_files.in_memory(icpx.arguments)] if too_long else icpx.arguments
    status, interruption = supervision.supervise([os.fspath(icpx.program), *passed], icpx.environment)
    return -interruption if interruption else status  # icpx would exit with the signal's number


if __name__ == "__main__":
    sys.exit(main())
