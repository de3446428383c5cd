"""The layer built with a sanitizer, and running programs with it."""

import os
import re
import sys
from pathlib import Path

from esimd_lower._cpu import server
from esimd_lower._cpu.activation import environment
from esimd_lower._cpu.options import Options
from esimd_lower._native import library
from esimd_lower._native.abi import Mode
from esimd_lower._tools import toolchain
from support.building import ROOT, run

_HERE = Path(__file__).parent
_FLAGS = {
    "asan": ["-fsanitize=address,undefined", "-shared-libsan"],
    "tsan": [
        "-fsanitize=thread",
        "-fno-inline",
        "-finstrument-functions-after-inlining",
    ],
}
_OPTIONS = {
    # SYCL and the CPU runtime never free some things, and mix their allocators.
    "ASAN_OPTIONS": "detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0",
    "TSAN_OPTIONS": f"exitcode=0:suppressions='{_HERE / 'uninstrumented.txt'}'",
}
_THREAD_REPORT = re.compile(
    r"WARNING: ThreadSanitizer: .*?\nSUMMARY: [^\n]*|ThreadSanitizer: reported", re.DOTALL
)
_PYTEST = """
import pathlib, sys, pytest
from esimd_lower._cpu import in_process
in_process.write_layer = lambda folder: pathlib.Path(sys.argv[1])
status = pytest.main(["-q", "--capture=sys", "-p", "no:cacheprovider", *sys.argv[2:]])
assert sys.argv[1] in pathlib.Path("/proc/self/maps").read_text(), "the tests loaded another layer"
sys.exit(status)
"""


def _runtime(sanitizer: str) -> str:
    if sanitizer == "tsan":  # DPC++'s own is blind to SYCL's locks, and so reports what they protect
        return run("gcc", "-print-file-name=libtsan.so").stdout.strip()
    return str(next(toolchain.dpcpp_root().glob("lib/clang/*/lib/*/libclang_rt.asan*.so")))


class SanitizedLayer:
    def __init__(self, sanitizer: str, folder: Path, root: Path = library.ROOT) -> None:
        self._library = folder / "layer.so"
        server.spawn(str(folder))
        library.compile_layer(
            self._library,
            ["-O1", *_FLAGS[sanitizer]],
            root,
            [_HERE / "runtime_order.c"] * (sanitizer == "tsan"),
        )
        # These tests use up the address space, and the thread sanitizer then cannot map its own memory.
        self._left_out = ["-k", "not without_memory and not without_stacks"] * (sanitizer == "tsan")
        self._variables = _OPTIONS | {"LD_PRELOAD": _runtime(sanitizer)}

    def run_program(self, *command, check, status, mode=Mode.IR):
        folder, options = self._library.parent, Options(check, mode=mode).completed()
        variables = environment(list(map(str, command)), self._library, str(folder), folder, options)
        return self._run(*command, variables=variables, status=status)

    def run_tests(self, *arguments):
        """Tests that launch kernels from Python."""
        variables = os.environ | {"LD_LIBRARY_PATH": str(toolchain.dpcpp_root() / "lib")}
        arguments = (*arguments, *self._left_out)
        self._run(sys.executable, "-c", _PYTEST, self._library, *arguments, variables=variables, status=0)

    def _run(self, *command, variables, status):
        done = run(*command, env=variables | self._variables, status=None, cwd=ROOT, timeout=120)
        # Intel's libraries and NumPy are not instrumented, so the sanitizer misjudges their own locks.
        ours = _THREAD_REPORT.sub(lambda report: report[0] * (self._library.name in report[0]), done.stderr)
        assert "Sanitizer" not in ours and "runtime error" not in ours, ours
        assert done.returncode == status, done.stdout + done.stderr
        return done
