"""Extensions for an XPU, with the real PyTorch. Each runs in a process of its own, which has one layer."""

import re
import sys
from pathlib import Path

import pytest

from esimd_runtime.torch._building import _words
from support.building import ROOT, run

pytestmark = pytest.mark.slow

SOURCE = str(Path(__file__).with_name("bound.cpp"))
LOAD = f"""
import signal, subprocess, pytest, torch, esimd_runtime.torch
from esimd_runtime import KernelError
load = lambda **options: esimd_runtime.torch.load("bound", {SOURCE!r}, **options)
x = torch.arange(12, dtype=torch.int32)
"""


def python(script):
    return run(sys.executable, "-c", LOAD + script, timeout=1200)


@pytest.mark.parametrize(
    "options", [[], ["-n2", "--esimd-check=all", "--esimd-device=b580"]], ids=["plain", "xdist"]
)
def test_the_planted_overrun_fails_only_its_own_test(options):
    words = "-m", "pytest", "-p", "no:cacheprovider", *options, "examples/pytorch"
    printed = run(sys.executable, *words, cwd=ROOT, status=1, timeout=1200).stdout
    assert re.findall(r"^FAILED \S+::(\S+)", printed, re.MULTILINE) == ["test_add_bias[100]"]
    assert "1 failed, 4 passed" in printed
    assert re.search(
        r"norm.sycl:42: error: out-of-bounds: .* a tensor of shape \[100\] and type float32", printed
    )
    assert ("checked 2 kernels in 5 launches" in printed) == bool(options)


def test_pybind_and_faults_that_python_survives():
    done = python("""
module = load()
assert module.steps(x, 12).tolist() == [*range(0, 24, 2), 12, 13, 14, 15]
module.steps(x, 16)  # without checks, a read is let pass
with pytest.raises(KernelError, match="null pointer"):
    module.bad.misbehave(x, 0)
subprocess.Popen("sleep 2; kill -INT $PPID", shell=True)  # a thread would wait for the interpreter lock
signal.signal(signal.SIGINT, signal.default_int_handler)
with pytest.raises(KeyboardInterrupt):
    module.bad.misbehave(torch.zeros(2, dtype=torch.int32), 1)
assert module.steps(x, 12)[11] == 22 and load(verbose=True) is module
""")
    assert "no work to do" in done.stderr


def test_with_checks_a_read_is_found_too():
    python("""
with pytest.raises(KernelError, match=r"read .* 48 of a tensor of shape \\[12\\] and type int32"):
    load(check=True).steps(x, 16)
with pytest.raises(ValueError, match="already runs with other checks"):
    load(check="races")
""")


def test_flags_for_one_gpu_are_dropped():
    given = [
        "-O3 -DA=1",
        "-fsycl-targets=spir64_gen",
        "-Xs",
        "-device bmg -options -doubleGRF",
        '-Xs "-device pvc"',
        "-g",
    ]
    assert _words(given) == ["-O3", "-DA=1", "-g"]


def test_nothing_else_imports_torch():
    script = (
        "import sys, esimd_runtime, esimd_runtime._opencl, esimd_pytest; assert 'torch' not in sys.modules"
    )
    run(sys.executable, "-c", script)
