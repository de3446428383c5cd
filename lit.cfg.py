"""Run with `lit test/SYCLLowerIR test/Translation test/CodeGenSYCL`; pytest runs these tests too."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats

from esimd_lower import LoweringError
from esimd_lower._tools import toolchain

config = globals()["config"]  # lit puts it there
root = Path(__file__).parent

config.name = "esimd-lower"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".ll", ".cpp"]
config.excludes = ["Inputs", "examples", "benchmarks", "build", "include", "runtime", "esimd_lower"]
config.excludes += [folder.name for folder in (root / "test").iterdir() if not folder.name[0].isupper()]
config.test_source_root = str(root)
config.test_exec_root = os.environ.get("ESIMD_LIT_OUTPUT") or str(root / "build/lit")

config.environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "ESIMD_TOOLCHAIN"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

try:
    icpx = toolchain.icpx()
except LoweringError:
    icpx = "icpx"  # the tests that need it then fail by name
config.substitutions += [
    (r"\bFileCheck\b", "filecheck"),
    ("%icpx", shlex.quote(str(icpx))),
    ("%include", shlex.quote(str(toolchain.include_folder()))),
    ("%python", shlex.quote(sys.executable)),
]
