"""Several Python threads build and launch at once. `scripts/sanitize` looks for races in this."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._cpu.launch import CpuProgram, cpu_device
from esimd_lower._findings.finding import KernelError

KERNEL = """
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare void @llvm.genx.barrier()
define spir_kernel void @fill(ptr addrspace(1) %out) "VCFunction" "VCSLMSize"="4" {
  store i32 VALUE, ptr addrspace(3) null
  call void @llvm.genx.barrier()
  %value = load i32, ptr addrspace(3) null
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %value, ptr addrspace(1) %mine
  ret void
}
"""
THREADS, ITEMS, ROUNDS = 4, 64, 10


def test_each_thread_gets_its_own_answers_and_findings():
    context, together, programs = cl.Context([cpu_device()]), threading.Barrier(THREADS, timeout=600), {}

    def work(number):
        queue, values = cl.CommandQueue(context), np.zeros(ITEMS, np.int32)
        out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        together.wait()
        try:
            programs[number] = CpuProgram(context, KERNEL.replace("VALUE", str(number)).encode(), "races")
        finally:
            together.wait()
        for value, program in list(programs.items()) * ROUNDS:
            with pytest.raises(KernelError) as raised:
                program.launch(queue, "fill", (ITEMS + number,), (1,), [out])
            assert [(item.kind, item.count) for item in raised.value.findings] == [("out-of-bounds", number)]
            cl.enqueue_copy(queue, values, out)
            assert set(values) == {value}

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(1, THREADS + 1)))
