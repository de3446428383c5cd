"""Extensions for an XPU, with the real PyTorch. Each runs in a process of its own, which has one layer."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from esimd_lower._cpu.namesakes import clashes
from esimd_lower._ir.names import readable
from esimd_lower._tools import toolchain
from esimd_runtime.torch._building import _words
from esimd_runtime.torch._steps import Steps
from support.building import ROOT, command, compile_object, link, run

pytestmark = pytest.mark.slow

INPUTS = Path(__file__).with_name("Inputs")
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


def test_every_way_to_a_kernel_is_watched():
    printed = run(
        sys.executable, "-m", "pytest", "-p", "no:cacheprovider", INPUTS / "ways_in.py", timeout=1200
    )
    assert "31 passed" in printed.stdout


RACY = "import torch\ndef test_it(): torch.ops.small.store(torch.zeros(17, dtype=torch.int32))"
SMALL = f"""
import pathlib, pytest, torch, esimd_runtime.torch
from esimd_runtime import KernelError, LoweringError
def load(name="small", *flags, **options):
    options |= dict(extra_include_paths=["."], build_directory=name, is_python_module=False)
    esimd_runtime.torch.load(name, {str(INPUTS / "small.cpp")!r}, flags, **options)
def stored(length=17):
    out = torch.zeros(length, dtype=torch.int32)
    out[16] = 8 if length == 17 else length
    torch.ops.small.store(out)
    return int(out[0])
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "value.hpp").write_text("#define VALUE 1")
    (folder / "small.py").write_text(SMALL)
    (folder / "conftest.py").write_text("import small; small.load()")
    (folder / "test_racy.py").write_text(RACY)
    return folder


def in_project(project, *words, **options):
    return run(sys.executable, *words, cwd=project, timeout=1200, **options).stdout


@pytest.mark.parametrize("options", [[], ["-n1"]], ids=["alone", "xdist"])
def test_a_load_in_conftest_has_the_checks_of_the_command_line(project, options):
    printed = in_project(
        project, "-m", "pytest", "--esimd-check=all", "--esimd-device=b580", *options, status=1
    )
    assert "error: data-race" in printed and "checked 1 kernel in 1 launch" in printed


OVERRUN = "from small import *; load()\nwith pytest.raises(KernelError, match='write'): stored(20)"


def test_a_command_that_checks_nothing_leaves_the_tensors_guarded(project):
    run(command("esimd-run"), sys.executable, "-c", OVERRUN, cwd=project, timeout=1200)
    (project / "overrun.py").write_text(f"def test_it(): exec({OVERRUN!r}, {{}})")
    assert "1 passed" in in_project(project, "-m", "pytest", "--esimd-device=b580", "overrun.py")


def test_old_or_other_kernels_never_run_in_place_of_new_ones(project):
    script = """from small import *
load()
load("twin", "-DALSO_FOR_THE_CPU")  # whose kernel is the same, and so no clash
for device, value in ("cpu", 0), ("xpu", 1):
    torch.ops.twin.store(out := torch.tensor([0] * 16 + [8], dtype=torch.int32, device=device))
    assert out[0] == value
pathlib.Path("value.hpp").write_text("#define VALUE 2")
with pytest.raises(LoweringError, match="'small' has changed since"):
    load()
assert stored() == 1
"""
    in_project(project, "-c", script)
    script = """from small import *
from esimd_runtime.torch import _building, _loading
load()
assert stored() == 2
images = [path.read_bytes() for path in pathlib.Path("twin").rglob("*.spv")]
old = _building.Built(pathlib.Path("twin/twin.so"), images)  # from before the edit
with pytest.raises(LoweringError, match="Store.*'small' and 'twin' have different kernels"):
    _loading.load_library("twin", old, False, False, None, _loading._for_runtime.Mode.IR)
"""
    in_project(project, "-c", script)


def test_tests_that_are_written_for_an_xpu(project):
    shutil.copy(INPUTS / "on_xpu.py", project)
    assert "9 passed" in in_project(
        project, "-m", "pytest", "--esimd-check=all", "--esimd-device=b580", "on_xpu.py"
    )


def test_an_extension_loads_after_opencl(project):
    loader = str(toolchain.dpcpp_root() / "lib/libOpenCL.so.1")
    first = f"import ctypes; opencl = ctypes.CDLL({loader!r}, ctypes.RTLD_GLOBAL)\nfrom small import *\n"
    in_project(project, "-c", first + "load(); assert stored()")
    started = "opencl.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))\n"
    in_project(
        project, "-c", first + started + "with pytest.raises(LoweringError, match='OpenCL reads'): load()"
    )


def test_only_kernels_whose_code_differs_clash():
    first, second = (
        [path.read_bytes() for path in link(built, "-g", "-O2", "-shared", driver="esimd-c++").images]
        for built in (
            compile_object(INPUTS / "namesakes.cpp", "-g", "-O2", "-fPIC", flag)
            for flag in ("-DONE", "-DOTHER")
        )
    )
    assert [readable(symbol).rpartition("::")[2] for symbol in clashes(first, second)] == ["Differs"]


def test_a_step_is_repeated_only_if_its_result_may_differ(tmp_path, monkeypatch):
    (tmp_path := tmp_path / "Zoë's build").mkdir()

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (0, 0))  # older than any build

    def compiles():
        steps = Steps("it", tmp_path, verbose=False)
        steps.compile(["-Ifirst", "-I", "a $econd"], {tmp_path / "it.o": tmp_path / "it.cpp"})
        return not steps.are_all_kept

    def links(*flags):
        steps = Steps("it", tmp_path, verbose=False)
        steps.link(["-shared", "-L.", *flags], tmp_path / "it.so", tmp_path / "images")
        return not steps.are_all_kept

    sides = "#ifdef __SYCL_DEVICE_ONLY__\n#include <device.h>\n#else\n#include <host.h>\n#endif\n"
    write("it.cpp", sides + '#if __has_include("extra.h")\n#endif')
    write("a $econd/device.h", ""), write("a $econd/host.h", "")
    assert compiles()
    write("notes.txt", ""), (tmp_path / "it.cpp").touch(), monkeypatch.setenv("MAX_JOBS", "1")
    assert not compiles()
    for name in ("a $econd/device.h", "a $econd/host.h", "first/device.h", "extra.h"):
        write(name, "int f();")
        assert compiles(), name
    assert not compiles()
    write("libother.a", "!<arch>\n")
    assert [links("it.o", "-lother"), links("it.o", "-lother")] == [True, False]
    run("ar", "r", "libother.a", "it.o", cwd=tmp_path)
    assert links("it.o", "-lother")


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
