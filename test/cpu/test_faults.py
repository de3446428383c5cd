"""A failure of the layer's own C reaches its caller, and Python can go on launching."""

import contextlib
import resource

import numpy as np
import psutil
import pyopencl as cl
import pytest

from esimd_lower import LoweringError
from esimd_lower._cpu.in_process import server_folder
from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._findings.finding import KernelError

KERNELS = b"""
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32)
declare void @llvm.genx.barrier()

; The first work-item of each group polls a flag that the second raises.
define spir_kernel void @hand_over(ptr addrspace(1) %flag) "VCFunction" "VCSLMSize"="8" {
  %id = call spir_func i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32 0)
  %mine = getelementptr i32, ptr addrspace(3) null, i64 %id
  store i32 1, ptr addrspace(3) %mine
  call void @llvm.genx.barrier()
  %is_first = icmp eq i64 %id, 0
  br i1 %is_first, label %poll, label %raise
poll:
  %seen = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
  %is_down = icmp eq i32 %seen, 0
  br i1 %is_down, label %poll, label %end
raise:
  %one = load i32, ptr addrspace(3) null
  %old = atomicrmw add ptr addrspace(1) %flag, i32 %one monotonic
  br label %end
end:
  ret void
}
define spir_kernel void @overrun(ptr addrspace(1) %flag) "VCFunction" {
  %past = getelementptr i32, ptr addrspace(1) %flag, i64 1
  store i32 1, ptr addrspace(1) %past
  ret void
}
"""
GROUPS = 256


@pytest.fixture(scope="module")
def context():
    return cl.Context([cpu_device()])


@pytest.fixture(scope="module")
def program(context):
    return CpuProgram(context, KERNELS, check="races")


def launcher(context, program):
    """Runs a kernel and returns its flag. The runtime has set itself up by then, so limits spare it."""
    queue = cl.CommandQueue(context)

    def launch(kernel):
        value = np.zeros(1, np.int32)
        flag = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
        program.launch(queue, kernel, (2 * GROUPS,), (2,), [flag])
        cl.enqueue_copy(queue, value, flag)
        return value[0]

    assert_works(launch)
    return launch


def assert_works(launch):
    assert launch("hand_over") == GROUPS
    with pytest.raises(KernelError) as raised:
        launch("overrun")
    assert [(item.kind, item.count) for item in raised.value.findings] == [("out-of-bounds", 2 * GROUPS)]


@contextlib.contextmanager
def limited(what, limit):
    before = resource.getrlimit(what)
    resource.setrlimit(what, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(what, before)


def room_for(mebibytes):
    return limited(resource.RLIMIT_AS, psutil.Process().memory_info().vms + (mebibytes << 20))


@pytest.mark.parametrize(("size", "reason"), [(0, "File too large"), (30, "No space left")])
def test_finding_that_cannot_be_stored(context, program, size, reason):
    launch = launcher(context, program)
    message = f"in kernel 'overrun': cannot store this finding .*{reason}"
    with pytest.raises(LoweringError, match=message), limited(resource.RLIMIT_FSIZE, size):
        launch("overrun")
    assert_works(launch)


@pytest.mark.parametrize("mebibytes", [12, 200], ids=["as-the-checks-begin", "at-an-access"])
def test_race_detector_without_memory(context, program, mebibytes):
    launch = launcher(context, program)
    with pytest.raises(LoweringError, match="out of memory for --check=races"), room_for(mebibytes):
        launch("hand_over")
    assert_works(launch)


def test_work_items_without_stacks(context, program):
    launch, queue = launcher(context, program), cl.CommandQueue(context)
    flag = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
    with pytest.raises(LoweringError, match="cannot map a stack"), room_for(200):
        program.launch(queue, "hand_over", (8192,), (8192,), [flag])
    assert_works(launch)


def test_a_crash_is_raised(context, program):
    unchecked, queue = CpuProgram(context, KERNELS), cl.CommandQueue(context)
    for _ in range(3):
        with pytest.raises(LoweringError, match="in kernel 'overrun': it crashed with SIGSEGV"):
            unchecked.launch(queue, "overrun", (64,), (1,), [None])
    assert_works(launcher(context, program))


def test_a_server_that_dies_is_replaced(context, program):
    """Each connection has a child of the server."""
    servers = [
        item for item in psutil.process_iter(["cmdline"]) if server_folder() in (item.info["cmdline"] or ())
    ]
    (child,) = (item for item in servers if item.parent() in servers)
    child.kill()
    assert_works(launcher(context, CpuProgram(context, KERNELS, check="races")))
