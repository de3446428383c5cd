"""Building small programs with the slim header and esimd-c++."""

import os
from pathlib import Path

from support.building import ROOT, command, run

INPUTS = Path(__file__).parent / "Inputs"
SLIM = ["-isystem", ROOT / "include", "-I", ROOT / "test/CodeGenSYCL/Inputs"]
SURFACES = "-fno-sycl-esimd-force-stateless-mem"


def cxx(*arguments, folder, **options):
    """Run esimd-c++ in `folder`, with a cache of its own there."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache"), **options.pop("env", {})}
    return run(command("esimd-c++"), *arguments, cwd=folder, env=environment, **options)


def steps(done, step):
    """What --esimd-verbose says was lowered, translated or compiled."""
    prefix = f"esimd-c++: {step} "
    lines = (line.removeprefix(prefix) for line in done.stderr.splitlines() if line.startswith(prefix))
    return sorted(name for line in lines for name in line.split("; "))
